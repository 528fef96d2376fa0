import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { py } from '../server/testing/environment';
import { expect, test } from './fixtures';

const TESTS = py`
  import unittest

  class Sums(unittest.TestCase):
      def test_first(self):
          self.assertEqual(1 + 1, 2)

      def test_second(self):
          self.assertEqual(1 + 1, 3)
`;

test('a script that asks for input gets it from the Tests pane, and under pdb from the keyboard', async ({
  server,
  visit,
}) => {
  const session = await server.host.program('print("Hello,", input("Name? "), input("Town? "))\n');
  const ada = await visit(session.links.url, { name: 'Ada' });
  const { page } = ada;
  await expect(ada.header).toContainText('Needs input');
  await page.getByLabel('Input', { exact: true }).fill('Bo');
  await ada.button('Run with this input').click();
  await expect(ada.header).toContainText('Needs more input');
  await page.getByLabel('Input', { exact: true }).fill('Bo\nRome');
  await page.keyboard.press('ControlOrMeta+Enter');
  await expect(ada.header).toContainText('Ran without error');

  await ada.button('Debug').click();
  await ada.button('Continue').click();
  await expect(page.getByText('Waiting for input')).toBeVisible();
  await page.keyboard.type('Cy\nOslo\n');
  await expect(ada.terminal()).toContainText('Hello, Cy Oslo');
});

test('one test is a visible choice, and Debug is the whole command again', async ({
  server,
  visit,
}) => {
  const session = await server.host.program({ 'test_sums.py': TESTS });
  const ada = await visit(session.links.url, { name: 'Ada' });
  const choice = ada.page.getByRole('status').filter({ hasText: 'Only test_second' });
  for (const wayBack of [['Debug all tests'], ['Stop', 'Debug']]) {
    await ada.button('Debug this test').click();
    await expect(choice).toBeVisible();
    for (const name of wayBack) await ada.button(name).click();
    await expect(ada.currentLine).toContainText('1 + 1, 2');
    await expect(choice).toHaveCount(0);
  }
  await ada.button('Trace this test').click();
  await expect(choice).toBeVisible();
  await ada.button('Record all tests').click();
  await expect(ada.page.getByRole('tabpanel', { name: 'Trace' })).toContainText('test_first');
  await expect(choice).toHaveCount(0);
});

test('a fix to an endless loop is saved and run while the loop still runs', async ({
  server,
  visit,
}) => {
  const session = await server.host.program('while True: pass\n');
  const ada = await visit(session.links.url, { name: 'Ada' });
  const retype = async (code) => {
    await ada.code.press('ControlOrMeta+a');
    await ada.page.keyboard.insertText(code);
  };
  for (const [fix, run] of [
    ['print(1)', () => ada.button('Run tests').click()],
    ['print(2)', () => ada.page.keyboard.press('ControlOrMeta+Enter')],
  ]) {
    await retype('while 1: pass');
    await run();
    await expect(ada.button('Cancel').first()).toBeVisible();
    await retype(fix);
    await run();
    await expect(ada.header.getByRole('status')).toHaveText('Ran without error');
    expect(await session.read('main.py')).toBe(fix);
  }
});

test("a rename takes a colleague's editor along, with their typing and the breakpoints", async ({
  server,
  visit,
}) => {
  const session = await server.host.program({ 'main.py': 'a = 1\nb = 2\n', 'other.py': 'c = 3\n' });
  await session.act('breakpoint', { path: 'main.py', line: 1 });
  const [ada, bo] = await Promise.all(
    ['Ada', 'Bo'].map((name) => visit(session.links.url, { name })),
  );
  await bo.code.press('ControlOrMeta+End');
  await bo.page.keyboard.type('# before');
  await ada.button('Rename this file').click();
  await ada.page.keyboard.type('sums\n');
  await expect(bo.page.getByLabel('Code of sums.py')).toBeFocused();
  await bo.page.keyboard.type(', after');
  await expect(ada.page.getByLabel('Code of sums.py')).toContainText('# before, after');
  await expect(bo.breakpoints).toHaveCount(1);
});

test('what a network cut kept from loading loads when the page is back', async ({
  server,
  visit,
}) => {
  const session = await server.host.program('a = 1\n');
  const ada = await visit(session.links.url, { name: 'Ada' });
  const files = ada.page.getByRole('region', { name: 'Files' });
  await expect(ada.code).toContainText('a = 1');
  await ada.page.route('**/api/**', (route) => route.abort());
  await session.act('rewrite', { path: 'new.py', code: 'b = 2\n' });
  await expect(files).toContainText('The server does not answer');
  await ada.page.context().setOffline(true);
  await ada.page.unrouteAll();
  await ada.page.context().setOffline(false);
  await expect(files).toContainText('new.py');
  await expect(ada.code).toBeVisible();
});

test('a package runs its tests, from a chosen folder and from "sidestep open"', async ({
  server,
  visit,
}) => {
  const folder = join(server.dataDir, 'shop-main');
  mkdirSync(join(folder, 'tests'), { recursive: true });
  for (const [path, text] of Object.entries({
    '__init__.py': 'PRICE = 3\n',
    'tests/__init__.py': '',
    'tests/test_price.py': 'from shop import PRICE\ndef test_price():\n    assert PRICE == 3\n',
  }))
    writeFileSync(join(folder, path), text);
  const opened = server.command('open', folder, '--no-open');
  const host = await visit(server.link);
  await host.page.locator('input[webkitdirectory]').setInputFiles(folder);
  await expect(host.page.getByText('3 files')).toBeVisible();
  await host.button('Start debugging').click();
  await expect(host.header).toContainText('1/1 test passing');

  const [, id, token] = /\/s\/(\w+)#token=(\S+)/.exec((await opened).stdout);
  expect((await server.host.at({ id, token }).act('eval')).data.solved).toBe(true);
});
