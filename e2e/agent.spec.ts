import { deferred } from '@/server/1-core/async';
import { py } from '../server/testing/environment';
import { ProductionServer } from '../server/testing/production-server';
import { expectAccessible } from './accessibility';
import { expect, test, THEMES } from './fixtures';

const MEDIAN = py`
  def median(values):
      middle = len(values) // 2
      return values[middle]

  print(median([9, 1, 5]))
`;
const returning = (value) => ({
  tool: 'rewrite',
  args: { path: 'main.py', start: 3, code: `    return ${value}` },
});
const FIX = returning('sorted(values)[middle]');
const VIEW = { text: 'Reading the code.', tool: 'view', args: { path: 'main.py' } };

async function open({ server, model, visit }, replies, options = {}) {
  model.script = replies.map((reply) => () => reply);
  const session = await server.host.program(MEDIAN, {
    expectedOutput: '5',
    task: 'The median is wrong.',
  });
  const ada = await visit(session.links.url, { name: 'Ada', ...options });
  await expect(ada.header).toContainText('Wrong output');
  await ada.tab('Agent').click();
  const paused = ada.page.getByRole('region', { name: 'Agent paused' });
  return { session, ada, paused, sent: (at) => JSON.stringify(model.requests.at(at).body) };
}

test('with no key, one button sets builtin to work on the first puzzle', async ({ visit }) => {
  const keyless = await new ProductionServer().start();
  try {
    const host = await visit(keyless.link);
    await host.page
      .getByRole('region', { name: 'Try a puzzle' })
      .getByRole('button')
      .first()
      .click();
    await host.button('Run agent').click();
    await expect(host.feed).toContainText('builtin (no model)');
    await expect(host.feed).toContainText('ranks first');
    await expect(host.feed).toContainText('Solved.');
    await expect(host.header).toContainText('3/3');
    await host.feed.getByRole('button', { name: 'Undo' }).click();
    await expect(host.feed).toContainText('Undone');
    await host.button('Run tests').click();
    await expect(host.header).toContainText('2/3');
  } finally {
    await keyless.dispose();
  }
});

test('an edit at each of the four pause points reaches the endpoint or the tool', async ({
  server,
  model,
  visit,
}) => {
  const shell = { text: 'Let me look.', tool: 'shell', args: { command: 'ls' } };
  const { session, ada, paused, sent } = await open({ server, model, visit }, [
    shell,
    { text: 'Bye.' },
  ]);
  const viewer = await visit(session.links.viewUrl, { name: 'Vic' });
  const stepOn = async (heading, label, text) => {
    await expect(paused).toContainText(heading);
    await paused.getByLabel(label).fill(text);
    await ada.button('Step agent').click();
  };
  await ada.button('Step through').click();
  await stepOn('before the model call', 'Message 2: user', 'An edited task.');
  await stepOn('after the model call', 'The reply', 'An edited reply.');
  expect(sent(0)).toContain('An edited task.');

  await expect(paused).toContainText('before the tool call');
  await expect(viewer.page.getByLabel('Argument command')).not.toBeEditable();
  await expect(viewer.button('Step agent')).toHaveCount(0);
  await paused.getByLabel('Tool').selectOption('pdb');
  await stepOn('before the tool call', 'Arguments, as JSON', '{"command": ');
  await expect(paused.getByRole('alert')).toContainText('not valid JSON');
  await stepOn('before the tool call', 'Arguments, as JSON', '{"command": "p 1111 * 3"}');
  await expect(ada.terminal()).toContainText('3333');
  await expect(paused.getByLabel('The result')).toHaveValue(/3333/);
  await paused.getByLabel('The result').fill('An edited result.');
  await ada.button('Go on').click();
  await expect(ada.feed).toContainText('Not solved');
  expect(sent(1)).toMatch(/An edited task[^]*An edited reply[^]*p 1111 \* 3[^]*An edited result/);
  expect(sent(1)).not.toMatch(/3333|Let me look/);
  await expect(
    viewer.feed.getByRole('article').filter({ hasText: 'Ada edited the reply' }),
  ).toContainText(/-Let me look\.\s*\+An edited reply\./);
  await expect(ada.feed).toContainText('100 in · 20 out');
});

