import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '@/server/1-core/package';
import { BACKENDS, temporaryFolder } from '../server/testing/environment';
import { ProductionServer } from '../server/testing/production-server';
import { expect, test } from './fixtures';

const PROGRAM = 'for n in range(9):\n    print(n)\n';

test('a full disk refuses commands before they run, says so, and lets sessions be exported and deleted', async () => {
  test.skip(!BACKENDS.includes('bubblewrap'), 'the small disk is made with bubblewrap');
  const [server, backup] = [new ProductionServer(['--sandbox', 'process']), new ProductionServer()];
  const mount = ['--size', '60000000', '--tmpfs', server.dataDir];
  server.wrapper = ['bwrap', '--dev-bind', '/', '/', '--die-with-parent', ...mount];
  const outside = temporaryFolder();
  try {
    const { host, child } = await server.start();
    const pid = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').trim();
    const disk = `/proc/${pid}/root${server.dataDir}`;
    const fill = () =>
      expect(() => writeFileSync(join(disk, 'ballast'), Buffer.alloc(60e6), { flag: 'a' })).toThrow(
        'ENOSPC',
      );
    const withData = (count) =>
      host.program({
        'main.py': PROGRAM,
        ...Object.fromEntries(
          Array.from({ length: count }, (_, at) => [
            `${at}.bin`,
            { base64: randomBytes(100_000).toString('base64') },
          ]),
        ),
      });
    const large = await withData(200);
    const session = await withData(50);
    await session.pdb('break 2', 'continue');
    await expect(withData(400)).rejects.toThrow(/^507: The server's disk is full/);
    expect((await host.request('GET', '/health')).status).toBe(200);

    // With no isolation, the session's shell is on the server's own disk. What has run is stored.
    const filling = await session.act('shell', {
      command: `cat /dev/zero > ${server.dataDir}/ballast`,
    });
    expect(filling.text).toContain('No space left');
    fill();
    const before = await session.events();
    for (const refused of [
      () => session.act('shell', { command: `touch ${outside}/ran` }),
      () => session.act('rewrite', { path: 'main.py', code: 'lost = 1\n' }),
      () => session.pdb('continue'),
      () => session.post('/runs'),
      () => session.post('/fork'),
      () => host.program(PROGRAM),
    ])
      await expect(refused()).rejects.toThrow(/^507: The server's disk is full/);
    expect(existsSync(join(outside, 'ran'))).toBe(false);
    expect(await session.events()).toEqual(before);
    expect(await host.request('GET', '/health')).toMatchObject({
      status: 503,
      body: { error: { code: 'storage', message: expect.stringContaining('disk is full') } },
    });

    const file = await large.export('sidestep');
    for (const format of ['html', 'patch', 'atif', 'debug-gym']) await session.export(format);
    fill();
    await host.call('DELETE', large.path);
    const { bavail, bsize } = statfsSync(disk);
    expect(bavail * bsize).toBeGreaterThan(10e6);
    expect((await host.request('GET', '/health')).status).toBe(200);
    expect(await session.read('main.py')).toBe(PROGRAM);
    expect((await session.pdb('p n')).text).toBe('0');

    const events = await session.events();
    const command = [process.execPath, packagePath('bin/sidestep.js'), 'backup', backup.dataDir];
    const quoted = [...command, '--data-dir', server.dataDir].map((word) => `'${word}'`).join(' ');
    expect((await session.act('shell', { command: quoted })).text).toContain('Copied 1 session');
    await backup.start();
    expect(backup.host.token).toBe(host.token);
    expect((await backup.host.at(session.links).events()).slice(0, events.length)).toEqual(events);
    expect(
      await backup.host.at(await backup.host.call('POST', '/imports', file)).read('main.py'),
    ).toBe(PROGRAM);
    expect((await backup.launch(['backup', backup.dataDir]).ended).stderr).toContain(
      'not an empty folder',
    );
  } finally {
    await Promise.all([server.dispose(), backup.dispose()]);
    rmSync(outside, { recursive: true });
  }
});
