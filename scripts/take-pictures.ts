// Retakes the pictures in docs/pictures, from the built server: all, or the scenes that are named.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, type Page } from '@playwright/test';
import type { PuzzleSummary } from '@/lib/contract/puzzles';
import { packagePath } from '@/server/1-core/package';
import { ProductionServer } from '../server/testing/production-server';
import { filesIn } from '../server/testing/projects';
import { obtainChromium } from './chromium';

const PUZZLE = /^The overcharged parcel/;
const REPORT = [
  '### To reproduce',
  '```python\n>>> from shipping import shipping_cost\n>>> shipping_cost([2300, 620, 2300, 280])\n1990\n```',
  '### Expected',
  'By the price list, these two parcels cost `1195 + 545`, which is 1740.',
];

const server = await new ProductionServer().start();
const browser = await chromium.launch({ executablePath: obtainChromium() });

const press = (page: Page, name: string | RegExp): Promise<void> =>
  page.getByRole('button', { name, exact: true }).click();
const openTab = (page: Page, name: string): Promise<void> =>
  page.getByRole('tab', { name }).click();

async function visit(url: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  await page.goto(url);
  return page;
}

async function take(page: Page, name: string, showing: string | RegExp): Promise<void> {
  await page.getByText(showing).first().waitFor();
  await page.mouse.move(0, 0);
  const path = packagePath('docs', 'pictures', `${name}.png`);
  await page.screenshot({ path, animations: 'disabled' });
}

async function pictureSession(): Promise<void> {
  const page = await visit(server.link);
  await take(page, 'puzzles', PUZZLE);
  await press(page, PUZZLE);
  await page.getByText('2/3 tests passing').waitFor();
  await page.locator('[data-terminal=pdb] textarea').focus();
  await page.keyboard.type('break shipping.py:31, weight == limit\r');
  await page.locator('[data-terminal=pdb]').getByText('Breakpoint 1').waitFor();
  await page.keyboard.type('continue\r');
  await take(page, 'debugging', 'weight = 1000');
  await press(page, 'Trace this call');
  await take(page, 'trace', 'Open in pdb');
  await openTab(page, 'Agent');
  await press(page, 'Step through');
  for (const point of [/before the model call/i, /after the model call/i]) {
    await page.getByText(point).first().waitFor();
    await press(page, 'Step agent');
  }
  await take(page, 'agent', /before the tool call/i);
  await press(page, 'Share');
  // A picture is public, so it shows no token.
  await page.addStyleTag({ content: '[role=dialog] input[readonly] { filter: blur(3px) }' });
  await take(page, 'sharing', 'Control link');
}

async function pictureObjects(): Promise<void> {
  const page = await visit(server.link);
  await press(page, /^Show all/);
  await press(page, /^The seat that sold three times/);
  await page.getByText('2/3 tests passing').waitFor();
  await page.locator('.cm-lineNumbers').getByText('21', { exact: true }).click();
  await page.locator('.cm-breakpoint').waitFor();
  await press(page, 'Debug this test');
  await page.getByText('Paused at a breakpoint').waitFor();
  await press(page, 'Trace this call');
  await page.getByText('Open in pdb').waitFor();
  await openTab(page, 'Objects');
  await page.getByRole('region', { name: 'Variables', exact: true }).getByText('plan').click();
  await page.keyboard.press('F10');
  await take(page, 'objects', 'pdb at seating.py:22');
}

/** Sidestep's own runtime stands in for a project, so that the picture quotes nobody's code. */
async function pictureWorkbench(): Promise<void> {
  const files = await filesIn(packagePath('runtime'));
  const run = 'python -m compileall -q .';
  const { links } = await server.host.program(files, { title: 'The runtime', run });
  const page = await visit(server.link);
  await page.getByText(PUZZLE).waitFor();
  await page.goto(links.url);
  await page.locator('.cm-line').first().waitFor();
  await page.keyboard.press('Control+p');
  await page.keyboard.type('views/graph');
  await page.getByRole('option', { name: 'graph.py' }).first().click();
  await page.getByText('The frames of a stack').waitFor();
  await page.keyboard.press('Control+p');
  await page.keyboard.type('main');
  await take(page, 'workbench', 'sidestep_runtime/recorder');
}

