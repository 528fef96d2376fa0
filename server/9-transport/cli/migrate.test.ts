import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { packagePath } from '@/server/1-core/package';
import { HISTORY_TABLES, OWNED_TABLES } from '@/server/2-store/migrate';
import * as schema from '@/server/2-store/sqlite/schema';
import { temporaryFolder } from '@/server/testing/environment';
import { HAS_POSTGRES, query, useDatabase } from '@/server/testing/postgres';
import { via } from '@/server/testing/servers';
import { serverWith, startTestServer } from '@/server/testing/test-server';
import { readSettings } from '../settings';
import { migrateCommand } from './migrate';

async function migrate(dataDir, url) {
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  await migrateCommand(readSettings({ dataDir }, {}), url);
  return printed.mock.calls.at(-2)[0];
}

const serverOn = (url, dataDir) =>
  serverWith({
    SIDESTEP_DATABASE_URL: url,
    SIDESTEP_HOST_KEY: readFileSync(join(dataDir, 'host-key'), 'utf8'),
  });

test('a migration copies every table', () => {
  expect([...OWNED_TABLES, ...HISTORY_TABLES].sort()).toEqual(Object.keys(schema).sort());
});

describe.runIf(HAS_POSTGRES)('sidestep migrate', () => {
  test.each(readdirSync(packagePath('fixtures')))(
    'moves what version %s stored, whole',
    async (version) => {
      const [dataDir, url] = [temporaryFolder(), await useDatabase()];
      cpSync(packagePath('fixtures', version, 'data'), dataDir, { recursive: true });
      const expected = JSON.parse(readFileSync(packagePath('fixtures', version, 'expected.json')));
      expect(await migrate(dataDir, url)).toMatch(
        /^Copied to PostgreSQL at .* sessions, .* 1 class/,
      );
      expect(await migrate(dataDir, url)).toMatch(/has all of this folder already/);

      const [{ host }, { host: old }] = [
        await serverOn(url, dataDir),
        await serverWith({}, { dataDir }),
      ];
      for (const { token, path, answer } of expected.readings)
        expect(await host.as(token).call('GET', path), path).toMatchObject(answer);
      const paths = [
        '/sessions',
        '/classes',
        '/puzzles',
        '/settings',
        '/audit',
        `/classes/${expected.code}/csv`,
      ];
      for (const { id } of (await old.call('GET', '/sessions')).sessions)
        paths.push(
          `/sessions/${id}/forks`,
          `/sessions/${id}/export?format=patch`,
          `/sessions/${id}/events`,
        );
      for (const path of paths)
        expect(await host.call('GET', path), path).toEqual(await old.call('GET', path));

      const session = host.at(expected.links);
      const frame = await session.get(`/recordings/${expected.recording}/frame?frame=total%231`);
      expect(JSON.stringify(frame)).toContain('[1, 2, 3]');
      expect((await session.pdb('continue')).data).toMatchObject({ state: 'paused', line: 2 });
      await host.account('New');
    },
  );

  test('a second run brings what changed in the folder, and undoes nothing in the database', async () => {
    const url = await useDatabase();
    let local = await startTestServer();
    const { dataDir } = local;
    const [goesOn, revoked, dropped, both] = await Promise.all(
      [1, 2, 3, 4].map((n) => local.host.program(`n = ${n}\n`)),
    );
    await expect(migrate(dataDir, url)).rejects.toThrow(
      /Another Sidestep .* is using the data folder/,
    );
    await local.close();
    await migrate(dataDir, url);

    const shared = await serverOn(url, dataDir);
    await shared.host.call('DELETE', `${revoked.path}/links/control`);
    await via(shared, both).post('/messages', { text: 'In the database' });
    await via(shared, goesOn).get();
    local = await serverWith({}, { dataDir });
    await via(local, goesOn).act('rewrite', { path: 'main.py', code: 'n = "later"\n' });
    await local.host.call('DELETE', dropped.path);
    const added = await local.host.program('n = 5\n');
    await local.close();

    await migrate(dataDir, url);
    await expect.poll(() => via(shared, goesOn).read('main.py').catch(String)).toContain('later');
    expect(await via(shared, added).read('main.py')).toContain('n = 5');
    expect(await via(shared, both).events('message')).toHaveLength(1);
    for (const gone of [revoked, dropped])
      await expect(via(shared, gone).get()).rejects.toThrow(/^401/);

    local = await serverWith({}, { dataDir });
    await via(local, both).post('/messages', { text: 'In the folder' });
    await local.host.program('n = 6\n');
    await local.close();
    const before = await query(url, 'select * from sessions order by id');
    await expect(migrate(dataDir, url)).rejects.toThrow(
      `disagree on events ["${both.links.id}",2]. Nothing was changed.`,
    );
    expect(await query(url, 'select * from sessions order by id')).toEqual(before);
  });
});
