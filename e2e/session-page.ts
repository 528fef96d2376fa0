import { expect } from '@playwright/test';

/** The session screen, by what a person sees on it. */
export class SessionPage {
  constructor(readonly page) {
    this.editor = page.getByRole('region', { name: 'Editor' });
    this.code = this.editor.locator('.cm-content');
    this.currentLine = this.editor.locator('.cm-current');
    this.breakpoints = this.editor.locator('.cm-breakpoint');
    this.header = page.getByRole('banner');
    this.feed = page.getByRole('log', { name: 'Agent and ADI' });
    this.timeline = page.getByRole('region', { name: 'Timeline' });
    this.chat = page.getByRole('log', { name: 'Chat' });
    this.keyboard = page.getByRole('group', { name: 'Keyboard' });
    this.people = page.getByRole('button', { name: /(person|people) here/ });
    this.slider = page.getByRole('slider', { name: 'Step in the history' });
    this.variables = page.getByRole('region', { name: 'Variables' });
    this.diagram = page.getByRole('figure', { name: 'Frames and objects' });
  }

  /** Types into the palette, and takes its first choice. */
  async choose(typed, name, whileOpen) {
    await this.page.keyboard.press('ControlOrMeta+p');
    await this.page.getByRole('dialog').getByRole('combobox').fill(typed);
    await expect(this.page.getByRole('option', { name, selected: true })).toBeVisible();
    await whileOpen?.();
    await this.page.keyboard.press('Enter');
    await expect(this.page.getByRole('dialog', { name: /^Go to a file/ })).toHaveCount(0);
  }

  /** Puts the pointer on the last character of a text in the editor. Most names have no element. */
  async pointAt(text) {
    const line = this.code.locator('.cm-line', { hasText: text }).first();
    await line.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await line.evaluate((element, wanted) => {
      let offset = element.textContent.indexOf(wanted) + wanted.length - 1;
      const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (offset >= nodes.nextNode().length) offset -= nodes.currentNode.length;
      const range = new Range();
      range.setStart(nodes.currentNode, offset);
      range.setEnd(nodes.currentNode, offset + 1);
      return range.getBoundingClientRect().toJSON();
    }, text);
    await this.page.mouse.move(x + width / 2, y + height / 2);
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  tab(name) {
    return this.page.getByRole('tab', { name });
  }

  terminal(name = 'pdb') {
    return this.page.locator(`[data-terminal=${name}] .xterm-rows`);
  }

  async type(line, name = 'pdb') {
    await this.page.locator(`[data-terminal=${name}] textarea`).focus();
    await this.page.keyboard.type(line);
  }

  lineNumber(line) {
    return this.editor.locator('.cm-lineNumbers').getByText(String(line), { exact: true });
  }

  async adi(command) {
    await this.tab('Agent').click();
    await this.page.getByLabel('ADI command, or a message').fill(command);
    await this.page.keyboard.press('Enter');
  }

  async say(text) {
    await this.page.getByLabel('Chat message').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** What a copy button put on the clipboard, read as a person would: by pasting it. */
  async pasted() {
    await this.tab('Chat').click();
    const box = this.page.getByLabel('Chat message');
    await box.press('ControlOrMeta+v');
    await expect(box).not.toHaveValue('');
    const text = await box.inputValue();
    await box.clear();
    return text;
  }

  async export(name) {
    await this.button('Export').click();
    const download = this.page.waitForEvent('download');
    await this.page.getByRole('dialog').getByRole('button', { name }).click();
    await this.page.keyboard.press('Escape');
    return download;
  }

  async link(label) {
    await this.button('Share').click();
    const field = this.page.getByRole('textbox', { name: label });
    await expect(field).toHaveValue(/#token=/);
    const url = await field.inputValue();
    await this.page.keyboard.press('Escape');
    return url;
  }
}
