import { writeFileSync } from 'node:fs';
import { deferred } from '@/server/1-core/async';
import { taskNamed, TASKS } from '../server/testing/benchmark-tasks';
import { parquetOf, startDatasetHub } from '../server/testing/dataset-hub';
import { BACKENDS } from '../server/testing/environment';
import { startImageRegistry } from '../server/testing/image-registry';
import { ProductionServer } from '../server/testing/production-server';
import { expectAccessible } from './accessibility';
import { test as base, expect } from './fixtures';

const test = base.extend({
  hub: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const hub = await startDatasetHub();
      await use(hub);
      hub.close();
    },
    { scope: 'worker' },
  ],
  server: [
    async ({ hub }, use) => {
      const server = await new ProductionServer([], { HF_ENDPOINT: hub.url }).start();
      await use(server);
      await server.dispose();
    },
    { scope: 'worker', timeout: 300_000 },
  ],
});

const rowOf = (number, problem_statement = `Till ${number} is slow\nIt takes a minute.`) => ({
  instance_id: `acme__kiosk-${number}`,
  repo: 'acme/kiosk',
  base_commit: 'a'.repeat(40),
  version: '1.0',
  problem_statement,
  patch: '',
  test_patch: '',
  FAIL_TO_PASS: '["tests/test_till.py::test_speed"]',
  PASS_TO_PASS: '[]',
  eval_script: ": '>>>>> Start Test Output'\npytest -rA\n: '>>>>> End Test Output'\n",
  log_parser: 'parse_log_pytest',
});

async function listTasks(server, visit, dataset) {
  const host = await visit(server.link);
  await host.page.getByRole('link', { name: 'Open a benchmark task' }).click();
  await host.page.getByLabel('Data set', { exact: true }).fill(dataset);
  await host.page.keyboard.press('Enter');
  return host;
}

test('thousands of tasks are searched and read by keyboard, an issue stays text, and a reload keeps the place', async ({
  server,
  hub,
  visit,
}) => {
  const foreign = [
    'A receipt loses its umlauts',
    '## Steps\nCall __init__, as [the manual](https://example.com/manual) says.',
    `![a receipt](${hub.url}/seen.png) <img src="${hub.url}/seen.png" onerror="throw 1">`,
    '<script>throw 2</script>',
  ].join('\n\n');
  const rows = Array.from({ length: 3000 }, (_, at) =>
    rowOf(at, at === 1700 ? foreign : undefined),
  );
  hub.add('acme/tasks', { test: [parquetOf(rows)] });

  const { page } = await listTasks(server, visit, 'acme/tasx');
  const field = page.getByLabel('Data set', { exact: true });
  await expect(page.getByRole('main').getByRole('alert')).toContainText('acme/tasx');
  await expect(field).toHaveValue('acme/tasx');
  await expect(page.getByRole('list', { name: 'Data sets' })).toContainText('SWE-bench_Verified');
  await expectAccessible(page);
  await field.fill('acme/tasks');
  await page.keyboard.press('Enter');

  const selected = page.getByRole('option', { selected: true });
  const issue = page.getByRole('region', { name: 'Issue' });
  await expect(page.getByText('3,000 tasks')).toBeVisible();
  await expect(issue).toContainText('Till 0 is slow');
  expect(await page.getByRole('option').count()).toBeLessThan(50);
  await page.keyboard.press('Tab');
  await expect(async () => {
    await page.keyboard.press('End');
    await expect(selected).toContainText('kiosk-2999', { timeout: 1000 });
  }).toPass();

  await page.keyboard.press('Shift+Tab');
  await page.keyboard.type('umlauts');
  await expect(page.getByText('1 of 3,000 tasks')).toBeVisible();
  await page.keyboard.press('ArrowDown');
  await expect(issue.getByRole('heading')).toHaveText('Steps');
  await expect(issue).toContainText('Call __init__, as the manual (https://example.com/manual)');
  await expect(issue).toContainText('<script>throw 2</script>');
  await expect(issue.locator('img, a, script')).toHaveCount(0);
  await page.getByLabel('Shown tests').check();
  await expectAccessible(page);

  await page.waitForURL(/tests=shown/);
  await page.reload();
  await expect(page.getByLabel('Search the tasks')).toHaveValue('umlauts');
  await expect(selected).toContainText('kiosk-1700');
  await expect(page.getByLabel('Shown tests')).toBeChecked();
  expect(hub.requests.join()).not.toContain('seen.png');
});

test('a pull gives its size first, and is cancelled', async ({ server, visit }, testInfo) => {
  test.skip(BACKENDS[0] !== 'docker', 'It needs Docker.');
  const registry = await startImageRegistry();
  const held = deferred();
  registry.hold = held.promise;
  try {
    const files = { 'large.bin': Buffer.alloc(3 * 1024 ** 2) };
    const { image } = await registry.add('acme/kiosk:1', { files });
    const dataset = testInfo.outputPath('tasks.jsonl');
    writeFileSync(dataset, JSON.stringify({ ...rowOf(1), image }));
    const host = await listTasks(server, visit, dataset);
    await host.button('Open this task').click();
    await expect(host.page.getByRole('group', { name: 'Progress' })).toContainText('3 MB');
    await host.button('Cancel').click();
    await expect(host.page.getByRole('main').getByRole('alert')).toContainText('Cancelled');
    await expect(host.page.getByRole('option', { selected: true })).toContainText('kiosk-1');
  } finally {
    registry.close();
    held.resolve();
  }
});

test('with hidden tests, a script that passes solves nothing until the check agrees', async ({
  server,
  visit,
}) => {
  test.skip(!TASKS, 'SIDESTEP_TEST_TASKS names no folder of benchmark tasks.');
  const slow = { timeout: 120_000 };
  const { benchmark, row, fix } = taskNamed('pytest');
  const host = await listTasks(server, visit, benchmark.dataset);
  const { page, header } = host;
  await page.getByRole('option', { name: benchmark.id }).click();
  await page.getByRole('heading', { name: benchmark.id }).waitFor();
  await host.button('Open this task').click();
  await page.waitForURL(/\/s\//, slow);
  const id = new URL(page.url()).pathname.split('/').at(-1);
  const act = (tool, args) => server.host.call('POST', `/sessions/${id}/actions`, { tool, args });
  const verdict = page.getByRole('region', { name: 'Verdict' });
  await expect(page.getByRole('region', { name: 'Issue' })).toContainText(
    row.problem_statement.split(/[\n`]/)[0],
  );

  await host.button('Write repro.py').click();
  await host.code.getByText('what the issue describes').click();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.type('print("fine")');
  await host.button('Run').click();
  await expect(
    page.getByRole('tabpanel', { name: 'Tests' }).getByText('fine', { exact: true }),
  ).toBeAttached();
  await expect(header).toContainText('Ran without error · not checked');
  await expect(page.getByText(/solved/i)).toHaveCount(0);
  await expectAccessible(page);
  await host.button('Check the fix').click();
  await expect(verdict).toContainText('Not solved, by SWE-bench’s check', slow);

  await act('rewrite', fix);
  await expect(host.feed).toContainText(`edited ${fix.path}`);
  await host.tab('Tests').click();
  await expect(page.getByText('The files have changed since the check failed')).toBeVisible();
  await host.button('Check the fix').click();
  await expect(verdict).toContainText(/^\s*Solved, by/, slow);
  await expect(header).toContainText('Solved');
});