async function pictureClass(): Promise<void> {
  const { host } = server;
  const { puzzles } = await host.call('GET', '/puzzles');
  const ids = puzzles.slice(0, 3).map(({ id }: { id: string }) => id);
  const { code } = await host.call('POST', '/classes', { title: 'Monday lab', puzzles: ids });
  const join = async (name: string): Promise<Page> => {
    const page = await visit(`${host.url}/c/${code}`);
    await page.getByLabel('Your name').fill(name);
    await press(page, 'Join');
    await press(page, PUZZLE);
    await page.getByText('2/3 tests passing').waitFor();
    return page;
  };
  const solver = await join('Student A');
  const id = new URL(solver.url()).pathname.split('/').at(-1);
  await solver.locator('[data-terminal=pdb] textarea').focus();
  await solver.keyboard.type('next\r');
  await openTab(solver, 'Shell');
  await solver.locator('[data-terminal=shell] .xterm-rows').getByText('$').waitFor();
  await solver.locator('[data-terminal=shell] textarea').focus();
  await solver.keyboard.type("sed -i 's/weight < limit/weight <= limit/' shipping.py\r");
  await solver.getByText('in the shell').first().waitFor();
  await press(solver, 'Run tests');
  await host.call('POST', `/sessions/${id}/check`);
  const asker = await join('Student B');
  await press(asker, 'Show hint 1 of 3');
  await press(asker, 'Raise hand');
  for (const name of ['Student C', 'Student D']) await join(name);
  const teacher = await visit(server.link);
  await teacher.getByText('Monday lab').click();
  await take(teacher, 'dashboard', 'Student D');
}

/** The gallery's stories stand in for a data set, so that the picture quotes nobody's issue. */
async function pictureBenchmarks(): Promise<void> {
  const { puzzles } = await server.host.call('GET', '/puzzles');
  const rows = (puzzles as PuzzleSummary[]).map(({ id, title, story }, at) => ({
    instance_id: `example__${id}-${101 + 37 * at}`,
    repo: `example/${id}`,
    problem_statement: [`${title}\n${story}`, ...(at ? [] : REPORT)].join('\n\n'),
    test_patch: '',
    FAIL_TO_PASS: [],
  }));
  const lines = rows.map((row) => JSON.stringify(row));
  writeFileSync(join(server.dataDir, 'example-tasks.jsonl'), lines.join('\n'));
  const page = await visit(server.link);
  await page.getByRole('link', { name: 'Open a benchmark task' }).click();
  await page.getByLabel('Data set', { exact: true }).fill('./example-tasks.jsonl');
  await press(page, 'List its tasks');
  await take(page, 'benchmarks', 'To reproduce');
}

async function pictureAccounts(): Promise<void> {
  for (const [name, sessions] of Object.entries({ 'Teacher A': 3, 'Teacher B': 1 })) {
    const account = await server.host.account(name);
    await server.host.call('PATCH', `/accounts/${account.id}`, { tokens: 2_000_000 });
    for (let count = 0; count < sessions; count++)
      await (await account.createSession({ puzzle: 'parcel-rates' })).act('eval');
  }
  const page = await visit(server.link);
  await page.getByRole('link', { name: 'Accounts' }).click();
  await take(page, 'accounts', 'Created the account of');
}

const SCENES = {
  accounts: pictureAccounts,
  session: pictureSession,
  objects: pictureObjects,
  workbench: pictureWorkbench,
  class: pictureClass,
  benchmarks: pictureBenchmarks,
};
const named = process.argv.slice(2);

try {
  for (const [name, picture] of Object.entries(SCENES))
    if (!named.length || named.includes(name)) await picture();
} finally {
  await browser.close();
  await server.dispose();
}
