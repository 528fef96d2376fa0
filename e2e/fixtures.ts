import { join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { ProductionServer } from '../server/testing/production-server';
import { PROJECTS } from '../server/testing/projects';
import { startScriptedModel } from '../server/testing/scripted-model';
import { SessionPage } from './session-page';

export { expect };

/** For tests that CI has no time to repeat. Those of the session's screen and of a class always do. */
export const THEMES = process.env.SIDESTEP_TEST_SLOW ? ['light', 'dark'] : ['light'];

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

export const test = base.extend({
  model: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const model = await startScriptedModel();
      await use(model);
      model.close();
    },
    { scope: 'worker' },
  ],
  server: [
    async ({ model }, use) => {
      const env = {
        OPENAI_API_KEY: 'test-key',
        OPENAI_BASE_URL: model.url,
        SIDESTEP_ALLOWED_HOSTS: 'classroom.test',
      };
      const server = await new ProductionServer(
        ['--model', 'openai:scripted', '--allow-unsandboxed'],
        env,
      ).start();
      await use(server);
      await server.dispose();
    },
    { scope: 'worker', timeout: 300_000 },
  ],
  /** Opens a link in a browser of its own. An error in any page fails the test. */
  visit: async ({ browser, viewport, model }, use) => {
    Object.assign(model, { requests: [], script: [], otherwise: undefined });
    const [contexts, errors] = [[], []];
    await use(async (url, { name, ...options } = {}) => {
      const context = await browser.newContext({ viewport, ...options });
      contexts.push(context);
      const page = await context.newPage();
      page.on('pageerror', (error) => errors.push(error.stack));
      await page.goto(url);
      if (name) {
        await page.getByLabel('Your name').fill(name);
        await page.getByRole('button', { name: 'Join' }).click();
      }
      return new SessionPage(page);
    });
    for (const context of contexts) await context.close();
    expect(errors).toEqual([]);
  },
});

/** For tests that are skipped without `PROJECTS`: a Python that has real packages. */
export const testWithPackages = test.extend({
  server: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const flags = ['--sandbox', 'process', '--python', join(PROJECTS, 'python')];
      const server = await new ProductionServer(flags).start();
      await use(server);
      await server.dispose();
    },
    { scope: 'worker' },
  ],
});