test('a breakpoint stops it, and a patch waits for approval', async ({ server, model, visit }) => {
  const { ada, paused, sent } = await open({ server, model, visit }, [VIEW, returning(5), FIX, {}]);
  await ada.button('Agent breakpoints').click();
  await ada.page.getByLabel('Tool').selectOption('view');
  await ada.button('Add breakpoint').click();
  await expect(ada.page.getByRole('dialog')).toContainText('before the tool call, for view');
  await ada.page.keyboard.press('Escape');
  await ada.page.getByRole('button', { name: 'How the agent runs' }).click();
  await ada.page.getByLabel('Ask before changing files').check();
  await ada.page.keyboard.press('Escape');
  await ada.button('Run agent').click();

  await expect(paused).toContainText('breakpoint');
  await ada.button('Go on').click();
  await expect(paused).toContainText('+    return 5');
  await paused.getByLabel('why?').fill('It must work for any list.');
  await ada.button('Reject').click();
  await expect(paused).toContainText('+    return sorted');
  expect(sent(2)).toContain(
    'Ada rejected this, so it was not done. Their reason: It must work for any list.',
  );
  await expect(ada.code).toContainText('return values[middle]');
  await ada.button('Approve').click();
  await expect(ada.feed).toContainText('Solved.');
  await expect(ada.code).toContainText('return sorted(values)[middle]');
});

test('a person messages the agent, takes over in mid-thought, and hands back', async ({
  server,
  model,
  visit,
}) => {
  const stuck = { text: 'Hmm, perhaps', hold: deferred().promise };
  const { ada, sent } = await open({ server, model, visit }, [stuck, FIX, { text: 'Thanks.' }]);
  await ada.button('Run agent').click();
  await expect(ada.feed).toContainText('Hmm, perhaps');
  await ada.adi('why is it not sorted?');
  await expect(ada.feed).toContainText('why is it not sorted?');
  await ada.button('Take over').click();
  await expect(ada.feed).toContainText('Ada took over');
  await expect(ada.page.locator('[data-terminal=pdb] textarea')).toBeFocused();
  await ada.page.keyboard.type('p sorted([9, 1, 5])\n');
  await expect(ada.timeline).toContainText('pdb p sorted');
  await ada.button('Hand back').click();
  await expect(ada.feed).toContainText('Solved.');
  expect(sent(1)).toMatch(
    /Ada: pdb p sorted[^]*\[1, 5, 9\][^]*Ada says to you: why is it not sorted/,
  );
});

for (const colorScheme of THEMES) {
  test(`the conversation is searched, compared and rewound, in the ${colorScheme} theme`, async ({
    server,
    model,
    visit,
  }) => {
    const replies = [
      VIEW,
      { text: 'It is off by one.', ...returning('values[middle - 1]') },
      { text: 'Done.' },
      {},
    ];
    const { session, ada, paused, sent } = await open({ server, model, visit }, replies, {
      colorScheme,
    });
    await ada.button('Run agent').click();
    await expect(ada.feed).toContainText('Not solved');
    await ada.button('Conversation').click();
    const rows = ada.page.getByRole('list', { name: 'Messages' }).getByRole('listitem');
    const detail = ada.page.getByRole('region', { name: 'Message' });
    await expect(rows).toHaveCount(10);
    await rows.nth(7).getByRole('button').click();
    await expect(detail).toContainText('+    return values[middle - 1]');
    await rows.nth(1).getByRole('checkbox').check();
    await rows.nth(9).getByRole('checkbox').check();
    await expect(detail).toContainText(
      /-Reading the code[^]*\+Done[^]*between them[^]*\+ {4}return values\[middle - 1\]/,
    );
    await expectAccessible(ada.page);

    await ada.page.getByRole('searchbox').fill('OFF BY');
    await expect(rows).toHaveCount(1);
    await rows.getByRole('button').click();
    await expect(detail.locator('mark')).toHaveText('off by');
    const before = await session.events();
    await ada.button('Rewind to here').click();
    await expect(ada.page).not.toHaveURL(new RegExp(session.links.id));
    await expect(paused).toContainText('after the model call');
    await expect(ada.code).toContainText('return values[middle]');
    await paused.getByLabel('Argument code').fill(FIX.args.code);
    await expectAccessible(ada.page);
    await ada.button('Go on').click();
    await expect(ada.feed).toContainText('Solved.');
    expect(sent(-1)).toMatch(/Reading the code[^]*It is off by one[^]*sorted\(values\)/);
    expect(await session.events()).toEqual(before);
  });
}

