import { rmSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, onTestFinished } from 'vitest';
import { startServer } from '@/server/9-transport/server';
import { readSettings } from '@/server/9-transport/settings';
import { ApiClient } from './api-client';
import { temporaryFolder } from './environment';
import { KUBERNETES_VARIABLES } from './kubernetes';
import { createDatabase } from './postgres';

/** With it, every test's server is a cluster of one. Those that read a data folder themselves then fail. */
const IS_ON_POSTGRES = Boolean(process.env.SIDESTEP_TEST_ON_POSTGRES);
const databases = new Map();

async function databaseFor(dataDir) {
  if (!databases.has(dataDir)) databases.set(dataDir, await createDatabase());
  return {
    SIDESTEP_DATABASE_URL: databases.get(dataDir).url,
    SIDESTEP_HOST_KEY: 'the-key-of-the-tests',
  };
}

/** The real server in this process, without its pages. */
export async function startTestServer(flags = {}, env = {}) {
  const dataDir = flags.dataDir ?? temporaryFolder();
  const { SIDESTEP_IMAGE, SIDESTEP_BASE_IMAGE, SIDESTEP_PYTHON } = process.env;
  const settings = readSettings(
    { port: '0', sandbox: 'process', dataDir, ...flags },
    {
      SIDESTEP_IMAGE,
      SIDESTEP_BASE_IMAGE,
      SIDESTEP_PYTHON,
      SIDESTEP_WARM_SANDBOXES: '0',
      ...(flags.sandbox === 'kubernetes' && KUBERNETES_VARIABLES),
      ...(IS_ON_POSTGRES && (await databaseFor(dataDir))),
      ...env,
    },
  );
  const server = await startServer(settings, () => {});
  return {
    ...server,
    dataDir,
    host: new ApiClient(server.url, server.hostKey),
    async dispose() {
      await server.close();
      rmSync(dataDir, { recursive: true, force: true });
      const database = databases.get(dataDir);
      if (databases.delete(dataDir)) await database.remove();
    },
  };
}

/** A server for this one test. */
export async function serverWith(env, flags = {}) {
  const server = await startTestServer(flags, env);
  onTestFinished(() => server.dispose());
  return server;
}

/** One server for a group of tests. Each test's sessions are deleted after it. */
export function useServer(flags = {}, env = () => ({})) {
  const server = {};
  beforeAll(async () => void Object.assign(server, await startTestServer(flags, env())));
  afterEach(async () => {
    const { classes } = await server.host.call('GET', '/classes');
    for (const { code } of classes) await server.host.call('DELETE', `/classes/${code}`);
    const { sessions } = await server.host.call('GET', '/sessions');
    for (const { id } of sessions) await server.host.call('DELETE', `/sessions/${id}`);
  });
  afterAll(() => server.dispose?.());
  return server;
}
