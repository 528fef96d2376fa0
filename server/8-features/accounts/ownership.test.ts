import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  listen,
  repositoryOf,
  serveRepository,
} from '@/server/8-features/git/testing/repositories';
import { PageClient } from '@/server/testing/page-client';
import { folderOf, QUICK } from '@/server/testing/puzzles';
import { serverWith, useServer } from '@/server/testing/test-server';
import { AllowList } from './allow-list';

const server = useServer({ allowUnsandboxed: true });
const titlesOf = async (who, query = '') =>
  (await who.call('GET', `/sessions${query}`)).sessions.map(({ title }) => title);

test('an account lists, searches and pages its own sessions, and its forks and imports are its own', async () => {
  const [ada, ben] = await Promise.all(['Ada', 'Ben'].map((name) => server.host.account(name)));
  await server.host.program('', { title: "The host's" });
  const { path } = await ada.program('', { title: 'First bug' });
  await ada.program('', { title: 'Second bug' });
  await ada.call('POST', `${path}/fork`);
  await ben.call('POST', '/imports', await ada.call('GET', `${path}/export`));
  expect(await titlesOf(ada, '?search=BUG+first')).toEqual(['First bug', 'First bug']);
  expect(await ada.call('GET', '/sessions?offset=1&limit=1')).toMatchObject({
    sessions: [{ title: 'Second bug' }],
    total: 3,
  });
  expect([await titlesOf(ben), await titlesOf(server.host)]).toEqual([
    ['First bug'],
    ["The host's"],
  ]);
  expect(await titlesOf(server.host, `?account=${ben.id}`)).toEqual(['First bug']);
  expect((await ada.request('GET', `/sessions?account=${ben.id}`)).status).toBe(403);
});

test('a link shares a session with an account until its owner takes that back, forks and all', async () => {
  const [ada, ben] = await Promise.all(['Ada', 'Ben'].map((name) => server.host.account(name)));
  const { path, links } = await ada.program('', { title: 'Bug' });
  for (const token of [links.viewToken, links.token, links.viewToken])
    await ben.call('POST', '/account/shared', { token });
  expect(await ben.call('GET', path)).toMatchObject({ role: 'controller' });
  const fork = await ben.call('POST', `${path}/fork`);
  expect((await ben.call('GET', '/sessions')).sessions).toMatchObject([
    { sharedBy: 'Ada' },
    { sharedBy: 'Ada' },
  ]);
  await ben.call('POST', `${path}/messages`, { text: `Mine is ${ben.token}` });
  expect((await ada.call('GET', `${path}/events`)).events.at(-1).text).toBe('Mine is [secret]');

  const page = new PageClient(server.url, links.id, ben.token);
  await page.connect();
  await ada.call('DELETE', `${path}/people/${ben.id}`);
  await expect.poll(() => page.last('closed')).toBeDefined();
  expect(await titlesOf(ben)).toEqual([]);
  expect((await ben.as(fork.token).request('GET', `/sessions/${fork.id}`)).status).toBe(401);
});

test("an account's puzzle is its own, even beside another's of the same name", async () => {
  const address = await listen(
    serveRepository(
      repositoryOf({ Add: { ...QUICK, 'puzzle.json': JSON.stringify(QUICK['puzzle.json']) } }),
    ),
  );
  const { host } = await serverWith(
    { SIDESTEP_ALLOWED_GIT_URLS: `http://${address}/team` },
    { allowUnsandboxed: true },
  );
  const [ada, ben] = await Promise.all(['Ada', 'Ben'].map((name) => host.account(name)));
  const add = async (who) =>
    (await who.call('POST', '/puzzles', { source: `http://${address}/team/project.git` }))
      .puzzles[0].id;
  const [own, bens, hosts] = [await add(ada), await add(ben), await add(host)];
  expect(new Set([own, bens, hosts, await add(ada)]).size).toBe(3);
  const { puzzles } = await ada.call('GET', '/puzzles');
  expect(puzzles.filter(({ isAdded }) => isAdded)).toMatchObject([{ id: own }]);

  const exported = await (await ada.createSession({ puzzle: own })).export('sidestep');
  for (const [method, path, body] of [
    ['GET', `/puzzles/${own}`],
    ['PATCH', `/puzzles/${own}`, { title: 'Mine' }],
    ['DELETE', `/puzzles/${own}`],
    ['POST', '/sessions', { puzzle: hosts }],
    ['POST', '/classes', { title: 'Lab', puzzles: [own] }],
    ['POST', '/imports', exported],
  ])
    await expect(ben.call(method, path, body), path).rejects.toThrow(
      /no puzzle|another person's puzzle/,
    );
  expect((await ben.request('GET', `/puzzles/${puzzles[0].id}`)).status).toBe(403);
  await ada.call('POST', '/imports', exported);
});