test('agents are compared side by side, live, and end in a table with bars', async ({
  server,
  model,
  visit,
}) => {
  const { session, ada } = await open({ server, model, visit }, []);
  const slow = deferred();
  model.otherwise = (_, { tools, input }) =>
    tools.some((tool) => tool.name === 'pdb')
      ? input.length === 2
        ? { text: 'Still thinking', hold: slow.promise, ...FIX }
        : {}
      : { text: 'It looks right to me.' };
  await ada.button('Compare agents').click();
  await ada.page.getByLabel('Model 3').selectOption('builtin');
  await ada.button('Start comparison').click();
  const results = ada.page.getByRole('table', { name: 'Results' }).locator('tbody tr');
  await expect(ada.page.getByRole('region', { name: '· debug' })).toContainText('Still thinking');
  await expect(results).toContainText(['Not solved', 'Running', 'builtin (no model)']);
  slow.resolve();
  await expect(results.nth(1).getByRole('cell')).toHaveText(['Solved', '2', '240', / s$/]);
  await expect(results.nth(0).getByRole('cell')).toHaveText(['Not solved', '1', '120', / s$/]);
  const width = async (row) =>
    (await results.nth(row).locator('[data-bar=Tokens]').boundingBox()).width;
  await expect.poll(async () => Math.round((10 * (await width(1))) / (await width(0)))).toBe(20);
  await expectAccessible(ada.page);
  expect(await session.read('main.py')).toBe(MEDIAN);
});

test('the host adds a model on the settings page, tests it and runs it, and no page gets the key', async ({
  model,
  visit,
}) => {
  const fresh = await new ProductionServer().start();
  try {
    const { page, ...host } = await visit(fresh.link);
    const answers = [];
    await page.route('**/api/**', async (route) => {
      const response = await route.fetch();
      answers.push(await response.text());
      await route.fulfill({ response });
    });
    await page.getByRole('link', { name: 'Models' }).click();
    await page.getByLabel('Anthropic key').fill('a-secret-key');
    await page.getByLabel('Anthropic address').fill(model.url);
    await page.getByRole('button', { name: 'Add a model' }).click();
    await page.getByLabel('Model name').fill('scripted');
    await page.getByLabel('$ a million in').fill('3');
    await page.getByLabel('$ a million out').fill('15');
    model.script = [
      () => ({ status: 401, body: {} }),
      () => ({ tool: 'ping' }),
      () => ({ text: 'It said pong.' }),
      () => ({ text: 'Hello.' }),
    ];
    for (const outcome of ['refused the API key', 'it can call tools']) {
      await page.getByRole('button', { name: 'Test connection' }).click();
      await expect(page.getByRole('group').getByRole('status')).toContainText(outcome);
    }
    await expectAccessible(page);
    await page.getByRole('button', { name: 'Save' }).click();
    await expect(page.getByLabel('Anthropic key', { exact: true })).toHaveAttribute(
      'placeholder',
      /Saved/,
    );

    await page.getByRole('link', { name: 'Sidestep' }).click();
    await page.getByRole('region', { name: 'Try a puzzle' }).getByRole('button').first().click();
    await page.getByRole('button', { name: 'Run agent' }).click();
    await expect(host.feed).toContainText('100 in · 20 out · $0.0006');
    expect(model.requests.at(-1).headers['x-api-key']).toBe('a-secret-key');
    expect(answers.join() + (await page.content())).not.toContain('a-secret-key');
    await page.unrouteAll({ behavior: 'wait' });
  } finally {
    await fresh.dispose();
  }
});

test('sidestep compare writes a row for each run, as CSV and as JSON', async ({
  server,
  model,
}) => {
  model.otherwise = () => ({ text: 'No idea.' });
  const { stdout, read } = await server.command(
    ...[
      'compare',
      '--puzzles',
      'parcel-rates',
      '--models',
      'builtin,openai:idle',
      '--repeats',
      '2',
      '--out',
      'results',
    ],
  );
  expect(stdout).toContain('[4/4]');
  const { summary, results } = JSON.parse(read('results/results.json'));
  expect(summary).toMatchObject([
    { model: 'builtin', runs: 2, solved: 2, passedCheck: 2, tokens: 0 },
    { model: 'openai:idle', runs: 2, solved: 0, steps: 1, tokens: 120 },
  ]);
  const rows = read('results/results.csv').trim().split('\n');
  expect(rows).toHaveLength(1 + results.length);
  expect(rows[4]).toMatch(/^parcel-rates,openai:idle,adi,2,unsolved,false,false,1,0,100,20,/);
  await expect(server.command('compare', '--puzzles', 'parcel-rate')).rejects.toThrow(
    'Did you mean',
  );
});
