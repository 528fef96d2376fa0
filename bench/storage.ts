import { execFileSync } from 'node:child_process';
import { createWriteStream, openAsBlob, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { zipSync } from 'fflate';
import type { NewSessionLinks } from '@/lib/contract/api';
import { formatCount } from '@/lib/text';
import { MB } from '@/server/1-core/limits';
import { readTree } from '@/server/8-features/uploads/folder';
import { Remote } from '@/server/9-transport/cli/remote';
import type { SessionClient } from '../server/testing/api-client';
import { bytesOnDisk, databaseBytes } from '../server/testing/database-size';
import type { ProductionServer } from '../server/testing/production-server';
import { Bystander } from './bystander';
import { median, milliseconds, round, succeed, type Figure } from './measure';
import { installedProjects, withServer } from './options';
import { LOOP, untilReady } from './rig';

const FILES = 9000;
const EDITS = 450;
const MAX_WAIT_MS = 200;
/** Of 143 kB, 20 kB and 2 kB. */
const EDITED = ['sympy/core/expr.py', 'sympy/core/sympify.py', 'sympy/core/core.py'];

/** SymPy, with Django and other packages beside it, and as much of Python's library as makes 9,000 files. */
async function realTree(): Promise<Map<string, Buffer>> {
  const projects = installedProjects();
  const pathOf = (name: string): string =>
    execFileSync(
      join(projects, 'python'),
      ['-c', `import sysconfig; print(sysconfig.get_path("${name}"), end="")`],
      { encoding: 'utf8' },
    );
  const files = await readTree(join(projects, 'sympy'));
  for (const [path, content] of await readTree(pathOf('purelib')))
    files.set(`vendor/${path}`, content);
  for (const [path, content] of await readTree(pathOf('stdlib')))
    if (files.size < FILES && path.endsWith('.py') && content.length < MB / 10)
      files.set(`library/${path}`, content);
  return files;
}

function bodyOf(files: Map<string, Buffer>): Buffer {
  const encoded = [...files].map(([path, content]) => [
    path,
    { base64: content.toString('base64') },
  ]);
  return Buffer.from(JSON.stringify({ files: Object.fromEntries(encoded) }));
}

/** A session is ready once its sandbox has its files. */
async function ready(session: SessionClient): Promise<SessionClient> {
  await succeed(session.act('shell', { command: 'test -f sympy/__init__.py' }));
  return session;
}

function edit(session: SessionClient, at: number): Promise<void> {
  const path = EDITED[at % EDITED.length];
  return succeed(session.act('rewrite', { path, start: 1, code: `# Edit ${at}` }));
}

/** What one person's work on a large project costs the database, and everyone else. */
export function measureStorage(): Promise<Figure[]> {
  return withServer(async (server) => {
    const files = await realTree();
    await untilReady(server, 1);
    const bystander = new Bystander(await server.host.program(LOOP));
    try {
      return await measure(server, files, bystander);
    } finally {
      await bystander.leave();
    }
  });
}

async function measure(
  server: ProductionServer,
  files: Map<string, Buffer>,
  bystander: Bystander,
): Promise<Figure[]> {
  const { host, dataDir } = server;
  const remote = Remote.at(server.link);
  const figures: Figure[] = [];
  const quiet = await bystander.during(() => sleep(1000));
  const beside = async <T>(what: string, work: () => Promise<T>): Promise<T> => {
    let [result, ms] = [undefined as T, 0];
    const waits = await bystander.during(async () => {
      ms = await milliseconds(async () => (result = await work()));
    });
    figures.push({
      measure: `The slowest request beside ${what}`,
      value: Math.max(...waits),
      unit: ' ms',
      detail: `median ${round(median(waits))} ms of ${waits.length}, in ${round(ms / 1000)} s`,
      baseline: `${round(Math.max(...quiet))} ms`,
      atMost: MAX_WAIT_MS,
    });
    return result;
  };
  const growthOf = async (work: () => unknown): Promise<number> => {
    const before = databaseBytes(dataDir);
    await work();
    return (databaseBytes(dataDir) - before) / 1000;
  };
  const post = async (path: string, body: Buffer): Promise<SessionClient> =>
    host.at((await host.call('POST', path, body)) as NewSessionLinks);
  const fork = async (): Promise<SessionClient> =>
    ready(session.at((await session.post('/fork')) as NewSessionLinks));
  const remove = ({ path }: SessionClient): Promise<unknown> => host.call('DELETE', path);

  const empty = databaseBytes(dataDir);
  const bytes = [...files.values()].reduce((sum, { length }) => sum + length, 0);
  const body = bodyOf(files);
  const zip = Buffer.from(zipSync(Object.fromEntries(files), { level: 1 })).toString('base64');
  const zipBody = Buffer.from(JSON.stringify({ zip }));
  await remove(await beside('a zip upload', async () => ready(await post('/sessions', zipBody))));
  const session = await beside(
    `an upload of ${formatCount(files.size)} files, ${round(bytes / 1e6)} MB`,
    async () => ready(await post('/sessions', body)),
  );

  const growths: number[] = [];
  for (let at = 0; at < EDITS; at++) growths.push(await growthOf(() => edit(session, at)));
  figures.push({
    measure: `The database's growth for a one-line edit, mean of ${EDITS}`,
    value: growths.reduce((sum, each) => sum + each) / EDITS,
    unit: ' kB',
    detail: `at most ${round(Math.max(...growths))} kB`,
    atMost: 20,
  });
  const forks: SessionClient[] = [];
  const forkGrowth = await growthOf(async () => forks.push(await fork()));
  figures.push({ measure: 'The same for a fork', value: forkGrowth, unit: ' kB', atMost: 1000 });

  await beside('an edit', () => edit(session, EDITS));
  forks.push(await beside('a fork', fork));
  await beside('a grep', () => succeed(session.act('grep', { pattern: 'def __r?mul__' })));
  // Through a file, since copying so much in memory would stall this client.
  const file = join(dataDir, 'export');
  const download = async (format: string): Promise<void> => {
    const response = await remote.send('GET', `${session.path}/export?format=${format}`);
    await pipeline(response, createWriteStream(file));
  };
  const upload = async (): Promise<SessionClient> => {
    const response = await fetch(`${host.url}/api/imports`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${host.token}` },
      body: await openAsBlob(file),
    });
    if (!response.ok) throw new Error(await response.text());
    return host.at((await response.json()) as NewSessionLinks);
  };
  await beside('an export of a patch', () => download('patch'));
  await beside('an export of a replay', () => download('html'));
  for (const version of [1, 2]) {
    await beside(`an export of version ${version}`, () => download(`sidestep&version=${version}`));
    const copy = await beside(`an import of those ${round(statSync(file).size / 1e6)} MB`, upload);
    if ((await copy.get()).revision !== (await session.get()).revision)
      throw new Error('The import has other files than the export.');
    await remove(copy);
  }

  await server.stop();
  await server.start();
  await beside('its first use after a restart', () => ready(session));
  await beside('the deletion of it and its forks', async () => {
    for (const each of [session, ...forks]) await remove(each);
  });
  return [
    ...figures,
    {
      measure: "The database's files after that",
      value: bytesOnDisk(dataDir) / 1e6,
      unit: ' MB',
      detail: "with the other person's steps",
      baseline: `${round(empty / 1e6)} MB before the upload`,
      atMost: 10,
    },
  ];
}
