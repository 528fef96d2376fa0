import { readFileSync } from 'node:fs';
import { py } from '../server/testing/environment';
import { notebookOf } from '../server/testing/notebook';
import { PROJECTS } from '../server/testing/projects';
import { expectAccessible } from './accessibility';
import { expect, PHONE, testWithPackages as test } from './fixtures';

test.skip(!PROJECTS, 'SIDESTEP_TEST_PROJECTS names no folder of real projects.');

const NOTEBOOK = notebookOf(
  { markdown: '# Rainfall\nA year of **daily** readings.' },
  '%matplotlib inline\nimport numpy, pandas\nimport matplotlib.pyplot as plt',
  py`
    rain = pandas.DataFrame(numpy.arange(365 * 60).reshape(365, 60) % 17).add_prefix("site")
    rain.loc[1:2, "site1"] = -9
    lowest = rain.min().min()
  `,
  'plt.plot(rain["site1"][:30])\nplt.title("Site 1");',
  'assert lowest == 0',
);

test('a notebook is uploaded, stopped in, shows a table and a figure, and exports with its fix', async ({
  server,
  visit,
}) => {
  const host = await visit(server.link);
  const { page } = host;
  const file = { name: 'rain.ipynb', mimeType: 'application/json', buffer: Buffer.from(NOTEBOOK) };
  await page.getByLabel('Files or a zip').setInputFiles(file);
  await host.button('Start debugging').click();
  await expect(host.code.getByRole('heading', { name: 'Rainfall' })).toBeVisible();
  await expect(page.getByRole('tabpanel', { name: 'Tests' })).toContainText('AssertionError');

  await host.lineNumber(10).click();
  await expect(host.breakpoints).toHaveCount(1);
  await host.button('Debug').click();
  await expect(host.currentLine).toContainText('rain.loc[1:2');
  await expect(host.terminal()).toContainText('skipped this line');
  await expectAccessible(page);
  await host.button('Open rain as a table').press('Enter');
  const table = page.getByRole('table', { name: 'rain' });
  await expect(table).toHaveAttribute('aria-colcount', '61');
  await page.keyboard.press('F10');
  await expect(table.locator('[data-changed]')).toHaveText(['-9 (was 10)', '-9 (was 2)']);
  await expectAccessible(page);

  const vic = await visit(await host.link('View link'), { name: 'Vic', ...PHONE });
  await vic.button('Open rain as a table').click();
  await expect(vic.page.getByRole('table').locator('[data-changed]')).toHaveCount(2);
  await expectAccessible(vic.page);

  await table.press('End');
  await expect(table.getByRole('rowheader', { name: '364' })).toBeVisible();
  await table.hover();
  await page.mouse.wheel(10_000, 0);
  await expect(table.getByRole('columnheader', { name: /site59/ })).toBeVisible();

  await host.button('Continue').click();
  for (const person of [host, vic]) {
    await person.tab('Output').click();
    const latest = person.page.getByRole('region', { name: /^Output of step/ }).first();
    await expect(latest).toContainText('under pdb');
    await expect(latest.getByRole('img', { name: 'Figure 1: Site 1' })).toBeVisible();
    await expectAccessible(person.page);
  }

  await host.choose(':10', 'Go to line 10');
  for (const key of ['End', 'Backspace', 'Backspace', '9']) await page.keyboard.press(key);
  await host.button('Run tests').click();
  await expect(page.getByRole('tabpanel', { name: 'Tests' })).not.toContainText('AssertionError');
  const download = await host.export('Notebook');
  expect(readFileSync(await download.path(), 'utf8')).toBe(NOTEBOOK.replace('= -9', '= 9'));
});

test('a request to a Flask app stops at a breakpoint, shows its answer, and is traced alone', async ({
  server,
  visit,
}) => {
  const session = await server.host.program(py`
    from flask import Flask, request
    app = Flask(__name__)
    basket = []

    @app.get("/")
    def home():
        return "<h1>Shop</h1><script>document.write('ran')</script>"

    @app.post("/basket")
    def add():
        basket.append(request.json["price"])
        return {"total": sum(basket)}

    app.run(port=18733)
  `);
  const ada = await visit(session.links.url, { name: 'Ada' });
  const { page } = ada;
  await ada.tab('Request').click();
  await page.getByLabel('Path').press('Enter');
  await expect(page.frameLocator('iframe').locator('body')).toHaveText('Shop');
  await expectAccessible(page);

  await page.getByLabel('Method').selectOption('POST');
  await page.getByLabel('Path').fill('/basket');
  await page.getByRole('textbox', { name: 'Body' }).fill('{"price": 4}');
  await ada.button('Send').click();
  const answer = page.getByRole('region', { name: 'Answer' });
  await expect(answer).toContainText('"total": 4');
  await session.act('breakpoint', { path: 'main.py', line: 12 });
  await ada.button('Send').click();
  await expect(ada.currentLine).toContainText('return {"total"');
  await expect(page.getByText('waits while the program is paused')).toBeVisible();
  await expectAccessible(page);
  await ada.button('Continue').click();
  await expect(answer).toContainText('"total": 8');

  await ada.button('Trace this request').click();
  const trace = page.getByRole('tabpanel', { name: 'Trace' });
  await expect(trace).toContainText("{'total': 8}");
  await expect(trace).not.toContainText('home#1');
  await expectAccessible(page);

  const vic = await visit(session.links.viewUrl, { name: 'Vic', ...PHONE });
  await vic.tab('Request').click();
  await expect(vic.page.getByRole('list', { name: 'Requests' }).getByRole('button')).toHaveCount(3);
  await expect(vic.page.getByLabel('Path')).toHaveCount(0);
  await expectAccessible(vic.page);
});
