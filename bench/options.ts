import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { packagePath } from '@/server/1-core/package';
import { createDatabase, HAS_POSTGRES } from '../server/testing/postgres';
import { ProductionServer } from '../server/testing/production-server';

/** Each takes N, and has a function that it calls once, one that it calls N times, and one 6N times. */
export const WORKLOADS = {
  words: { path: packagePath('bench', 'words.py'), functions: ['judge', 'rate', 'weigh'] },
  objects: { path: packagePath('bench', 'lift.py'), functions: ['day', 'serve', 'visit'] },
};

export const { values: options, positionals: parts } = parseArgs({
  allowPositionals: true,
  options: {
    python: { type: 'string', default: process.env.SIDESTEP_PYTHON ?? 'python3' },
    sandbox: { type: 'string', default: 'docker' },
    ttyd: { type: 'string', default: 'ttyd' },
    /** In place of the word-scoring workload. */
    workload: { type: 'string', default: WORKLOADS.words.path },
    functions: { type: 'string', default: WORKLOADS.words.functions.join() },
    /** A folder of bugs for `builtin`, as bench/repairs/prepare.py writes it. */
    bugs: { type: 'string' },
    /** Where `.ci/projects` has put real projects, or is to. */
    projects: {
      type: 'string',
      default: process.env.SIDESTEP_TEST_PROJECTS ?? packagePath('.cache', 'projects'),
    },
  },
});

/** The folder of real projects, which is filled on first use. */
export function installedProjects(): string {
  const { projects, python } = options;
  if (!existsSync(join(projects, 'django')))
    execFileSync(packagePath('.ci', 'projects'), [projects, python], { stdio: 'inherit' });
  return projects;
}

/** Gives `work` the variables of servers that share a new database. */
export async function withDatabase<T>(
  work: (env: { SIDESTEP_DATABASE_URL: string }) => Promise<T>,
): Promise<T> {
  if (!HAS_POSTGRES)
    throw new Error('This part needs a PostgreSQL, in SIDESTEP_TEST_DATABASE_URL.');
  const { url, remove } = await createDatabase();
  const env = { SIDESTEP_DATABASE_URL: url, SIDESTEP_HOST_KEY: 'the-key-of-the-benchmark' };
  return work(env).finally(remove);
}

export async function withServer<T>(
  work: (server: ProductionServer) => Promise<T>,
  env: object = {},
  sandbox = options.sandbox,
): Promise<T> {
  const flags = ['--sandbox', sandbox, '--python', options.python];
  const server = new ProductionServer(flags, env);
  // Linux divides CPU time by terminal session. Real clients would not use up the server's share.
  if (process.platform === 'linux') server.wrapper = ['setsid'];
  // In a session of its own, the server gets neither the terminal's Ctrl-C nor its hang-up.
  const passOn = (signal: NodeJS.Signals): void => {
    server.child.kill(signal);
    process.exit(128 + constants.signals[signal]);
  };
  process.on('SIGINT', passOn).on('SIGHUP', passOn);
  try {
    return await work(await server.start());
  } finally {
    process.off('SIGINT', passOn).off('SIGHUP', passOn);
    await server.dispose();
  }
}
