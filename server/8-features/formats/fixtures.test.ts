import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { packagePath, VERSION } from '@/server/1-core/package';
import { temporaryFolder } from '@/server/testing/environment';
import { PageClient } from '@/server/testing/page-client';
import { HAS_POSTGRES, query, useDatabase } from '@/server/testing/postgres';
import { installVariables, PROJECTS } from '@/server/testing/projects';
import { serverWith } from '@/server/testing/test-server';

test('this version has a fixture', () => {
  expect(existsSync(packagePath('fixtures', VERSION)), 'run "npm run fixture"').toBe(true);
});

describe.each(readdirSync(packagePath('fixtures')))('what version %s stored', (version) => {
  const read = (name) => readFileSync(packagePath('fixtures', version, name));
  const expected = JSON.parse(read('expected.json'));

  async function hostOfCopy(env = {}) {
    const dataDir = temporaryFolder();
    cpSync(packagePath('fixtures', version, 'data'), dataDir, { recursive: true });
    return (await serverWith(env, { dataDir })).host;
  }

  async function expectWhole(session) {
    await (await PageClient.join(session)).sees('[1, 2, 3]');
    const frame = await session.get(`/recordings/${expected.recording}/frame?frame=total%231`);
    expect(JSON.stringify(frame)).toContain('[1, 2, 3]');
    expect((await session.act('eval')).data).toMatchObject({ output: '6\n', solved: true });
    expect((await session.pdb('continue')).data).toMatchObject({ state: 'paused', line: 2 });
    // Earlier versions had no modes, and their exports no comparisons.
    if (!expected.comparison) return;
    expect(String(await session.export('patch'))).toContain('new file mode 100755');
    const { contenders } = await session.get(`/comparisons/${expected.comparison}`);
    expect(contenders.map(({ result }) => result.state)).toEqual(['solved', 'solved']);
  }

  const hasDump = existsSync(packagePath('fixtures', version, 'postgres.sql'));
  test.runIf(hasDump && HAS_POSTGRES)('opens as a dump of PostgreSQL', async () => {
    const url = await useDatabase();
    await query(url, String(read('postgres.sql')));
    const { host } = await serverWith({
      SIDESTEP_DATABASE_URL: url,
      SIDESTEP_HOST_KEY: String(read('data/host-key')),
    });
    for (const { token, path, answer } of expected.readings)
      expect(await host.as(token).call('GET', path), path).toMatchObject(answer);
    await expectWhole(host.at(expected.links));
    expect(await host.call('GET', '/settings')).toMatchObject({ steps: 40 });
    await host.createSession({ puzzle: expected.puzzle });
  });

  test('opens as a data folder, with its links, class, puzzle and settings', async () => {
    const host = await hostOfCopy();
    for (const { token, path, answer } of expected.readings)
      expect(await host.as(token).call('GET', path), path).toMatchObject(answer);
    await expectWhole(host.at(expected.links));

    expect(await host.call('GET', '/settings')).toMatchObject({ steps: 40 });
    expect(await host.call('GET', `/classes/${expected.code}`)).toMatchObject({
      students: [{ name: 'Student', cells: [{ hints: 1 }] }],
    });
    expect(await host.as(expected.student).call('GET', '/student')).toMatchObject({ title: 'Lab' });
    const fresh = await host.createSession({ puzzle: expected.puzzle });
    expect((await fresh.act('eval')).data).toMatchObject({ output: '5\n', solved: false });
  });

  test("is the host's, and no new account's", async () => {
    const host = await hostOfCopy();
    const account = await host.account('Newcomer');
    const held = async (who) => {
      const { puzzles } = await who.call('GET', '/puzzles');
      return [
        (await who.call('GET', '/sessions')).sessions.some(({ id }) => id === expected.links.id),
        (await who.call('GET', '/classes')).classes.some(({ code }) => code === expected.code),
        puzzles.some(({ id }) => id === expected.puzzle),
        (await who.request('GET', `/sessions/${expected.links.id}`)).status,
      ];
    };
    expect(await held(host)).toEqual([true, true, true, 200]);
    expect(await held(account)).toEqual([false, false, false, 403]);
  });

  test.runIf(expected.account)("keeps an account's token, work and model key", async () => {
    const account = (await hostOfCopy()).as(expected.account);
    expect(await account.call('GET', '/sessions')).toMatchObject({ total: 1 });
    expect((await account.call('GET', '/settings')).providers.openai.hasKey).toBe(true);
  });

  test.runIf(expected.opened)("keeps git's history and a task's check", async () => {
    const host = await hostOfCopy();
    const { text } = await host.at(expected.opened.cloned).act('shell', { command: 'git log' });
    expect(text).toContain('Add the till');
    const task = host.at(expected.opened.task);
    expect((await task.post('/check')).solved).toBe(false);
    await task.act('rewrite', { path: 'answer.py', code: 'ANSWER = 6\n' });
    expect((await task.post('/check')).solved).toBe(true);
  });

  test.runIf(expected.opened && PROJECTS)('installs a project again from its recipe', async () => {
    const host = await hostOfCopy(installVariables());
    expect((await host.at(expected.opened.installed).act('eval')).data.output).toBe('1.4\n');
  });

  test.runIf(expected.shown)("keeps a notebook's figure, request and its trace", async () => {
    const host = await hostOfCopy();
    const imported = await host.call('POST', '/imports', read('outputs.json'));
    for (const session of [host.at(expected.shown), host.at(imported)]) {
      const [{ revision, figures }] = await session.events('output');
      const query = new URLSearchParams({ path: figures[0].path });
      expect(await session.get(`/revisions/${revision}/bytes?${query}`)).toContain('PNG');
      expect(await session.events('response')).toMatchObject([{ body: '[1, 3, 2]' }]);
      expect((await session.adi('step-into do_GET#1')).text).toContain('[1, 3, 2]');
    }
  });

  const files = readdirSync(packagePath('fixtures', version));
  test.each(files.filter((name) => name.endsWith('.sidestep.json')))(
    'imports as %s',
    async (name) => {
      const { host } = await serverWith({});
      const file = read(name);
      const session = host.at(await host.call('POST', '/imports', file));
      expect(await session.events()).toMatchObject(JSON.parse(file).events);
      await expectWhole(session);
    },
  );
});
