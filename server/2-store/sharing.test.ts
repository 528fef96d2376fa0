import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SYSTEM } from '@/lib/actors';
import { packagePath } from '@/server/1-core/package';
import { digestOf, fromFiles } from '@/server/7-session/new-history';
import { bytesOnDisk, databaseBytes, queryDatabase } from '@/server/testing/database-size';
import { temporaryFolder } from '@/server/testing/environment';
import { serverWith, useServer } from '@/server/testing/test-server';
import { openSqliteStore } from './sqlite';

const TABLES = 'histories lineage events revisions blobs recordings kept_parts terminal_output';
const tablesWithRows = (dataDir) =>
  TABLES.split(' ').filter((name) => queryDatabase(dataDir, `SELECT 1 FROM ${name}`).length);
const isStored = (dataDir, text) =>
  queryDatabase(
    dataDir,
    `SELECT 1 FROM blobs WHERE instr(content, CAST('${text}' AS BLOB)) UNION SELECT 1 FROM events WHERE instr(event, '${text}')`,
  ).length > 0;
const noise = (bytes) => ({ base64: randomBytes(bytes).toString('base64') });
const LONG = Array.from({ length: 5000 }, (_, at) => `value_${at} = ${at}\n`).join('');

describe('sessions', () => {
  const server = useServer();
  const growthOf = async (work) => {
    const before = databaseBytes(server.dataDir);
    await work();
    return databaseBytes(server.dataDir) - before;
  };

  test('take little room for an edit or a fork, and give all back', async () => {
    const { host, dataDir } = server;
    const empty = databaseBytes(dataDir);
    const files = Array.from({ length: 1000 }, (_, at) => [`data/${at}.bin`, noise(4000)]);
    const session = await host.program({ ...Object.fromEntries(files), 'main.py': LONG });
    const edits = await growthOf(async () => {
      for (let at = 1; at <= 10; at++)
        await session.act('rewrite', { path: 'main.py', start: at * 400, code: `edited = ${at}` });
    });
    expect(edits / 10).toBeLessThan(8000);
    let fork;
    expect(
      await growthOf(async () => (fork = session.at(await session.post('/fork')))),
    ).toBeLessThan(20_000);

    await host.call('DELETE', session.path);
    expect((await fork.act('grep', { pattern: '^edited' })).data.count).toBe(10);
    expect(bytesOnDisk(dataDir)).toBeGreaterThan(4_000_000);
    await host.call('DELETE', fork.path);
    expect(tablesWithRows(dataDir)).toEqual([]);
    expect(bytesOnDisk(dataDir)).toBeLessThanOrEqual(empty);
  });

  test('reach only their own past, and a delete takes all that no fork has', async () => {
    const { host, dataDir } = server;
    const write = (session, code) => session.act('rewrite', { path: 'note.txt', code });
    const record = async (session) => (await session.adi('record'), (await session.recording()).id);
    const original = await host.program('def f():\n    return 1\nf()\n');
    await write(original, 'shared-text');
    const shared = await record(original);
    const { step } = await original.get();
    const later = (await write(original, 'later-text')).data.revision;
    const laterRecording = await record(original);
    const fork = original.at(await original.post('/fork', { step }));
    const own = (await write(fork, 'own-text')).data.revision;
    const grandchild = fork.at(await fork.post('/fork'));
    const unrelated = await host.program('pass');

    const status = async (session, path) =>
      (await session.api.request('GET', session.path + path)).status;
    const frame = (id) => `/recordings/${id}/frame?frame=f%231`;
    expect([
      await status(fork, `/revisions/${later}`),
      await status(grandchild, frame(laterRecording)),
      await status(original, `/revisions/${own}`),
      await status(unrelated, `/revisions/${own}`),
      await status(unrelated, frame(shared)),
    ]).toEqual([404, 404, 404, 404, 404]);

    const events = await grandchild.events();
    for (const { path } of [original, fork]) await host.call('DELETE', path);
    expect(
      ['shared-text', 'own-text', 'later-text'].map((text) => isStored(dataDir, text)),
    ).toEqual([true, true, false]);
    expect(queryDatabase(dataDir, 'SELECT DISTINCT id FROM recordings')).toEqual([[shared]]);
    expect(await grandchild.events()).toEqual(events);
    expect(await status(grandchild, frame(shared))).toBe(200);
    expect(await grandchild.read('note.txt')).toContain('own-text');
    for (const { path } of [grandchild, unrelated]) await host.call('DELETE', path);
    expect(tablesWithRows(dataDir)).toEqual([]);
  });
});

