import { pathToFileURL } from 'node:url';
import { py } from '../server/testing/environment';
import { ProductionServer } from '../server/testing/production-server';
import { expectAccessible } from './accessibility';
import { expect, test, THEMES } from './fixtures';

const MARKUP = '</script><img src=x onerror="window.ran=1"><!--';
const PROGRAM = py`
  def double(n):
      result = n + 2  # ${MARKUP}
      return result

  print(double(5))
`;

/** A person fails the check and looks in pdb; then the agent fixes it. */
async function debuggedSession(server, model) {
  const session = await server.host.program(
    { 'main.py': PROGRAM, '<i>notes.txt': MARKUP },
    { expectedOutput: '10', title: '<b>Title</b>' },
  );
  const { token } = await session.api.call('POST', '/credentials', { name: '<u>Ada</u>' });
  const ada = session.as(token);
  await ada.act('eval');
  const { step: stopped } = await ada.pdb('break 3', 'continue');
  await ada.pdb(`print('${MARKUP}')`, 'quit');
  await ada.adi('step-into double#1');
  await ada.post('/messages', { text: MARKUP });
  const fix = { path: 'main.py', start: 2, code: '    result = n * 2' };
  model.script = [
    () => ({ text: `It adds. ${MARKUP}`, tool: 'rewrite', args: fix }),
    () => ({ text: 'Fixed.' }),
  ];
  const { run } = await session.post('/runs', { model: 'openai:scripted' });
  await expect.poll(async () => (await session.get(`/runs/${run}`)).state).toBe('solved');
  return { session, stopped };
}

async function expectTheStop(person) {
  await expect(person.code).toContainText('result = n + 2');
  await expect(person.currentLine).toContainText('return result');
  await expect(person.variables).toContainText(/result\s*=?\s*7/);
  await expect(person.header).toContainText('Wrong output');
  await expect(person.terminal('past-pdb')).toContainText('-> return result');
  await expect(person.terminal('past-pdb')).not.toContainText('quit');
  await expect(person.page.locator('[aria-label="Agent and ADI"]')).not.toContainText('It adds');
}

test('the history is filtered, searched, scrubbed, played, compared and forked', async ({
  server,
  model,
  visit,
}) => {
  const { session, stopped } = await debuggedSession(server, model);
  const bo = await visit(session.links.url, { name: 'Bo' });
  await bo.button('History').click();
  const rows = bo.page.getByRole('listbox', { name: 'All steps' }).getByRole('option');
  await bo.page.getByLabel('Actor').selectOption('The agent');
  await bo.page.getByLabel('Kind').selectOption('Edits');
  await expect(rows).toHaveText([/rewrite main\.py:2/]);
  await bo.page.getByLabel('Actor').selectOption('Everyone');
  await bo.page.getByLabel('Kind').selectOption('All kinds');
  await bo.page.getByLabel('Search the history').fill('-> RETURN');
  await expect(rows).toHaveText([/pdb continue/]);
  await bo.button('Compare').click();
  await rows.click();
  await expectTheStop(bo);
  await expect(bo.page.getByRole('region', { name: 'Selected step' })).toContainText(
    '+    result = n * 2',
  );
  await expect(bo.button('Run tests')).toHaveCount(0);

  await session.pdb('p "mean" + "while"');
  await bo.slider.press('ArrowRight');
  await expect(bo.terminal('past-pdb')).toContainText('onerror');
  await bo.slider.press('ArrowLeft');
  await expect(bo.terminal('past-pdb')).not.toContainText('onerror');
  await bo.page.getByLabel('Speed').selectOption('16×');
  await bo.button('Play the history').click();
  await expect(bo.terminal()).toBeVisible();
  await expect(bo.terminal()).toContainText('meanwhile');
  await expect(bo.code).toContainText('result = n * 2');

  await rows.first().click();
  await bo.button('Fork here').click();
  await expect(bo.page).not.toHaveURL(new RegExp(session.links.id));
  await expect(bo.code).toContainText('result = n + 2');
  await bo.button('Debug').click();
  await expect(bo.currentLine).toContainText('return result');
  await bo.button('Forks').click();
  const tree = bo.page.getByRole('dialog', { name: 'Forks' }).getByRole('link');
  await expect(tree).toContainText(['<b>Title</b>', `Bo, from step ${stopped}`]);
  await tree.first().click();
  await expect(bo.code).toContainText('result = n * 2');
});

