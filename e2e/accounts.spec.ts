import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ProductionServer } from '../server/testing/production-server';
import { startProvider } from '../server/testing/provider';
import { expectAccessible } from './accessibility';
import { test as base, expect, PHONE } from './fixtures';

const person = (name, domain) => ({
  name,
  email: `${name.toLowerCase()}@${domain}`,
  email_verified: true,
});
const PEOPLE = {
  ada: person('Ada', 'staff.test'),
  ben: person('Ben', 'staff.test'),
  sam: person('Sam', 'students.test'),
};

const test = base.extend({
  server: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const provider = await startProvider(PEOPLE);
      const env = { ...provider.env, SIDESTEP_OIDC_DOMAINS: 'staff.test' };
      const server = await new ProductionServer(['--allow-unsandboxed'], env).start();
      provider.register(server.host.url);
      await use(server);
      await server.dispose();
      provider.close();
    },
    { scope: 'worker' },
  ],
});

async function signIn({ page }, login) {
  await page.getByRole('button', { name: /^Sign in with/ }).click();
  await page.getByLabel('Login').fill(login);
  await page.keyboard.press('Enter');
}

test("two teachers and a student sign in, two classes run at once, and neither reaches the other's work", async ({
  server,
  visit,
}) => {
  const { url } = server.host;
  const teach = async (login, title) => {
    const teacher = await visit(url);
    const { page } = teacher;
    await signIn(teacher, login);
    await teacher.button('New class').click();
    await page.getByLabel('Class name').fill(title);
    await page.getByLabel('Students expected').fill('0');
    await page.getByRole('checkbox', { name: /The overcharged parcel/ }).check();
    await page.getByLabel('Students sign in').check();
    await teacher.button('Create class').click();
    await expect(page.getByRole('heading', { name: title })).toBeVisible();
    return Object.assign(teacher, { code: page.url().split('/').at(-1) });
  };
  const [ada, ben] = [await teach('ada', 'Monday lab'), await teach('ben', 'Friday lab')];

  const sam = await visit(url);
  await expect(sam.page.getByRole('heading')).toHaveText('Sign in, or join a class');
  await expectAccessible(sam.page);
  await signIn(sam, 'sam');
  await expect(sam.page.getByRole('main')).toContainText('has not let you have an account');
  await expectAccessible(sam.page);

  const work = {};
  for (const { code } of [ada, ben]) {
    await sam.page.goto(`${url}/c/${code}`);
    // The provider still knows this browser.
    await sam.page.getByRole('button', { name: /^Sign in with/ }).click();
    await sam.page.getByRole('button', { name: /^The overcharged parcel/ }).click();
    await expect(sam.header).toContainText('2/3 tests passing');
    work[code] = sam.page.url();
  }
  await sam.button('Show hint 1 of 3').click();
  const phone = await visit(`${url}/c/${ben.code}`, PHONE);
  await phone.page.getByRole('button', { name: /^Sign in with/ }).waitFor();
  await expectAccessible(phone.page);
  await signIn(phone, 'sam');
  await phone.page.getByRole('button', { name: /^The overcharged parcel/ }).click();
  await expect(phone.page).toHaveURL(work[ben.code]);

  for (const [teacher, other, own, hints] of [
    [ada, ben, 'Monday lab', 0],
    [ben, ada, 'Friday lab', 1],
  ]) {
    const { page } = teacher;
    await teacher.button('Show the dashboard').click();
    await expect(page.getByRole('rowheader')).toHaveText(/Sam\s*sam@students.test/);
    const download = page.waitForEvent('download');
    await teacher.button('Export CSV').click();
    expect(readFileSync(await (await download).path(), 'utf8')).toMatch(
      new RegExp(`Sam,parcel-rates,working,false,${hints},.*,sam@students.test`),
    );
    await page.goto(work[teacher.code]);
    await expect(page.getByText('Sam’s work.')).toBeVisible();
    await page.goto(work[other.code]);
    await expect(page.getByRole('heading')).toHaveText('This session cannot be opened');
    await page.goto(`${url}/teach/${other.code}`);
    await expect(page.getByRole('main')).toContainText('This class is not yours');
    await page.goto(url);
    await expect(page.getByRole('region', { name: 'Classes' }).getByRole('link')).toHaveText([
      new RegExp(own),
    ]);
  }

  await ada.page.goto(`${url}/teach/${ada.code}`);
  await ada.button('Staff').click();
  await ada.page.getByLabel('Who').fill('ben@staff.test');
  await ada.page.getByLabel('Role').selectOption('Assistant');
  await ada.button('Add').click();
  await expect(ada.page.getByRole('list', { name: 'Staff' })).toContainText('Ben');
  await expectAccessible(ada.page);
  await ben.page.goto(work[ada.code]);
  await expect(ben.page.getByText('Sam’s work.')).toBeVisible();
  await ada.button('Remove Ben').click();
  await expect(ben.page.getByText('no longer has a place here')).toBeVisible();

  await ben.page.goto(`${url}/account`);
  await ben.button('Sign out').click();
  await ben.page.getByRole('button', { name: /^Sign in with/ }).click();
  await expect(ben.page.getByLabel('Login')).toBeVisible();
});

