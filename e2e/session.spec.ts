import { py } from '../server/testing/environment';
import { ProductionServer } from '../server/testing/production-server';
import { expectAccessible } from './accessibility';
import { expect, test } from './fixtures';

const PROGRAM = py`
  def area(size):
      width, height = size["w"], size["h"]
      return width * height

  total = 0
  for w in (2, 3, 4):
      total += area({"w": w, "h": 10})
  print(total)
`;

test('buttons and keys step, and the variables, watches and stack follow', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(PROGRAM);
  const ada = await visit(session.links.url, { name: 'Ada' });
  const { page } = ada;
  await ada.lineNumber(7).click({ button: 'right' });
  await page.getByLabel('Condition').fill('w == 3');
  await ada.button('Set breakpoint').click();
  await expect(ada.terminal()).toContainText('break main.py:7, w == 3');
  await page.getByLabel('Add a watch').fill('total + 1');
  await page.keyboard.press('Enter');

  await page.keyboard.press('F8');
  await expect(page.getByRole('region', { name: 'Watches' })).toContainText('total + 1 = 21');
  await page.keyboard.press('F11');
  await expect(ada.currentLine).toContainText('def area');
  await ada.button('Step over').click();
  await expect(ada.terminal()).toContainText(/next\s+← Ada/);
  await ada.variables.getByRole('button', { name: /^size/ }).click();
  await expect(ada.variables).toContainText("'h' = 10");

  await page
    .getByRole('region', { name: 'Stack' })
    .getByRole('button', { name: /<module>/ })
    .click();
  await expect(ada.currentLine).toContainText('total += area');
  await ada.button('Continue').click();
  await expect(page.getByRole('region', { name: 'Terminal' })).toContainText('Ended with status 0');
  await expect(ada.currentLine).toHaveCount(0);
});

test('typing moves a breakpoint, reaches a colleague, and enters the history as a diff', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(PROGRAM);
  const [ada, bo] = [
    await visit(session.links.url, { name: 'Ada' }),
    await visit(session.links.url, { name: '<b>Bo</b>' }),
  ];
  await ada.lineNumber(3).click();
  await expect(bo.breakpoints).toHaveCount(1);
  await bo.code.click();
  await bo.page.keyboard.press('ControlOrMeta+Home');
  await bo.page.keyboard.type('# areas\n');
  await expect(ada.code).toContainText('# areas');
  await expect(ada.editor).toContainText('Unsaved');

  await ada.button('Debug').click();
  await expect(ada.currentLine).toContainText('return width * height');
  expect((await session.get()).breakpoints).toMatchObject([{ line: 4 }]);
  await ada.timeline.getByRole('button', { name: 'edited main.py' }).click();
  await expect(ada.page.getByRole('region', { name: 'Selected step' })).toContainText(
    /<b>Bo<\/b>.*\+# areas/,
  );
});

test('a change in the shell reaches the editor, the file list and the history', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(PROGRAM);
  const ada = await visit(session.links.url, { name: 'Ada' });
  await ada.tab('Shell').click();
  await expect(ada.terminal('shell')).toContainText('$');
  await ada.type('echo "# from the shell" >> main.py; touch notes.txt\r', 'shell');
  await expect(ada.code).toContainText('# from the shell');
  await expect(ada.page.getByRole('region', { name: 'Files' })).toContainText('notes.txt');
  await expect(ada.timeline).toContainText('in the shell');
});

test('the page says when the program waits for input, and only the server answers a terminal query', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(py`
    import os, termios, tty
    name = input("Name? ")
    tty.setcbreak(0)
    os.write(1, b"\x1b[6nasked\n")
    answers = b""
    while not answers.endswith(b"."):
        answers += os.read(0, 100)
    print(name, "got", answers.count(b"R"), "at", os.get_terminal_size().columns > 60)
  `);
  const ada = await visit(session.links.url, { name: 'Ada' });
  const phone = await visit(session.links.viewUrl, {
    name: 'Vic',
    viewport: { width: 380, height: 800 },
  });
  await ada.type('continue\r');
  await expect(phone.page.getByRole('region', { name: 'Terminal' })).toContainText(
    'Waiting for input',
  );
  await ada.type('Grace\r');
  await expect(ada.terminal()).toContainText('asked');
  await ada.type('.');
  await expect(phone.terminal()).toContainText('Grace got 1 at True');
});