test('links to a step and to a frame open after the sandbox is gone, and an export imports elsewhere', async ({
  server: elsewhere,
  model,
  visit,
}) => {
  const env = { OPENAI_API_KEY: 'test-key', OPENAI_BASE_URL: model.url };
  const server = await new ProductionServer([], env).start();
  try {
    const { session, stopped } = await debuggedSession(server, model);
    const bo = await visit(session.links.url.replace('#', `?step=${stopped}#`), { name: 'Bo' });
    await bo.button('Copy a link to this step').click();
    await expect(bo.page.getByText('Link copied')).toBeVisible();
    const stepLink = await bo.pasted();
    await bo.button('Back to now').click();
    await bo.tab('Agent').click();
    await bo.feed.getByRole('button', { name: 'double#1', exact: true }).first().click();
    await bo.button('Step forward').click();
    await expect(bo.page.getByRole('group', { name: 'Recorded call' })).toContainText(
      'after line 3',
    );
    await bo.button('Copy a link to this frame').click();
    await expect.poll(() => bo.pasted()).toContain('frame=');
    const frameLink = await bo.pasted();
    const file = await (await bo.export('Whole session')).path();
    const history = await session.events();

    await server.stop('SIGKILL');
    await server.start();
    const cy = await visit(stepLink, { name: 'Cy' });
    await expectTheStop(cy);
    await cy.page.goto(frameLink);
    await expect(cy.page.getByRole('group', { name: 'Recorded call' })).toContainText(
      /double#1\(n=5\)[^]*after line 3/,
    );
    await bo.page.goto(stepLink);
    await expect(bo.button('Fork here')).toBeVisible();

    const host = await visit(elsewhere.link);
    await host.page.getByLabel('A session file').setInputFiles(file);
    await expect(host.feed).toContainText('Solved.');
    await expect(host.code).toContainText('result = n * 2');
    const { events } = await elsewhere.host.call(
      'GET',
      `/sessions/${host.page.url().split('/').at(-1)}/events`,
    );
    expect(events).toEqual(history);
  } finally {
    await server.dispose();
  }
});

for (const colorScheme of THEMES) {
  test(`the HTML replay opens from disk with no network, and shows markup as text, in the ${colorScheme} theme`, async ({
    server,
    model,
    visit,
  }, testInfo) => {
    const { session } = await debuggedSession(server, model);
    const viewer = await visit(session.links.viewUrl, { name: 'Vic' });
    const download = await viewer.export('Replay');
    const file = testInfo.outputPath(download.suggestedFilename());
    await download.saveAs(file);
    await server.host.call('DELETE', session.path);

    const replay = await visit(pathToFileURL(file).href, { offline: true, colorScheme });
    const { page } = replay;
    await expect(page).toHaveTitle('<b>Title</b> · Sidestep');
    await expect(replay.code).toContainText(MARKUP);
    for (let step = 0; step < 3; step++) await replay.slider.press('ArrowRight');
    await expectTheStop(replay);
    await expect(replay.timeline).toContainText('<u>Ada</u>');
    await replay.slider.press('ArrowRight');
    await expect(replay.terminal('past-pdb')).toContainText(MARKUP);
    await page.getByLabel('Speed').selectOption('16×');
    await replay.button('Play the history').click();
    await expect(replay.feed).toContainText('Solved.');
    await expect(replay.feed).toContainText('It adds. </script><img src=x');
    await expect(replay.code).toContainText('result = n * 2');
    await page.getByRole('region', { name: 'Files' }).getByText('<i>notes.txt').click();
    await expect(replay.code).toHaveText(MARKUP);
    await replay.tab('Chat').click();
    await expect(replay.chat).toContainText(MARKUP);
    await replay.button('History').click();
    await expect(page.locator('img, b, u, i')).toHaveCount(0);
    expect(
      await page.evaluate(() => [window.ran, performance.getEntriesByType('resource').length]),
    ).toEqual([undefined, 0]);
    await expectAccessible(page);
  });
}

test('a puzzle can be solved by keyboard alone', async ({ server, visit }) => {
  const host = await visit(server.link);
  const { keyboard } = host.page;
  const tabTo = async (target, key = 'Tab') => {
    await target.waitFor({ state: 'attached' });
    for (
      let presses = 0;
      !(await target.evaluate((element) => element === document.activeElement));
      presses++
    ) {
      expect(presses, 'the focus is not trapped').toBeLessThan(60);
      await keyboard.press(key);
    }
  };
  await tabTo(host.page.getByRole('button', { name: /^The overcharged parcel/ }));
  await keyboard.press('Enter');
  await expect(host.header).toContainText('2/3 tests passing');

  await tabTo(host.code);
  await keyboard.press('ControlOrMeta+f');
  await keyboard.type('weight < limit');
  for (const key of ['Enter', 'Escape', 'F9']) await keyboard.press(key);
  await expect(host.breakpoints).toHaveCount(1);
  for (const key of ['Escape', 'Tab']) await keyboard.press(key);
  await tabTo(host.button('Debug'));
  await keyboard.press('Enter');
  await expect(host.currentLine).toContainText('weight < limit');
  await tabTo(host.page.locator('[data-terminal=pdb] textarea'));
  await keyboard.type('p weight + 1\n');
  await expect(host.terminal()).toContainText('4851');

  await tabTo(host.code, 'Shift+Tab');
  for (const key of [
    'End',
    ...Array(' limit:'.length).fill('ArrowLeft'),
    '=',
    'ControlOrMeta+Enter',
  ])
    await keyboard.press(key);
  await expect(host.header).toContainText('3/3 tests passing');
});
