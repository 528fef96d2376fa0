import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@/lib/refusal';
import { plural } from '@/lib/text';
import type { ProductionServer } from '../server/testing/production-server';
import { median, percentile, round, type Figure } from './measure';
import { options, withServer } from './options';
import { inParallel, LOOP, PageSocket, until, untilReady } from './rig';

const SESSIONS = 100;
const TYPISTS = 10;
/** Each is a key and a backspace. */
const ECHOES_PER_SECOND = 3;
const SECONDS = 20;
const VIEWERS = 200;
const COMMANDS = 200;

interface Sample {
  pdb: number[];
  shell: number[];
  errors: string[];
  /** The share of the cores' time that a hypervisor gave to others. */
  stolen?: number;
}

function cpuTicks(): number[] {
  return (readFileSync('/proc/stat', 'utf8').match(/\d+/g) ?? []).slice(0, 8).map(Number);
}

/** Each session steps at a steady rate, while people type in others. */
export async function work(
  pages: PageSocket[],
  typists: PageSocket[],
  seconds: number,
  stepsPerSecond = 1,
): Promise<Sample> {
  const sample: Sample = { pdb: [], shell: [], errors: [] };
  const [start, before] = [performance.now(), cpuTicks()];
  const repeat = (
    all: PageSocket[],
    perSecond: number,
    act: (page: PageSocket, at: number) => Promise<unknown>,
  ): Promise<unknown> =>
    inParallel(all.length, all.length, async (at) => {
      for (let turn = 0; turn < seconds * perSecond; turn++) {
        await sleep(
          Math.max(0, start + (1000 * (turn + at / all.length)) / perSecond - performance.now()),
        );
        await act(all[at] as PageSocket, at).catch((error: unknown) =>
          sample.errors.push(messageOf(error)),
        );
      }
    });
  await Promise.all([
    repeat(pages, stepsPerSecond, (page) => page.act('pdb', { command: 'next' })),
    repeat(typists, ECHOES_PER_SECOND, async (page, at) => {
      const terminal = at % 2 ? 'shell' : 'pdb';
      sample[terminal].push(await page.echo(terminal));
    }),
  ]);
  const spent = cpuTicks().map((ticks, at) => ticks - (before[at] ?? 0));
  return { ...sample, stolen: (spent[7] ?? 0) / spent.reduce((sum, ticks) => sum + ticks) };
}

/** A flood of output that a page reads, an endless loop, and one large recording after another. */
async function disturb({ host }: ProductionServer): Promise<() => Promise<void>> {
  const flood = await host.program('while True:\n    print("x" * 1000)\n');
  const spin = await host.program('while True:\n    pass\n');
  const large = await host.program(readFileSync(options.workload, 'utf8'), {
    run: 'python main.py 30000',
  });
  const reader = await PageSocket.join(flood);
  let goesOn = true;
  const recording = (async () => {
    while (goesOn) await large.adi('record');
  })();
  await Promise.all([flood.pdb('continue'), spin.pdb('continue')]);
  return async () => {
    goesOn = false;
    await recording;
    reader.close();
  };
}

/** That many sessions at a prompt, and some more in which to type. */
export async function openPages(
  server: ProductionServer,
  sessions: number,
): Promise<Record<'acting' | 'typists', PageSocket[]>> {
  const pages = await inParallel(sessions + TYPISTS, 4, async (at) => {
    const page = await PageSocket.join(await server.host.program(LOOP));
    await page.act('pdb', { command: 'restart' });
    if (at < TYPISTS) await page.openShell();
    return page;
  });
  await untilReady(server, 2);
  return { typists: pages.slice(0, TYPISTS), acting: pages.slice(TYPISTS) };
}

export function echoFigures(
  name: string,
  { errors, stolen = 0, ...sample }: Sample,
  alone: Sample,
  atMost: number,
): Figure[] {
  return (['pdb', 'shell'] as const).map((terminal) => ({
    measure: `${name}: echo ${terminal === 'pdb' ? 'at the prompt' : 'in the shell'}, p95`,
    value: percentile(sample[terminal], 95),
    unit: ' ms',
    detail: [
      `median ${round(median(sample[terminal]))} ms`,
      plural(errors.length, 'error'),
      ...errors.slice(0, 1),
      `${round(100 * stolen)}% of CPU time stolen`,
    ].join(', '),
    baseline: `With none acting: ${round(percentile(alone[terminal], 95))} ms`,
    atMost,
    hasFailed: errors.length > 0,
  }));
}

export function measureLoad(): Promise<Figure[]> {
  return withServer(async (server) => {
    const { typists, acting } = await openPages(server, SESSIONS);
    await work(acting, typists, 5);
    const alone = await work([], typists, 10);
    const calm = await work(acting, typists, SECONDS);
    const settle = await disturb(server);
    const disturbed = await work(acting, typists, SECONDS);
    await settle();
    for (const page of [...typists, ...acting]) page.close();
    return [
      ...echoFigures(`${SESSIONS} sessions, each acting once a second`, calm, alone, 50),
      ...echoFigures(
        'The same, beside a flood, a spin and a large recording',
        disturbed,
        alone,
        100,
      ),
    ];
  });
}

export function measureViewers(): Promise<Figure[]> {
  return withServer(async (server) => {
    const session = await server.host.program(LOOP);
    const pages = await inParallel(VIEWERS, 10, () =>
      PageSocket.join(session, session.links.viewToken),
    );
    const lastArrival = new Map<number, number>();
    for (const page of pages) page.onStep = (step) => lastArrival.set(step, performance.now());
    await session.pdb('restart');
    const sent = new Map<number, number>();
    for (let command = 0; command < COMMANDS; command++) {
      const start = performance.now();
      sent.set((await session.pdb('next')).step, start);
      await sleep(100);
    }
    const last = Math.max(...sent.keys());
    await until(
      () => pages.every(({ steps }) => (steps.at(-1) ?? 0) >= last),
      'the last step to arrive',
    );
    for (const page of pages) page.close();
    const delays = [...sent].map(([step, start]) => (lastArrival.get(step) ?? Infinity) - start);
    return [
      {
        measure: `${VIEWERS} viewers of ${last} steps: those with a step missing, repeated or out of order`,
        value: pages.filter(
          ({ steps }) => steps.length !== last || steps.some((step, at) => step !== at + 1),
        ).length,
        unit: '',
        detail: `the last viewer has a step ${round(percentile(delays, 95))} ms after its command, at p95`,
        atMost: 0,
      },
    ];
  });
}
