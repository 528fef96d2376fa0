import { join } from 'node:path';
import { py } from '../server/testing/environment';
import { filesIn, PROJECTS } from '../server/testing/projects';
import { expectAccessible } from './accessibility';
import { expect, testWithPackages as test } from './fixtures';

test.skip(!PROJECTS, 'SIDESTEP_TEST_PROJECTS names no folder of real projects.');

const FIELDS = 'src/marshmallow/fields.py';

test('in marshmallow, the keyboard finds files, symbols, text, definitions, tests and changes', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(await filesIn(join(PROJECTS, 'marshmallow')), {
    run: 'PYTHONPATH=src python -m pytest -q tests/test_serialization.py tests/test_validate.py',
  });
  const right = 'return self._format_num(value)';
  const source = await session.read(FIELDS);
  const line = source.split('\n').findIndex((each) => each.includes(right)) + 1;
  await session.act('rewrite', { path: 'README.rst', start: 1, end: 1, code: 'Changed' });
  await session.act('rewrite', {
    path: FIELDS,
    code: source.replace('ret = self._format_num(value)', 'ret = self._format_num(value) + 1'),
  });
  const ada = await visit(session.links.url, { name: 'Ada' });
  const { page } = ada;
  const { keyboard } = page;
  const heading = ada.editor.getByRole('heading');
  const cursorLine = () =>
    page.evaluate(() => getSelection().anchorNode?.parentElement.closest('.cm-line')?.textContent);
  await ada.button('Run tests').click();
  await expect(ada.header).toContainText('tests passing');

  await ada.choose('testserial', /test_serialization.py/);
  await expect(heading).toHaveText('tests/test_serialization.py');
  const files = page.getByRole('tree', { name: 'Files' });
  await expect(files.getByRole('treeitem', { selected: true })).toBeInViewport();
  await expect(files.getByRole('treeitem', { selected: true })).toHaveText('test_serialization.py');
  await ada.choose('@integer_field', /test_integer_field\b/, () => expectAccessible(page));
  await expect.poll(cursorLine).toContain('def test_integer_field(');

  await keyboard.press('ArrowDown');
  await keyboard.press('End');
  for (let moves = 0; moves < 4; moves++) await keyboard.press('ArrowLeft');
  await expect.poll(cursorLine).toContain('fields.Integer()');
  await keyboard.press('F12');
  await expect(heading).toHaveText(FIELDS);
  await expect.poll(cursorLine).toContain('class Integer(Number):');
  await keyboard.press('Shift+F12');
  const results = page.getByRole('tree', { name: 'Results' });
  await expect(results).toContainText('Int = Integer');
  await expectAccessible(page);
  await keyboard.press('Alt+ArrowLeft');
  await expect(heading).toHaveText('tests/test_serialization.py');
  await keyboard.press('Alt+ArrowRight');
  await expect(heading).toHaveText(FIELDS);

  await keyboard.press('ControlOrMeta+Shift+f');
  await keyboard.type(right);
  await expect(page.getByRole('region', { name: 'Search' })).toContainText('1 line in 1 file');
  for (const key of ['Enter', 'ArrowDown', 'Enter']) await keyboard.press(key);
  await expect(ada.lineNumber(line)).toBeInViewport();

  await ada.choose('>outline', 'Show the outline');
  const outline = page.getByRole('tree', { name: 'Outline' });
  await expect(outline.getByRole('treeitem', { selected: true })).toHaveText('_validated');
  await expectAccessible(page);

  await ada.choose('>files', 'Show the files');
  await expect(files.getByRole('treeitem', { name: 'fields.py changed' })).toBeVisible();
  await ada.choose('>changes', 'Show all changes');
  const changes = page.getByRole('dialog', { name: 'All changes' });
  await expect(changes.getByRole('region')).toHaveText([/Changed/, /_format_num\(value\) \+ 1/]);
  await expectAccessible(page);
  await keyboard.press('Escape');

  await ada.tab('Agent').click();
  await page.reload();
  const tabs = page.getByRole('navigation', { name: 'Open files' });
  await expect(tabs.getByRole('button', { name: /^Close/ })).toHaveCount(2);
  await ada.tab('Tests').click();
  await expect(page.getByRole('treeitem', { name: /^TestFieldSerialization/ })).toBeVisible();
  await page.getByLabel('Filter the tests').fill('url_relative');
  const tests = page.getByRole('tree', { name: 'Tests' });
  await expect(tests).not.toContainText('test_serialization');
  await tests.focus();
  for (const key of ['End', 'Enter']) await keyboard.press(key);
  await expect(page.getByRole('list', { name: 'Test results' })).toContainText('test_url_relative');
  await expectAccessible(page);
});

test('a step into a library opens it read-only, with breakpoints and values under the pointer', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(py`
    import textwrap

    class Order:
        note = "Leave it with the neighbours"

        @property
        def total(self):
            print("charged")

    order = Order()
    print(textwrap.shorten(order.note, 20))
    print(order.total)
  `);
  await session.pdb('break 11', 'continue');
  const ada = await visit(session.links.url, { name: 'Ada' });
  const value = ada.page.getByRole('status', { name: 'Value' });
  await ada.pointAt('order.note');
  await expect(value).toContainText("order.note = 'Leave it with the neighbours'");
  await expectAccessible(ada.page);
  await ada.pointAt('order.total');
  await expect(value).toContainText('order.total runs code');
  await expect(ada.terminal()).not.toContainText('charged');

  await ada.header.hover();
  await ada.code.getByText('shorten').click({ modifiers: ['ControlOrMeta'] });
  await expect(ada.editor).toContainText('Read-only, and not part of the project: textwrap.py');
  await ada.page.keyboard.press('ControlOrMeta+f');
  await ada.page.keyboard.type("return w.fill(' '");
  for (const key of ['Enter', 'Escape', 'F9']) await ada.page.keyboard.press(key);
  await expect(ada.breakpoints).toHaveCount(1);
  await ada.button('Continue').click();
  await expect(ada.currentLine).toContainText('return w.fill');
  await expectAccessible(ada.page);

  await session.pdb('step');
  const vic = await visit(session.links.viewUrl, { name: 'Vic' });
  await expect(vic.currentLine).toContainText('def fill(self, text):');
  await vic.pointAt('def fill(self, text');
  await vic.page.mouse.down();
  await vic.page.mouse.up();
  await vic.header.hover();
  await vic.page.keyboard.press('ControlOrMeta+i');
  await expect(vic.page.getByRole('status', { name: 'Value' })).toContainText("text = 'Leave it");
});
