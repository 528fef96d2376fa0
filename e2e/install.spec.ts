import { execFile } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  lstatSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { packagePath, VERSION } from '@/server/1-core/package';
import { BACKENDS, temporaryFolder } from '../server/testing/environment';
import { ProductionServer } from '../server/testing/production-server';
import { expect, test } from './fixtures';

const NOBODY = 65534;
const WANTED = process.env.SIDESTEP_TEST_INSTALLS?.split(',') ?? [];
const run = (command, args, cwd) => promisify(execFile)(command, args, { cwd });

const SOURCES = {
  async tarball(folder) {
    await run('npm', ['pack', '--pack-destination', folder], packagePath());
    return join(folder, `sidestep-${VERSION}.tgz`);
  },
  git: async () => `git+${pathToFileURL(packagePath())}`,
};

/** Each file and folder, with when it last changed. */
const listing = (folder) =>
  readdirSync(folder, { recursive: true }).map(
    (name) => `${name} ${lstatSync(join(folder, name)).mtimeMs}`,
  );

for (const [kind, source] of Object.entries(SOURCES)) {
  test(`installed from ${kind}, it does the main job as a plain user and leaves its package alone`, async ({
    visit,
  }) => {
    test.skip(!WANTED.includes(kind), `it needs the network: set SIDESTEP_TEST_INSTALLS=${kind}`);
    test.setTimeout(900_000);
    const folder = temporaryFolder();
    const server = new ProductionServer([], { HOME: folder });
    try {
      chmodSync(folder, 0o755);
      writeFileSync(join(folder, 'package.json'), '{}');
      await run('npm', ['install', '--prefer-offline', await source(folder)], folder);
      const installed = join(folder, 'node_modules/sidestep');
      expect(readdirSync(installed)).not.toContain('components');
      // A cache that was packed with the checkout would hide that the server writes one.
      expect(readdirSync(join(installed, '.next/server'))).not.toContain('route-cache');
      server.bin = join(folder, 'node_modules/.bin/sidestep');
      if (process.getuid() === 0) {
        const socket = BACKENDS[0] === 'docker' && process.env.DOCKER_HOST.replace('unix://', '');
        server.user = { uid: NOBODY, gid: socket ? statSync(socket).gid : NOBODY };
        chownSync(server.dataDir, NOBODY, NOBODY);
        // The user may write there, so that the listing would show it.
        await run('chown', ['-R', String(NOBODY), installed]);
      }
      const before = listing(installed);

      const host = await visit((await server.start()).link);
      await host.page.getByRole('button', { name: /^The overcharged parcel/ }).click();
      await expect(host.header).toContainText('2/3 tests passing');
      const viewer = await visit(await host.link('View link'), { name: 'Vic' });
      await host.type('break shipping.py:30\r');
      await expect(host.terminal()).toContainText('Breakpoint 1');
      await host.type('continue\r');
      await expect(viewer.variables).toContainText('weight = 4850');
      await host.tab('Agent').click();
      await host.button('Run agent').click();
      await expect(viewer.header).toContainText('3/3 tests passing', { timeout: 120_000 });
      expect((await host.export(/replay/i)).suggestedFilename()).toMatch(/\.html$/);

      const client = "console.log(...Object.keys(await import('sidestep/client')))";
      const imported = await run('node', ['--input-type=module', '-e', client], folder);
      expect(imported.stdout).toBe('SidestepAgent\n');
      await server.stop();
      expect(listing(installed)).toEqual(before);
    } finally {
      await server.dispose();
      rmSync(folder, { recursive: true, force: true });
    }
  });
}
