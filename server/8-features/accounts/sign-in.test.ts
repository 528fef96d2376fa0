import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '@/server/9-transport/settings';
import { startProvider } from '@/server/testing/provider';
import { serverWith } from '@/server/testing/test-server';

const PEOPLE = {
  ada: { name: 'Ada', email: 'ada@School.test', email_verified: true },
  namesake: { name: 'Ada', email: 'other@school.test', email_verified: true },
  unverified: { name: 'Eve', email: 'eve@school.test', email_verified: false },
  lookalike: { name: 'Eve', email: 'eve@school.test.evil.test', email_verified: true },
  guest: { name: 'Gus', email: 'gus@else.test', email_verified: true, groups: ['Visiting staff'] },
};

async function withProvider(env = {}) {
  const provider = await startProvider(PEOPLE);
  onTestFinished(provider.close);
  const allowList = {
    SIDESTEP_OIDC_DOMAINS: 'school.test',
    SIDESTEP_OIDC_GROUPS: 'Visiting staff',
  };
  const { host, url } = await serverWith(
    { ...provider.env, ...allowList, ...env },
    { allowUnsandboxed: true },
  );
  provider.register(url);
  const begin = async (login, body = {}) => {
    const { url: address, ticket } = await host.as().call('POST', '/sign-in/start', body);
    return { ticket, answer: await provider.answerFor(login, address) };
  };
  const finish = (body) => host.as().call('POST', '/sign-in/finish', body);
  const signIn = async (login) => host.as((await finish(await begin(login))).membership.token);
  return { host, provider, begin, finish, signIn };
}

const later = (ms) => vi.spyOn(Date, 'now').mockReturnValue(Date.now() + ms);
const DAY_MS = 86_400_000;

describe('single sign-on', () => {
  test('lets in a verified domain or a group, to the same account each time, for 30 days', async () => {
    const { host, signIn } = await withProvider();
    const first = await signIn('ada');
    await first.program('', { title: 'Mine' });
    expect(await (await signIn('ada')).call('GET', '/sessions')).toMatchObject({ total: 1 });
    for (const login of ['namesake', 'guest'])
      expect(await (await signIn(login)).call('GET', '/sessions')).toMatchObject({ total: 0 });
    for (const login of ['unverified', 'lookalike'])
      await expect(signIn(login)).rejects.toThrow(/403: .*has not let you have an account/);
    expect((await host.call('GET', '/accounts')).accounts).toHaveLength(3);
    later(31 * DAY_MS);
    expect((await first.request('GET', '/sessions')).status).toBe(401);
  });

  test('that fails, expires, is replayed or is forged gets a message and no account', async () => {
    const { host, begin, finish } = await withProvider();
    const refused = (body, cause) =>
      expect(finish(body)).rejects.toThrow(new RegExp(`^401: .*${cause}`));
    await refused(await begin('nobody'), 'cancelled');

    const [mine, theirs] = [await begin('ada'), await begin('guest')];
    await refused({ ...mine, answer: theirs.answer }, 'not started in this tab');
    await refused({ ...mine, ticket: `AAAA${mine.ticket.slice(4)}` }, 'not started in this tab');
    await refused({ ...mine, ticket: '' }, 'not started in this tab');
    // Another's code under one's own state fails the provider's check of PKCE.
    const [code] = /code=[^&]*/.exec(theirs.answer);
    await refused({ ...mine, answer: mine.answer.replace(/code=[^&]*/, code) }, 'not valid');
    const mixedUp = await begin('ada');
    await refused(
      { ...mixedUp, answer: mixedUp.answer.replace(/iss=[^&]*/, 'iss=x') },
      'not valid',
    );

    const slow = await begin('ada');
    const clock = later(11 * 60_000);
    await refused(slow, 'over ten minutes');
    clock.mockRestore();
    expect((await host.call('GET', '/accounts')).accounts).toEqual([]);

    const good = await begin('ada');
    await finish(good);
    await refused(good, 'used already');
  });

  test("refuses a token that the provider's keys did not sign", async () => {
    const { provider, signIn } = await withProvider();
    provider.hasWrongKey = true;
    await expect(signIn('ada')).rejects.toThrow(/^401: .*not valid/);
  });

  test('names the setting when the secret is wrong or the provider is down', async () => {
    const wrong = await withProvider({ SIDESTEP_OIDC_CLIENT_SECRET: 'other' });
    await expect(wrong.signIn('ada')).rejects.toThrow('SIDESTEP_OIDC_CLIENT_SECRET');
    const down = await withProvider();
    down.provider.close();
    await expect(down.signIn('ada')).rejects.toThrow('SIDESTEP_OIDC_ISSUER');
  });

  test('keeps someone out whom the host has removed, until the host relents', async () => {
    const { host, signIn } = await withProvider();
    const { account } = await (await signIn('ada')).call('GET', '/account');
    await host.call('DELETE', `/accounts/${account.id}`);
    await expect(signIn('ada')).rejects.toThrow('has been removed');
    await host.call('DELETE', `/accounts/${account.id}`);
    expect((await (await signIn('ada')).call('GET', '/account')).account.id).not.toBe(account.id);
  });

  test('makes a student the same one on any computer, with no account, and is in the CSV', async () => {
    const { host, begin, finish } = await withProvider();
    const puzzles = [(await host.call('GET', '/puzzles')).puzzles[0].id];
    const settings = { title: 'Lab', puzzles, size: 0, needsSignIn: true };
    const { code } = await host.call('POST', '/classes', settings);
    await expect(host.call('POST', `/join/${code}`, { name: 'Ada' })).rejects.toThrow('sign in');
    const join = async (login) => (await finish(await begin(login, { classCode: code }))).token;
    const token = await join('ada');
    expect(await join('namesake')).not.toBe(token);
    await join('unverified');
    await host.call('PATCH', `/classes/${code}`, { isClosed: true });
    expect(await join('ada')).toBe(token);
    await expect(join('guest')).rejects.toThrow('closed');
    const csv = await host.call('GET', `/classes/${code}/csv`);
    expect(
      csv
        .trim()
        .split('\n')
        .map((row) => row.split(',').at(-1)),
    ).toEqual(['verifiedAs', 'ada@School.test', 'other@school.test', 'unverified']);
    expect((await host.call('GET', '/accounts')).accounts).toEqual([]);
  });

  test.each([
    [{ SIDESTEP_OIDC_ISSUER: 'https://login.test' }, 'needs both'],
    [
      { SIDESTEP_OIDC_ISSUER: 'http://login.test', SIDESTEP_OIDC_CLIENT_ID: 'a' },
      'must be like https',
    ],
    [{ SIDESTEP_ALLOWED_GIT_URLS: 'github.com' }, 'must list addresses'],
  ])('the settings %j are refused', (env, cause) => {
    expect(() => readSettings({}, env)).toThrow(cause);
  });
});

