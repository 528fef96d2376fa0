import { pathToFileURL } from 'node:url';
import { py } from '../server/testing/environment';
import { expectAccessible } from './accessibility';
import { expect, test, THEMES } from './fixtures';

const FILES = {
  'scores.py': py`
    def bonus(points):
        return points // 10

    def total(rounds):
        result = {"points": 0, "log": []}
        for points in rounds:
            if points == 61:
                points = -bonus(points)
            result["points"] += points
        return result["points"]
  `,
  'test_scores.py': py`
    import unittest
    from scores import total

    class Scores(unittest.TestCase):
        def test_few(self):
            self.assertEqual(total([1, 2]), 3)

        def test_many(self):
            self.assertEqual(total(list(range(100))), 4950)
  `,
};

async function record(server, visit, files = FILES, options = {}) {
  const session = await server.host.program(files);
  const ada = await visit(session.links.url, { name: 'Ada', ...options });
  await ada.tab('Trace').click();
  await ada.button('Record the run').click();
  const pane = ada.page.getByRole('tabpanel', { name: 'Trace' });
  await expect(pane.getByRole('list', { name: 'Calls' })).toContainText('#1');
  return {
    session,
    ada,
    pane,
    line: pane.getByRole('list', { name: 'Lines' }).locator('[aria-current=true]'),
  };
}

test('the tree marks the failing path, and a frame steps both ways, by turn, with values that expand', async ({
  server,
  visit,
}) => {
  const { ada, pane, line } = await record(server, visit);
  await expect(pane).toContainText(
    /On the failing path: test_many#1.*total#2\(rounds=\[0, 1, .*→ 4883/,
  );
  await expect(pane).not.toContainText('bonus#1');
  await ada.button('Calls inside total#2').click();
  await expect(pane).toContainText('bonus#1(points=61) → 6');

  await pane.getByRole('button', { name: 'total#2', exact: true }).click();
  await expect(line).toContainText('return result["points"]');
  await ada.page.keyboard.press('Home');
  await ada.page.keyboard.press('ArrowRight');
  await ada.page.keyboard.press('ArrowRight');
  await expect(line).toContainText('points = 0');
  await ada.page.keyboard.press('ArrowLeft');
  await expect(line).toContainText("result = {'points': 0, 'log': []}");

  await pane.getByRole('slider', { name: 'Step' }).fill('11');
  await expect(pane.getByLabel('Turn of the loop at line 6', { exact: true })).toHaveValue('4');
  await ada.button('Turn 62, which takes a path of its own').click();
  await expect(pane.getByRole('list', { name: 'Lines' })).toContainText(
    /bonus#1 → 6\s*points = -6/,
  );
  await expect(ada.code).toContainText('points = -6');
  await pane.getByLabel('Turn of the loop at line 6', { exact: true }).fill('3');
  await expect(pane.getByRole('list', { name: 'Lines' })).not.toContainText('points = -6');
  const variables = pane.getByRole('region', { name: /Variables after/ });
  await variables.getByRole('button', { name: /^result/ }).click();
  await expect(variables).toContainText("'points' = 3");
});

test('suspects are heat in the gutter, and a viewer reads the trace without making a step', async ({
  server,
  visit,
}) => {
  const { session, ada, pane } = await record(server, visit);
  await ada.button('Suspects').click();
  await expect(
    pane.getByRole('list', { name: 'Suspects' }).getByRole('listitem').first(),
  ).toContainText(/1\.00.*2 lines tie.*return points \/\/ 10.*points = -bonus\(points\)/);
  await expect(ada.editor.locator('.cm-heat-5')).toHaveText(['2', '8']);

  await expect(ada.header).toContainText('1/2 tests passing');
  const steps = (await session.events()).length;
  const viewer = await visit(session.links.viewUrl, { name: 'Vic' });
  await viewer.tab('Agent').click();
  await viewer.feed.getByRole('button', { name: 'bonus#1' }).click();
  await expect(viewer.page.getByRole('list', { name: 'Lines' })).toContainText(
    'return points // 10',
  );
  await expect(viewer.button('Open in pdb')).toHaveCount(0);
  expect(await session.events()).toHaveLength(steps);
});

test('the bridge: from a recorded line to a live pdb, and from a pdb stop back to the trace', async ({
  server,
  visit,
}) => {
  const { ada, pane, line } = await record(server, visit);
  await pane.getByRole('button', { name: 'total#2', exact: true }).click();
  await ada.button('Go to line 8').click();
  await expect(line).toContainText('-bonus(points)');
  await ada.button('Open in pdb').click();
  await expect(ada.currentLine).toContainText('points = -bonus(points)');
  await ada.type('p points, result["points"]\r');
  await expect(ada.terminal()).toContainText('(61, 1830)');

  await ada.type('step\rnext\r');
  await expect(ada.currentLine).toContainText('return points // 10');
  await ada.tab('Tests').click();
  await ada.button('Trace this call').click();
  await expect(pane.getByRole('group', { name: 'Recorded call' })).toContainText(
    'bonus#1(points=61) → 6',
  );

  await ada.code.click();
  await ada.page.keyboard.type(' ');
  await ada.page.keyboard.press('ControlOrMeta+s');
  await expect(pane).toContainText('The files have changed since this recording.');
  await expect(ada.button('Open in pdb')).toHaveCount(0);
});

