import { join } from 'node:path';
import { chromium, type Page } from '@playwright/test';
import { formatCount } from '@/lib/text';
import { findChromium } from '../scripts/chromium';
import type { ApiClient } from '../server/testing/api-client';
import { filesIn } from '../server/testing/projects';
import { median, milliseconds, succeed, type Figure } from './measure';
import { installedProjects, withServer } from './options';

const TARGET_MS = 200;
const TESTS = 10_000;

// What is typed, and what then shows. No answer has the text that is awaited next.
const FILES = [
  ['paginator', 'paginator.py django/core'],
  ['db/models/query', 'query.py django/db/models'],
  ['urlsresolv', 'resolvers.py django/urls'],
  ['admin options', 'options.py django/contrib/admin'],
  ['csrf.py', 'csrf.py django/middleware'],
  ['runserv', 'runserver.py'],
  ['sqlcompiler', 'compiler.py django/db/models/sql'],
];
const TEXTS = [
  ['class Paginator', 'class Paginator'],
  ['get_or_create', 'get_or_create'],
  ['import', 'The first 1,000 lines'],
  ['nowhere to be found', 'No line matches'],
  ['csrf_token', 'csrf_token'],
  ['def __len__', 'def __len__'],
  ['ImproperlyConfigured(', 'ImproperlyConfigured('],
];
const FILTERS = [1234, 9876, 5555, 4321, 7070].map((case_) => [`${case_}`, `test_case_${case_}`]);

/** From the input event until the answer has been drawn, as the page's own clock has it. */
function timeTyping(page: Page, within: string, typed = '', awaited = ''): Promise<number> {
  return page.evaluate(
    async ([selector, text, answer]) => {
      const part = document.querySelector(selector) as HTMLElement;
      const input = part.querySelector('input');
      input?.focus();
      input?.select();
      const start = performance.now();
      document.execCommand('insertText', false, text);
      while (!part.textContent?.includes(answer)) {
        if (performance.now() - start > 30_000) throw new Error(`${text} did not find ${answer}`);
        await new Promise(requestAnimationFrame);
      }
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now() - start;
    },
    [within, typed, awaited] as const,
  );
}

async function slowestOf(
  measure: string,
  page: Page,
  within: string,
  cases: string[][],
): Promise<Figure> {
  const times = [];
  for (const [typed, awaited] of cases) times.push(await timeTyping(page, within, typed, awaited));
  const detail = `median ${Math.round(median(times))} ms`;
  const value = Math.max(...times);
  return { measure: `${measure}, slowest`, value, unit: ' ms', detail, atMost: TARGET_MS };
}

async function inDjango(host: ApiClient, page: Page): Promise<Figure[]> {
  const files = await filesIn(join(installedProjects(), 'django'));
  const session = await host.program(files, { run: 'python -m django --version' });
  await succeed(session.act('eval'));
  await page.goto(session.links.url);
  await page.locator('.cm-line').first().waitFor();

  const opening = await milliseconds(async () => {
    await page.keyboard.press('Control+p');
    await page.waitForFunction(() => document.querySelector('[role=option]'));
  });
  const among = `Among ${formatCount(Object.keys(files).length)} files`;
  const quickOpen = await slowestOf(`${among}: quick open`, page, '[role=dialog]', FILES);
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  const panel = 'section[aria-label=Search]';
  await page.keyboard.press('Control+Shift+f');
  const first = await timeTyping(page, panel, 'SECRET_KEY', 'lines in');
  const search = await slowestOf('A search', page, panel, TEXTS);
  await succeed(session.act('rewrite', { path: 'setup.py', start: 1, end: 0, code: '# New here' }));
  const afterEdit = await timeTyping(page, panel, '# New here', '1 line in');
  return [
    { measure: 'Ctrl+P, until the list shows', value: opening, unit: ' ms', atMost: TARGET_MS },
    quickOpen,
    { measure: 'The first search, typed as the panel opens', value: first, unit: ' ms' },
    search,
    { measure: 'A search after an edit', value: afterEdit, unit: ' ms', atMost: TARGET_MS },
  ];
}

async function amongTests(host: ApiClient, page: Page): Promise<Figure> {
  const classes = Array.from({ length: TESTS / 100 }, (_, group) => [
    `class Group${group}(unittest.TestCase):`,
    ...Array.from({ length: 100 }, (_, at) => `    def test_case_${group * 100 + at}(self): pass`),
  ]);
  const session = await host.program(
    { 'test_many.py': ['import unittest', ...classes.flat()].join('\n') },
    { run: 'python -m unittest test_many.py' },
  );
  await succeed(session.act('eval'));
  await page.goto(session.links.url);
  await page.getByRole('tab', { name: 'Tests' }).click();
  await page.getByPlaceholder(`Filter ${formatCount(TESTS)} tests`).waitFor();
  const pane = 'div:has(> div > [aria-label="Filter the tests"])';
  return slowestOf(`Filtering ${formatCount(TESTS)} tests`, page, pane, FILTERS);
}

export function measureWorkbench(): Promise<Figure[]> {
  return withServer(async ({ host }) => {
    const browser = await chromium.launch({
      executablePath: findChromium(),
      args: ['--disable-gpu'],
    });
    try {
      const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
      await page.addInitScript("localStorage.setItem('sidestep.name', 'Bench')");
      return [...(await inDjango(host, page)), await amongTests(host, page)];
    } finally {
      await browser.close();
    }
  });
}
