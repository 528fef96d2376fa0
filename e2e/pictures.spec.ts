import { pathToFileURL } from 'node:url';
import { py } from '../server/testing/environment';
import { expectAccessible } from './accessibility';
import { expect, PHONE, test } from './fixtures';

const placesOf = (boxes) =>
  boxes.evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON()));

test('three rows that are one list are drawn as one, at a stop and in the past, for everyone', async ({
  server,
  visit,
}) => {
  const session = await server.host.createSession({ puzzle: 'village-hall' });
  const ada = await visit(session.links.url, { name: 'Ada' });
  await expect(ada.header).toContainText('2/3 tests passing');
  await session.pdb('break seating.py:21, ticket == "B3"', 'continue');
  await ada.variables.getByRole('button', { name: /^plan/ }).first().click();
  await ada.button('plan[0] is the same object as plan[1], plan[2]').press('Enter');
  const { diagram } = ada;
  await expect(diagram.getByRole('button', { name: /points at the list plan\[0\]/ })).toHaveCount(
    3,
  );
  const lists = diagram.getByRole('group', { name: /^list/ });
  const before = await placesOf(lists);

  await ada.page.keyboard.press('F10');
  await expect(diagram.locator('[data-changed]')).toHaveText([/'K'/]);
  expect(await placesOf(lists)).toEqual(before);
  await diagram.getByRole('button', { name: '2 points at the list plan[0]' }).press('Enter');
  await expect(diagram.getByRole('group', { name: 'list plan[0]' })).toBeFocused();
  await expectAccessible(ada.page);

  const vic = await visit(session.links.viewUrl, { name: 'Vic', ...PHONE });
  await vic.tab('Objects').click();
  await expect(vic.diagram).toContainText("'K' (changed)");
  await expectAccessible(vic.page);

  await ada.slider.press('ArrowLeft');
  await expect(diagram.getByRole('group', { name: 'list plan[0]' })).not.toContainText('K');
});

