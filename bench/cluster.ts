import { setTimeout as sleep } from 'node:timers/promises';
import type { ProductionServer } from '../server/testing/production-server';
import { median, milliseconds, round, type Figure } from './measure';
import { withDatabase, withServer } from './options';
import { LOOP, PageSocket, until } from './rig';

const STEPS = 600;
const GAP_MS = 5;
const TAKEOVERS = 3;

type Route = [owner: ProductionServer, entry: ProductionServer];

/** The median of each. They take turns, so that all meet the same noise. */
async function mediansOf(steps: (() => Promise<unknown>)[]): Promise<number[]> {
  const samples = steps.map((): number[] => []);
  for (let turn = 0; turn < STEPS; turn++)
    for (const [at, step] of steps.entries()) {
      samples[at]?.push(await milliseconds(step));
      await sleep(GAP_MS);
    }
  // The first half warms up the compilers.
  return samples.map((all) => median(all.slice(STEPS / 2)));
}

async function measureNext(routes: Route[]): Promise<Figure[]> {
  const sessions = await Promise.all(
    routes.map(async ([owner, entry]) => entry.host.at((await owner.host.program(LOOP)).links)),
  );
  const pages = await Promise.all(sessions.map((session) => PageSocket.join(session)));
  const ways = {
    "a page's socket": await mediansOf(
      pages.map((page) => () => page.act('pdb', { command: 'next' })),
    ),
    HTTP: await mediansOf(sessions.map((session) => () => session.pdb('next'))),
  };
  for (const page of pages) page.close();
  return Object.entries(ways).map(([way, [single = NaN, owner = NaN, other = NaN]]) => ({
    measure: `A stored \`next\` through a server that does not own the session, over ${way}`,
    value: other / single,
    unit: '×',
    detail: `${round(other)} ms; through the owner, ${round(owner)} ms`,
    baseline: `A single server on SQLite: ${round(single)} ms`,
    atMost: 3,
  }));
}

/** Seconds from the signal until the other server has stored a step of the session. */
async function takeover([owner, other]: Route, signal: NodeJS.Signals): Promise<number> {
  const session = other.host.at((await owner.host.program(LOOP)).links);
  await session.pdb('next');
  const loaded = (): Promise<number> => other.host.metric('sidestep_sessions_loaded');
  const before = await loaded();
  const isStored = (): Promise<boolean> =>
    session.post('/messages', { text: 'Hello' }).then(Boolean, () => false);
  const ended = signal === 'SIGSTOP' ? void owner.child.kill(signal) : owner.stop(signal);
  const ms = await milliseconds(() =>
    until(async () => (await isStored()) && (await loaded()) > before, 'a takeover'),
  );
  if (signal === 'SIGSTOP') owner.child.kill('SIGCONT');
  else await ended?.then(() => owner.start());
  await other.host.call('DELETE', session.path);
  return ms / 1000;
}

async function measureTakeovers(route: Route): Promise<Figure[]> {
  const figures = [];
  for (const [how, signal] of [
    ['killed', 'SIGKILL'],
    ['frozen', 'SIGSTOP'],
    ['asked to stop', 'SIGTERM'],
  ] as const) {
    const seconds = [];
    for (let turn = 0; turn < TAKEOVERS; turn++) seconds.push(await takeover(route, signal));
    figures.push({
      measure: `From a server being ${how} to another storing a step of its session, the slowest of ${TAKEOVERS}`,
      value: Math.max(...seconds),
      unit: ' s',
      atMost: signal === 'SIGTERM' ? 1 : 15,
    });
  }
  return figures;
}

export function measureCluster(): Promise<Figure[]> {
  const measure = async (single: ProductionServer, a: ProductionServer, b: ProductionServer) => [
    ...(await measureNext([
      [single, single],
      [a, a],
      [a, b],
    ])),
    ...(await measureTakeovers([a, b])),
  ];
  return withDatabase((env) =>
    withServer((single) => withServer((a) => withServer((b) => measure(single, a, b), env), env)),
  );
}