test('a person runs ADI commands in the agent pane', async ({ server, visit }) => {
  const session = await server.host.program(PROGRAM);
  const ada = await visit(session.links.url, { name: 'Ada' });
  await ada.adi('call-tree');
  await expect(ada.feed).toContainText("area#2(size={'w': 3, 'h': 10}) → 30");
  await ada.adi('break aera');
  await expect(ada.feed).toContainText('Did you mean main.py:area?');
  await ada.adi('step-into area#-1');
  await expect(ada.feed).toContainText('width = 4');
});

test('after the server is killed, an open page reconnects with its typing, and the sandbox comes back', async ({
  visit,
}) => {
  const server = await new ProductionServer().start();
  try {
    const session = await server.host.program(PROGRAM);
    const ada = await visit(session.links.url, { name: 'Ada' });
    await ada.lineNumber(3).click();
    await ada.button('Debug').click();
    await expect(ada.timeline).toContainText('pdb continue');
    await server.stop('SIGKILL');
    await expect(ada.page.getByText('Offline.')).toBeVisible();
    await ada.code.click();
    await ada.page.keyboard.press('ControlOrMeta+Home');
    await ada.page.keyboard.type('# offline\n');

    await server.start();
    await expect(ada.timeline).toContainText('The server restarted');
    await expect(ada.editor).toContainText('Unsaved');
    await ada.button('Debug').click();
    await expect(ada.currentLine).toContainText('return width * height');
    await ada.tab('Agent').click();
    await expect(ada.feed).toContainText('With no model set');
    expect(await session.read('main.py')).toBe(`# offline\n${PROGRAM}`);
  } finally {
    await server.dispose();
  }
});

test('without a key or a link, the pages say how to get in', async ({ server, visit }) => {
  const { links } = await server.host.program(PROGRAM);
  const { page } = await visit(links.url.replace(/#.*/, ''));
  await expect(page.getByRole('main')).toContainText('Ask for a link');
  await page.getByRole('link', { name: 'Sidestep' }).click();
  await page.getByLabel('Host key').fill('wrong');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('main')).toContainText("not this server's host key");
  await page.getByLabel('Host key').fill(server.link);
  await page.keyboard.press('Enter');
  await page
    .getByRole('link', { name: /main\.py/ })
    .first()
    .click();
  await expect(page.getByRole('region', { name: 'Editor' })).toContainText('def area');
});

test('the pages say so when there is no isolation', async ({ visit }) => {
  const server = await new ProductionServer(['--sandbox', 'process']).start();
  try {
    await expect((await visit(server.link)).header).toContainText('No isolation');
    await expect(
      (await visit((await server.host.program('')).links.viewUrl, { name: 'Vic' })).header,
    ).toContainText('No isolation');
  } finally {
    await server.dispose();
  }
});

for (const colorScheme of ['light', 'dark']) {
  test(`axe finds nothing serious in the ${colorScheme} theme`, async ({ server, visit }) => {
    const host = await visit(server.link, { colorScheme });
    const puzzle = host.page.getByRole('button', { name: /^The shift that swapped/ });
    await host.page.getByRole('button', { name: 'Show all' }).click();
    await puzzle.waitFor();
    await expectAccessible(host.page);
    await puzzle.click();
    await expect(host.header).toContainText('2/3 tests passing');
    await host.button('Debug').click();
    await expect(host.currentLine).toBeVisible();
    await expectAccessible(host.page);
    await host.adi('step-into hours');
    await host.button('History').click();
    await expect(host.feed).toContainText('total = 0');
    await expectAccessible(host.page);
  });
}
