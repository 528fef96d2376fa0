import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { MB } from '@/server/1-core/limits';
import { query } from '../server/testing/postgres';
import type { ProductionServer } from '../server/testing/production-server';
import { createClass, firstPuzzle, joinClass } from './classroom';
import { echoFigures, openPages, work } from './load';
import { milliseconds, round, type Figure } from './measure';
import { withDatabase, withServer } from './options';
import { inParallel } from './rig';

const SESSIONS = 300;
const SECONDS = 30;
/** The seconds between one session's steps: a brisk person's, and those of one who holds a key down. */
const PACES = [5, 1];
const POLLS = 3000;
const MS_PER_TICK = 10;

interface Cost {
  serverMs: number;
  databaseMs: number;
  bytes: number;
}

/** The CPU time of these processes, and of their children that have ended. */
function cpuMsOf(pids: string[], withChildren = false): number {
  const ticks = pids.flatMap((pid) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/.*\) /, '')
      .split(' ')
      .slice(11, withChildren ? 15 : 13),
  );
  return MS_PER_TICK * ticks.reduce((sum, each) => sum + Number(each), 0);
}

/** What each of `count` pieces of work costs. PostgreSQL must be on this machine, and otherwise idle. */
async function costOf(
  server: ProductionServer,
  url: string,
  count: number,
  run: () => Promise<unknown>,
): Promise<Cost> {
  const read = async (): Promise<Cost> => {
    const [{ bytes }] = await query(url, 'select pg_database_size(current_database()) as bytes');
    const postgres = execFileSync('pgrep', ['-x', 'postgres'], { encoding: 'utf8' })
      .trim()
      .split('\n');
    return {
      serverMs: cpuMsOf([String(server.child.pid)]),
      databaseMs: cpuMsOf(postgres, true),
      bytes: Number(bytes),
    };
  };
  const before = await read();
  await run();
  const after = await read();
  const each = (name: keyof Cost): number => (after[name] - before[name]) / count;
  return { serverMs: each('serverMs'), databaseMs: each('databaseMs'), bytes: each('bytes') };
}

function costFigure(what: string, { serverMs, databaseMs, bytes }: Cost, more = ''): Figure {
  return {
    measure: `The server's CPU for ${what}`,
    value: serverMs,
    unit: ' ms',
    detail: `the database's ${round(databaseMs)} ms, and ${round(bytes / 1000)} kB${more}`,
  };
}

async function measureOn(server: ProductionServer, url: string): Promise<Figure[]> {
  const memory = (): Promise<number> => server.host.metric('process_resident_memory_bytes');
  const memoryBefore = await memory();
  let pages!: Awaited<ReturnType<typeof openPages>>;
  const opening = await costOf(
    server,
    url,
    SESSIONS,
    async () => (pages = await openPages(server, SESSIONS)),
  );
  const { acting, typists } = pages;
  await work(acting, typists, 5, 1 / 2);
  const alone = await work([], typists, 10);
  const figures = [costFigure('opening a session', opening)];
  const idle = await costOf(
    server,
    url,
    SESSIONS * 10,
    () => new Promise((wake) => setTimeout(wake, 10_000)),
  );
  figures.push(costFigure('a second of an idle session with its page open', idle));

  for (const pace of PACES) {
    const [name, steps] = [
      `${SESSIONS} sessions on PostgreSQL, each stepping every ${pace} s`,
      (SESSIONS * SECONDS) / pace,
    ];
    let rate = '';
    const stepping = await costOf(server, url, steps, async () => {
      const ms = await milliseconds(async () =>
        figures.push(
          ...echoFigures(name, await work(acting, typists, SECONDS, 1 / pace), alone, 50),
        ),
      );
      rate = `; ${round((1000 * steps) / ms)} a second`;
    });
    figures.push(costFigure(`each of those steps, with the typing`, stepping, rate));
  }
  figures.push({
    measure: "The server's memory for each of those sessions",
    value: ((await memory()) - memoryBefore) / MB / SESSIONS,
    unit: ' MB',
  });
  for (const page of [...acting, ...typists]) page.close();

  const code = await createClass(server.host, await firstPuzzle(server.host), 1);
  const students = await inParallel(100, 4, (at) => joinClass(server.host, code, at));
  const poll = (at: number) =>
    students[at % students.length]?.call('GET', '/student') as Promise<unknown>;
  figures.push(
    costFigure(
      "a student's poll",
      await costOf(server, url, POLLS, () => inParallel(POLLS, 2, poll)),
    ),
  );
  return figures;
}

export function measureCrowd(): Promise<Figure[]> {
  return withDatabase((env) =>
    withServer((server) => measureOn(server, env.SIDESTEP_DATABASE_URL), {
      ...env,
      SIDESTEP_SANDBOXES: String(2 * SESSIONS),
    }),
  );
}