test('an invited engineer opens a bug from the command line, shares it, and is removed', async ({
  server,
  visit,
}, testInfo) => {
  const { url } = server.host;
  const host = await visit(server.link);
  await host.page.getByRole('link', { name: 'Accounts' }).click();
  await host.button('Invite someone').click();
  await host.page.getByLabel('Their name').fill('Eli');
  await host.button('Make the link').click();
  const eli = await visit(await host.page.getByLabel('The link', { exact: true }).inputValue());
  await host.page.keyboard.press('Escape');

  await eli.page.getByRole('link', { name: 'Eli' }).click();
  await eli.page.getByLabel('What it is for').fill('Laptop');
  await eli.button('Make a token').click();
  const env = {
    SIDESTEP_TOKEN: await eli.page.getByLabel('The token', { exact: true }).inputValue(),
  };
  await eli.page.keyboard.press('Escape');
  await expectAccessible(eli.page);
  const folder = testInfo.outputPath('invoices');
  mkdirSync(folder);
  writeFileSync(join(folder, 'main.py'), 'print(6 * 7)\n');
  const opened = await server.launch(['open', folder, '--server', url], { env }).ended;
  const [address] = /http\S+\/s\/\w+/.exec(opened.stdout);
  expect((await server.launch(['do', address, 'eval'], { env }).ended).stdout).toContain('42');
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'listdir' } };
  const mcp = await fetch(`${address.replace('/s/', '/api/sessions/')}/mcp`, {
    method: 'POST',
    headers: {
      Authorization: `Bearer ${env.SIDESTEP_TOKEN}`,
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify(call),
  });
  expect(await mcp.text()).toContain('main.py');

  await eli.page.goto(url);
  await eli.button('Rename invoices').click();
  await eli.page.getByRole('dialog').getByLabel('Title').fill('Wrong total');
  await eli.button('Rename').click();
  await eli.page.getByRole('link', { name: /Wrong total/ }).click();
  const fay = await visit((await server.host.account('Fay')).link);
  await fay.button('New class').waitFor();
  await fay.page.goto(await eli.link('Control link'));
  await expect(eli.people).toHaveAccessibleName(/2 people/);
  await fay.page.goto(url);
  await expect(fay.page.getByRole('link', { name: /Wrong total.*shared by Eli/ })).toBeVisible();
  await fay.page.getByRole('region', { name: 'Recent sessions' }).scrollIntoViewIfNeeded();
  await expectAccessible(fay.page);

  await host.page.reload();
  await host.button('Set the share of Eli').click();
  await host.page.getByLabel('Storage, in MB').fill('50');
  await expectAccessible(host.page);
  await host.button('Save').click();
  await expect(host.page.getByRole('listitem').filter({ hasText: 'of 50 MB' })).toContainText(
    'Eli',
  );
  await expectAccessible(host.page);
  await host.button('Remove Eli').click();
  await host.page.getByLabel('Their sessions, classes and puzzles').selectOption('Go to Fay');
  await host.button('Remove').click();
  await expect(eli.page.getByText('You have been signed out')).toBeVisible();
  await expect(host.page.getByRole('region', { name: 'Changes of access' })).toContainText(
    'Removed Eli',
  );
  await fay.page.reload();
  await expect(fay.button('Rename Wrong total')).toBeVisible();
});