test('the bridge says when the live run went differently', async ({ server, visit }) => {
  const { ada, pane } = await record(server, visit, {
    'main.py': 'import secrets\ndef stamp(now):\n    return now\nstamp(secrets.randbits(60))\n',
  });
  await pane.getByRole('button', { name: 'stamp#1', exact: true }).click();
  await ada.button('Open in pdb').click();
  await expect(ada.terminal()).toContainText('This second run went differently');
});

const SHOP = py`
  import functools

  def logged(function):
      @functools.wraps(function)
      def wrapper(*args):
          return function(*args)
      return wrapper

  @logged
  def discount(price):
      cut = price - 100
      return cut

  def add(order, name, price):
      order["prices"][name] = discount(price) if price == 30 else price

  def describe(prices):
      return f"lowest {min(prices.values())} today"

  def main():
      cart = {"prices": {}}
      for name, price in [("tea", 20), ("jam", 30), ("oil", 40)]:
          add(cart, name, price)
      return describe(cart["prices"])

  main()
`;

test('a right click finds where a value was born, and the answer leads to the line and to pdb', async ({
  server,
  visit,
}) => {
  const { session, ada, pane, line } = await record(server, visit, { 'main.py': SHOP });
  const { page } = ada;
  const answer = pane.getByRole('region', { name: 'Answer' });
  const find = page.getByRole('menuitem', { name: 'Find where this was born' });
  await ada.button('Calls inside main#1').click();
  await ada.button('Calls inside add#2').click();
  await expect(pane).toContainText('discount#1(price=30) → -70 via wrapper#1');

  // Only the selected part of the value is looked for, and outside the call that was given it.
  const prices = pane.getByRole('button', { name: /^prices = / });
  const { x, y, width, height } = await prices.evaluate((element) => {
    const text = element.firstChild;
    const start = text.data.indexOf('-70');
    element.scrollIntoView();
    getSelection().setBaseAndExtent(text, start, text, start + 3);
    return getSelection().getRangeAt(0).getBoundingClientRect().toJSON();
  });
  await page.mouse.click(x + width / 2, y + height / 2, { button: 'right' });
  await expect(find).toHaveText('Find where this was born -70');
  await expectAccessible(page);
  await find.click();
  await expect(answer).toContainText(/It first shows in discount#1, line 11.*cut = price - 100/);
  await expect(answer).toContainText('Searched inside main#1');
  await expectAccessible(page);

  await answer.getByRole('button', { name: 'discount#1, line 11' }).click();
  await expect(line).toContainText('cut = price - 100');
  await ada.button('Previous place in the answer').click();
  await expect(line).toContainText('order["prices"][name] = discount(price)');
  await ada.button('Back to Origin of -70').click();
  await ada.button('Open in pdb').click();
  await expect(ada.currentLine).toContainText('cut = price - 100');

  await page.reload();
  const viewer = await visit(session.links.viewUrl, { name: 'Vic' });
  for (const person of [ada, viewer]) {
    await person.tab('Trace').click();
    await person.button('Find').click();
    await expect(person.page.getByRole('region', { name: 'Answer' })).toContainText('cut = -70');
  }
  await expect(viewer.button('Open in pdb')).toHaveCount(0);
  await expect(viewer.page.getByRole('search')).toHaveCount(0);
  await expect(viewer.button('Result -70')).toHaveCount(0);

  await pane.getByLabel('Value to find').fill('nowhere');
  await page.keyboard.press('Enter');
  await expect(answer).toContainText('No recorded line makes a value that shows nowhere.');

  const replay = test.info().outputPath('replay.html');
  await (await ada.export(/replay/i)).saveAs(replay);
  const reader = await visit(pathToFileURL(replay).href);
  await reader.slider.press('End');
  await reader.tab('Agent').click();
  await expect(reader.feed).toContainText('It first shows in discount#1, line 11');
});

test('a row of Variables has its history, the menu works by keys, and a stale recording says why not', async ({
  server,
  visit,
}) => {
  const { ada, pane, line } = await record(server, visit, { 'main.py': SHOP });
  const { page } = ada;
  const changes = pane.getByRole('list', { name: 'Changes' });
  const history = page.getByRole('menuitem', { name: 'Show its history' });
  await pane.getByRole('button', { name: 'main#1', exact: true }).click();
  await pane
    .getByRole('region', { name: /Variables after/ })
    .getByRole('button', { name: /^cart/ })
    .click();
  await pane.getByRole('button', { name: /^'prices'/ }).click({ button: 'right' });
  await expect(history).toContainText("cart['prices']");
  await history.click();
  await expect(changes).toContainText(/add#1, line 15.*add#2, line 15.*'jam': -70.*add#3, line 15/);
  await changes
    .getByRole('listitem')
    .filter({ hasText: 'add#2' })
    .getByRole('button', { name: 'Open in pdb' })
    .click();
  await expect(ada.variables).toContainText("name = 'jam'");
  await changes.getByRole('button', { name: 'add#2, line 15' }).click();
  await expect(line).toContainText('wrapper#1 (discount#1) → -70');

  const name = ada.button("name = 'jam'").and(pane.locator('[aria-haspopup]'));
  await name.press('Enter');
  await expect(page.getByRole('menu')).toBeVisible();
  await page.keyboard.press('End');
  await expect(page.getByRole('menuitem', { name: 'Copy' })).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(name).toBeFocused();
  expect(await ada.pasted()).toBe("'jam'");

  await ada.tab('Trace').click();
  await ada.code.click();
  await page.keyboard.type(' ');
  await page.keyboard.press('ControlOrMeta+s');
  await expect(pane).toContainText('The files have changed since this recording.');
  await name.click();
  await expect(history).toBeDisabled();
  await expect(page.getByRole('menu')).toContainText('Record again to search the run.');
});

const MANY_CALLS = py`
  def double(n):
      return 2 * n
  def share(n, among):
      return n / among
  def finish(n):
      share(n, 0)
  for n in range(300_000):
      double(n)
  finish(n)
`;

test('a large run says how it is read, jumps among its calls, and retries a failed fetch', async ({
  server,
  visit,
}) => {
  const { session, ada, pane } = await record(server, visit, { 'main.py': MANY_CALLS });
  await expect(pane).toContainText('Lines and values are fetched as you look');
  await expect(pane).toContainText(
    /failing path: finish#1\(n=299999\).*share#1\(n=299999, among=0\)/,
  );
  await pane.getByLabel('Go to the call with this number').fill('200001');
  await ada.page.keyboard.press('Enter');
  await expect(pane).toContainText('double#200001(n=200000) → 400000');

  const held = new Promise((resolve) => ada.page.route('**/frame?*', resolve, { times: 1 }));
  await ada.button('double#200001').click();
  await expect(pane.getByRole('status')).toHaveText('Running the program again for this call…');
  await (await held).abort();
  await ada.button('Try again').click();
  await expect(pane.getByRole('list', { name: 'Lines' })).toContainText('return 2 * n');

  await ada.button('Calls').click();
  await ada.button('Record everything').click();
  await expect(ada.button('Record everything')).toHaveCount(0);
  await expect(pane).toContainText('share#1(n=299999, among=0)');
  await ada.button('Record again').click();
  const options = async () =>
    (await session.events('recorded')).map(({ recording }) => recording.options);
  await expect.poll(options).toEqual([undefined, { all: true }, { all: true }]);
});

const RACE = py`
  import threading
  stock = 10
  both_read, first_wrote = threading.Barrier(2), threading.Event()
  def sell(waits):
      global stock
      seen = stock
      both_read.wait()
      waits and first_wrote.wait()
      stock = seen - 1
      first_wrote.set()
  tills = [threading.Thread(target=sell, args=(n,), name=f"Till {n}") for n in (0, 1)]
  for till in tills: till.start()
  for till in tills: till.join()
`;

for (const colorScheme of THEMES) {
  test(`lanes show a lost update, and axe finds nothing serious in the ${colorScheme} trace pane`, async ({
    server,
    visit,
  }) => {
    const { ada, pane } = await record(server, visit, { 'main.py': RACE }, { colorScheme });
    await expectAccessible(ada.page);
    await ada.button('Threads').click();
    await expect(pane).toContainText(/Till 0.*stock = 9.*Till 1.*stock stays 9/);
    await expectAccessible(ada.page);
    await pane.getByRole('button', { name: '9', exact: true }).last().click();
    await expect(pane.getByRole('list', { name: 'Lines' })).toContainText('meanwhile stock = 9');
    await expectAccessible(ada.page);
  });
}

test('the agent pane completes commands and names, and shows each result as a view', async ({
  server,
  visit,
}) => {
  const { ada } = await record(server, visit);
  const { page, feed } = ada;
  await ada.tab('Agent').click();
  await page.getByRole('combobox').pressSequentially('dif');
  await expect(page.getByRole('option')).toContainText('Where two calls of a function first part');
  await page.keyboard.press('Tab');
  await page.keyboard.type('to');
  await expect(page.getByRole('option')).toContainText('2 calls');
  await page.keyboard.press('Tab');
  await page.keyboard.type('1 total#2\n');
  await expect(feed).toContainText('The first line that gives different values');

  await ada.adi('why bonus#1 points');
  await feed.getByRole('button', { name: 'total#2, line 6' }).first().click();
  await expect(page.getByLabel('Turn of the loop at line 6')).toHaveValue('62');
});