test('an invitation signs one browser in, within a week, and is no token itself', async () => {
  const { host } = await serverWith({});
  const [first, second] = await Promise.all(['Ada', 'Ben'].map((name) => host.account(name)));
  const secretOf = ({ link }) => link.split('#invitation=')[1];
  const accept = (account) =>
    host.as().call('POST', '/sign-in/invitation', { token: secretOf(account) });
  expect((await host.as(secretOf(first)).request('GET', '/sessions')).status).toBe(401);
  await expect(
    host.as().call('POST', '/sign-in/invitation', { token: first.token }),
  ).rejects.toThrow('401');
  const browser = host.as((await accept(first)).token);
  await expect(accept(first)).rejects.toThrow('has been used');
  await first.call('POST', '/account/sign-out?everywhere');
  expect((await browser.request('GET', '/sessions')).status).toBe(401);
  later(8 * DAY_MS);
  await expect(accept(second)).rejects.toThrow('over a week old');
});

test('guessing from one address is limited, and the class at that address goes on', async () => {
  const { host } = await serverWith(
    { SIDESTEP_FAILURES_PER_MINUTE: '4' },
    { allowUnsandboxed: true },
  );
  const puzzles = [(await host.call('GET', '/puzzles')).puzzles[0].id];
  const create = async () =>
    (await host.call('POST', '/classes', { title: 'Lab', puzzles, size: 0 })).code;
  const [ours, elsewhere] = [await create(), await create()];
  await host.call('GET', `/classes/${ours}`);
  const statuses = [];
  for (const path of [
    '/server',
    '/join/XXXXXXX',
    '/student',
    '/server',
    '/server',
    '/join/XXXXXXX',
  ])
    statuses.push((await host.as('guess').request('GET', path)).status);
  expect(statuses).toEqual([401, 404, 401, 401, 429, 429]);
  expect((await host.as().request('GET', `/join/${elsewhere}`)).status).toBe(429);
  const { token } = await host.as().call('POST', `/join/${ours}`, { name: 'Sam' });
  expect(await host.as(token).call('GET', '/student')).toMatchObject({ name: 'Sam' });
});