describe('an account is not the host', () => {
  test('it names no path, and makes the server call no address that is not on the list', async () => {
    const called = [];
    const elsewhere = await listen((request, response) => {
      called.push(request.url);
      response.end();
    });
    const allowed = await listen((request, response) =>
      response.writeHead(302, { Location: `http://${elsewhere}${request.url}` }).end(),
    );
    const { host } = await serverWith({ SIDESTEP_ALLOWED_GIT_URLS: `http://${allowed}/team` });
    const ada = await host.account('Ada');
    const folder = repositoryOf({ Add: { 'main.py': '' } });
    const data = join(folderOf({ 'rows.jsonl': '{}' }), 'rows.jsonl');
    const { path } = await ada.program('');
    const providers = { compatible: { url: `http://${elsewhere}/v1` } };
    for (const [method, route, body] of [
      ...[folder, `file://${folder}`, `http://${elsewhere}/team/a.git`].flatMap((url) => [
        ['POST', '/sessions', { git: { url } }],
        ['POST', '/puzzles', { source: url }],
      ]),
      ['POST', '/sessions', { benchmark: { dataset: data, id: 'a' } }],
      ['GET', `/benchmarks/instances?dataset=${data}`],
      ['GET', '/benchmarks/instance?dataset=host/private&id=a'],
      ['POST', '/sessions', { files: { 'main.py': '' }, install: true }],
      ['POST', `${path}/packages`, { add: 'anything' }],
      ['PATCH', '/settings', { providers }],
      ['POST', '/settings/test', { providers, model: 'compatible:any' }],
    ])
      expect(
        (await ada.request(method, route, body)).status,
        `${route} ${JSON.stringify(body)}`,
      ).toBe(403);
    await expect(
      ada.createSession({ git: { url: `http://${allowed}/team/a.git` } }),
    ).rejects.toThrow('could not be cloned');
    expect(called).toEqual([]);
  });

  test("its puzzle's image must be on the list, and its requirements need leave to install", async () => {
    for (const [fields, cause] of [
      [{ image: 'some/image' }, 'SIDESTEP_ALLOWED_IMAGES'],
      [{ requirements: ['anything'] }, 'install packages'],
    ]) {
      const manifest = JSON.stringify({ ...QUICK['puzzle.json'], ...fields });
      const address = await listen(
        serveRepository(repositoryOf({ Add: { ...QUICK, 'puzzle.json': manifest } })),
      );
      const { host } = await serverWith({ SIDESTEP_ALLOWED_GIT_URLS: `http://${address}` });
      const source = `http://${address}/team/project.git`;
      await expect(
        (await host.account('Ada')).call('POST', '/puzzles', { source }),
      ).rejects.toThrow(cause);
    }
  });

  test.each([
    ['git', 'https://git.test/team/app.git', true],
    ['git', 'https://ada:secret@GIT.test:443/team/app', true],
    ['git', 'https://git.test/teammate/app', false],
    ['git', 'https://git.test/team/../other', false],
    ['git', 'https://git.test/team/..%2fother', false],
    ['git', 'https://git.test@evil.test/team/app', false],
    ['git', 'https://git.test\\@evil.test/team/app', false],
    ['git', 'https://git.test.evil.test/team/app', false],
    ['git', 'http://git.test/team/app', false],
    ['git', 'git@git.test:team/app', false],
    ['image', 'swebench/sweb.eval.x86_64.a:latest', true],
    ['image', 'python:3.12', true],
    ['image', 'python:5000/evil', false],
    ['image', 'python.evil.test/image', false],
  ])('the list takes the %s %s: %s', (kind, wanted, isAllowed) => {
    const variables = {
      SIDESTEP_ALLOWED_GIT_URLS: 'https://git.test/team/',
      SIDESTEP_ALLOWED_IMAGES: 'swebench/*, python',
    };
    expect(new AllowList((name) => variables[name]).allows(kind, wanted)).toBe(isAllowed);
  });

  test('its model key is in no file in the clear, nor in any answer', async () => {
    const key = 'a-key-that-is-adas-alone';
    const [ada, ben] = await Promise.all(['Ada', 'Ben'].map((name) => server.host.account(name)));
    await ada.call('PATCH', '/settings', { providers: { openai: { key } } });
    const hasKey = async (who) => (await who.call('GET', '/settings')).providers.openai.hasKey;
    expect(await Promise.all([ada, ben, server.host].map(hasKey))).toEqual([true, false, false]);
    const stored = readdirSync(server.dataDir)
      .filter((name) => /\.(json|db|db-wal)$/.test(name))
      .map((name) => readFileSync(join(server.dataDir, name), 'latin1'));
    const answers = [await server.host.call('GET', '/accounts'), await ada.call('GET', '/account')];
    expect(stored.join() + JSON.stringify(answers)).not.toMatch(new RegExp(`${key}|${ada.token}`));
  });
});
