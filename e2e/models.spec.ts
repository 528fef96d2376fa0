import { deferred } from '@/server/1-core/async';
import { ProductionServer } from '../server/testing/production-server';
import { expect, test } from './fixtures';

test('two Models tabs lose nothing, a price is whole, and a test result holds only for what was tested', async ({
  model,
  visit,
}) => {
  const server = await new ProductionServer().start();
  try {
    const providers = { compatible: { url: model.url } };
    await server.host.call('PATCH', '/settings', { providers });
    const saved = () => server.host.call('GET', '/settings');
    const openTab = async () => {
      const { page } = await visit(server.link);
      await page.getByRole('link', { name: 'Models' }).click();
      const button = (name) => page.getByRole('button', { name, exact: true });
      const add = async (name) => {
        await button('Add a model').click();
        await page.getByLabel('Provider', { exact: true }).last().selectOption('compatible');
        await page.getByLabel('Model name').last().fill(name);
      };
      await button('Save').waitFor();
      return { page, button, add, problem: page.getByRole('main').getByRole('alert') };
    };
    const [older, newer] = [await openTab(), await openTab()];
    await older.add('second');
    await older.page.getByLabel('Steps').fill('8');

    await newer.add('first');
    await newer.page.getByLabel('$ a million in').fill('3');
    await newer.button('Save').click();
    await expect(newer.problem).toContainText('compatible:first has no price for tokens out');
    await newer.page.getByLabel('$ a million out').fill('15');
    await newer.page.getByLabel('Guests may spend these keys').uncheck();
    await newer.page.getByLabel('Steps').fill('7');
    await newer.button('Save').click();
    await expect.poll(async () => (await saved()).steps).toBe(7);

    await older.button('Save').dblclick({ delay: 50 });
    await expect(older.problem).toContainText('another tab has also changed the budget of steps');
    expect((await saved()).steps).toBe(7);
    await older.button('Save anyway').click();
    await expect(older.page.getByLabel('Model name')).toHaveCount(2);
    expect(await saved()).toMatchObject({
      models: [
        { id: 'compatible:first', price: { input: 3, output: 15 } },
        { id: 'compatible:second' },
      ],
      defaultModel: 'compatible:first',
      guestsMaySpend: false,
      steps: 8,
    });

    const { page } = newer;
    const comeBack = () => page.evaluate(() => window.dispatchEvent(new Event('focus')));
    await comeBack();
    await expect(page.getByLabel('Steps')).toHaveValue('8');
    const row = page.getByRole('group').first();
    const tester = row.getByRole('button', { name: 'Test connection' });
    model.otherwise = () => ({ tool: 'ping' });
    for (const outdate of [
      () => row.getByLabel('Model name').fill('renamed'),
      () => page.getByLabel('OpenAI-compatible key').fill('another-key'),
      () => page.getByLabel('OpenAI-compatible address').fill(`${model.url}/`),
      async () => {
        await server.host.call('PATCH', '/settings', { providers: { compatible: { key: 'new' } } });
        await comeBack();
      },
      () => row.getByLabel('Text commands only').check(),
    ]) {
      await tester.click();
      await expect(row.getByRole('status')).toContainText('It answered');
      await outdate();
      await expect(row.getByRole('status')).toBeEmpty();
    }

    const slow = deferred();
    model.script = [() => ({ tool: 'ping', hold: slow.promise })];
    const answered = page.waitForResponse('**/api/settings/test');
    await tester.click();
    await row.getByLabel('Model name').fill('renamed-meanwhile');
    slow.resolve();
    await (await answered).finished();
    await expect(tester).toBeEnabled();
    await expect(row.getByRole('status')).toBeEmpty();
  } finally {
    await server.dispose();
  }
});