describe('the store', () => {
  const setup = { title: 'A', run: 'python main.py', include: [] };
  async function open(folder = temporaryFolder()) {
    const store = await openSqliteStore(join(folder, 'sidestep.db'));
    onTestFinished(
      async () => (await store.close(), rmSync(folder, { recursive: true, force: true })),
    );
    return { store, folder };
  }
  async function create(store, id, files) {
    const unfinished = await store.beginSession(id);
    const events = await fromFiles(SYSTEM, setup, { files })(unfinished);
    await unfinished.finish(await digestOf(events), []);
    return store.session(id);
  }

  test('forgets a session that a crash left unfinished, and forks none that has gone', async () => {
    const { store, folder } = await open();
    await create(store, 'gone', new Map());
    const unfinished = await store.beginSession('half');
    await unfinished.addBlobs([{ hash: 'h', content: Buffer.from('half'), step: 1 }]);
    await store.deleteSession('gone');
    expect(String(await unfinished.readBlob('h'))).toBe('half');
    await expect(
      store.beginSession('fork', { session: 'gone', step: 1, recordings: [] }),
    ).rejects.toThrow('has been deleted');
    await store.close();
    await open(folder);
    expect(tablesWithRows(folder)).toEqual([]);
  });
});

test.each(readdirSync(packagePath('fixtures')))(
  'a database of version %s forks, and shrinks on delete',
  async (version) => {
    const dataDir = temporaryFolder();
    cpSync(packagePath('fixtures', version, 'data'), dataDir, { recursive: true });
    const { links, code } = JSON.parse(
      readFileSync(packagePath('fixtures', version, 'expected.json')),
    );
    const old = new Sqlite(join(dataDir, 'sidestep.db'));
    old.exec(
      `UPDATE recordings SET content = randomblob(4e6) WHERE session_id = '${links.id}' AND part = 0`,
    );
    old.close();
    const { host } = await serverWith({}, { dataDir });
    expect(bytesOnDisk(dataDir)).toBeGreaterThan(4e6);
    const session = host.at(links);
    const { revision } = await session.get();
    const early = session.at(await session.post('/fork', { step: 1 }));
    expect((await early.api.request('GET', `${early.path}/revisions/${revision}`)).status).toBe(
      404,
    );

    await host.call('DELETE', `/classes/${code}`);
    for (const { id } of (await host.call('GET', '/accounts')).accounts)
      await host.call('DELETE', `/accounts/${id}?heir=nobody`);
    for (const { id } of (await host.call('GET', '/sessions')).sessions)
      if (id !== early.links.id) await host.call('DELETE', `/sessions/${id}`);
    expect(await early.read('main.py')).toContain('prices[1:]');
    expect(queryDatabase(dataDir, 'SELECT count(*) FROM blobs')).toEqual([[1]]);
    expect(queryDatabase(dataDir, 'PRAGMA foreign_key_check')).toEqual([]);
    await host.call('DELETE', early.path);
    expect(tablesWithRows(dataDir)).toEqual([]);
    expect(queryDatabase(dataDir, 'PRAGMA freelist_count')).toEqual([[0]]);
    expect(bytesOnDisk(dataDir)).toBeLessThan(1e6);
  },
);