test('a linked list is a row at each step of a trace, and in the replay', async ({
  server,
  visit,
}, testInfo) => {
  const session = await server.host.createSession({ puzzle: 'goods-train' });
  await session.adi('record', 'step-into couple_behind#3');
  const ada = await visit(session.links.url, { name: 'Ada' });
  const openCall = async ({ page, feed }) => {
    await page.getByRole('tab', { name: 'Agent' }).click();
    await feed
      .getByRole('button', { name: /couple_behind#3$/ })
      .first()
      .click();
    await page.getByRole('tab', { name: 'Objects' }).click();
  };
  const expectWagons = async ({ page, diagram }) => {
    const wagons = diagram.getByRole('group', { name: /^Wagon/ });
    await expect(wagons).toHaveCount(4);
    const step = page.getByRole('slider', { name: 'Step', exact: true });
    await step.press('Home');
    await expect(wagons).toHaveCount(3);
    await step.press('End');
    await expect(wagons).toHaveCount(4);
    await page.getByRole('button', { name: 'Lay out afresh' }).click();
    await expect.poll(async () => new Set((await placesOf(wagons)).map(({ y }) => y)).size).toBe(1);
    await expectAccessible(page);
  };
  await openCall(ada);
  await expectWagons(ada);
  await ada.pointAt('Wagon(load');
  await expect(ada.page.getByRole('status', { name: 'Value' })).toContainText("load = 'milk'");

  const download = await ada.export('Replay');
  const file = testInfo.outputPath(download.suggestedFilename());
  await download.saveAs(file);
  const replay = await visit(pathToFileURL(file).href, { offline: true });
  await replay.slider.press('End');
  await openCall(replay);
  await expectWagons(replay);
});

test('a tree hangs downwards, a number has a chart, and recursion has a timeline', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(py`
    class Node:
        def __init__(self, key):
            self.key, self.left, self.right = key, None, None

    def insert(node, key):
        if node is None:
            return Node(key)
        side = "left" if key < node.key else "right"
        setattr(node, side, insert(getattr(node, side), key))
        return node

    def plant(keys):
        root, total = None, 0
        for key in keys:
            root = insert(root, key)
            total += key
        return root

    plant([50, 20, 80, 10, 30, 90, 25])
  `);
  await session.adi('record');
  const ada = await visit(session.links.url, { name: 'Ada' });
  const { page, diagram } = ada;
  await ada.tab('Trace').click();
  await ada.button('Timeline').click();
  const bars = page.getByRole('listbox', { name: 'Calls over time' });
  await expect(bars.getByRole('option', { name: /^insert\(None, 25\).*depth 6/ })).toBeVisible();
  await expectAccessible(page);
  await bars.press('ArrowDown');
  await bars.press('Enter');

  const chart = page.getByRole('slider', { name: /^total, by turn/ });
  await expect(chart).toHaveAttribute('aria-valuetext', '305 after turn 7');
  await ada.tab('Objects').click();
  const nodes = ['root.left', 'root', 'root.right'].map((name) =>
    diagram.getByRole('group', { name: `Node ${name}`, exact: true }),
  );
  const [[left], [root], [right]] = await Promise.all(
    nodes.map((node) => node.waitFor().then(() => placesOf(node))),
  );
  expect([left.x < root.x, root.x < right.x, left.y > root.bottom]).toEqual([true, true, true]);
  expect(right.y).toBe(left.y);
  await expectAccessible(page);

  await chart.click();
  await expect(chart).toHaveAttribute('aria-valuetext', '160 after turn 4');
  await expect(diagram.getByRole('group', { name: /^Node/ })).toHaveCount(4);
  await chart.press('ArrowLeft');
  await expect(chart).toHaveAttribute('aria-valuetext', '150 after turn 3');

  const vic = await visit(session.links.viewUrl, { name: 'Vic', ...PHONE });
  await vic.tab('Trace').click();
  await vic.button('Timeline').click();
  await expectAccessible(vic.page);
  await vic.page.getByRole('option', { name: /^plant/ }).dblclick();
  await expect(vic.page.getByRole('slider', { name: /^total, by turn/ })).toBeVisible();
  await expectAccessible(vic.page);
});

test('what a program writes is shown and downloaded, and runs no script', async ({
  server,
  visit,
}) => {
  const puzzle = await server.host.createSession({ puzzle: 'sunflower-chart' });
  const ada = await visit(puzzle.links.url, { name: 'Ada' });
  await ada.tab('Output').click();
  await expect(ada.page.getByRole('img', { name: 'sunflower.svg' })).toHaveJSProperty(
    'naturalWidth',
    420,
  );
  await expectAccessible(ada.page);

  const session = await server.host.program(py`
    run = "console.log('ran')"
    open("a.svg", "w").write('<svg xmlns="http://www.w3.org/2000/svg" onload="%s"/>' % run)
    open("b.html", "w").write('<p>Report</p><script>%s</script><img src=x onerror="%s">' % (run, run))
  `);
  await session.act('eval');
  const { page } = await visit(session.links.viewUrl, { name: 'Vic' });
  const logged = [];
  page.on('console', (message) => logged.push(message.text()));
  await page.getByRole('tab', { name: 'Output' }).click();
  const output = page.getByRole('tabpanel', { name: 'Output' });
  for (const name of [/^a.svg/, /^b.html/])
    await output.getByRole('button', { name }).press('Enter');
  await expect(page.getByRole('img', { name: 'a.svg' })).toHaveJSProperty('complete', true);
  await expect(page.frameLocator('iframe').getByText('Report')).toBeVisible();
  const download = page.waitForEvent('download');
  await output.getByRole('button', { name: 'Download b.html' }).click();
  expect((await download).suggestedFilename()).toBe('b.html');
  expect(logged).not.toContain('ran');
});
