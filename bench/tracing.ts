import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { SessionClient } from '../server/testing/api-client';
import type { ProductionServer } from '../server/testing/production-server';
import { median, medianOf, milliseconds, succeed, type Figure } from './measure';
import { options, withServer, WORKLOADS } from './options';

const ROUNDS = 5;
const SIZE = 10_000;

type Workload = typeof WORKLOADS.words;

const words: Workload = { path: options.workload, functions: options.functions.split(',') };

function withSession<T>(
  { path }: Workload,
  size: number,
  work: (session: SessionClient, server: ProductionServer) => Promise<T>,
): Promise<T> {
  return withServer(async (server) => {
    const session = await server.host.program(
      { 'workload.py': readFileSync(path, 'utf8') },
      { run: `python workload.py ${size}` },
    );
    // The sandbox is up and has its files, as it is by the time that anyone gives a command.
    await session.act('eval');
    return work(session, server);
  });
}

/** On a new server each time, so that no round profits from the one before. */
async function fourMoves(
  workload: Workload,
  size: number,
): Promise<{ ms: number; megabytes: number }> {
  const [top, middle, inner] = workload.functions;
  const moves = [
    `call-tree ${top}#1`,
    `step-into ${middle}#${size / 2}`,
    `step-into ${middle}#${size / 2 + 1}`,
    `step-into ${inner}#${size * 3}`,
  ];
  return withSession(workload, size, async (session, server) => {
    const before = residentMegabytes(server.child.pid);
    const ms = await milliseconds(async () => {
      for (const move of moves) await succeed(session.adi(move));
    });
    return { ms, megabytes: residentMegabytes(server.child.pid) - before };
  });
}

function residentMegabytes(pid: number | undefined): number {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) / 1024;
}

function navigation(): Promise<Figure[]> {
  const [top, middle, inner] = words.functions;
  return withSession(words, SIZE, async (session) => {
    await succeed(session.adi(`break ${middle}`));
    const commands: Record<string, (round: number) => string> = {
      'step-into': (round) => `step-into ${inner}#${1 + ((round * 7919) % (SIZE * 6))}`,
      'step-out': () => 'step-out',
      continue: () => 'continue',
      prev: () => 'prev',
      'call-tree': () => `call-tree ${top}#1`,
      'step-into a frame of 10,000 turns': () => `step-into ${top}#1`,
    };
    const samples = new Map(Object.keys(commands).map((name) => [name, [] as number[]]));
    const firstTime: number[] = [];
    // The first pass fetches what the second finds stored.
    for (const isFetched of [false, true]) {
      for (let round = 1; round <= 30; round++) {
        for (const [name, command] of Object.entries(commands)) {
          const ms = await milliseconds(() => succeed(session.adi(command(round))));
          if (isFetched) samples.get(name)?.push(ms);
          else if (name === 'step-into') firstTime.push(ms);
        }
      }
    }
    await succeed(session.pdb(`tbreak ${top}`, 'continue'));
    const next = await medianOf(200, () => succeed(session.pdb('next')));
    return [
      {
        measure: 'step-into a frame that is yet to be fetched, median',
        value: median(firstTime),
        unit: ' ms',
      },
      ...[...samples].map(([name, times]) => ({
        measure: `${name}, median`,
        value: median(times),
        unit: ' ms',
        atMost: 10,
      })),
      { measure: 'pdb next, stored, median', value: next, unit: ' ms', atMost: 10 },
    ];
  });
}

async function measureWorkload(
  name: string,
  workload: Workload,
  atMost: number,
): Promise<Figure[]> {
  const rounds = [];
  for (let round = 1; round <= ROUNDS; round++) {
    const plain = await medianOf(9, () =>
      execFileSync(options.python, [workload.path, String(SIZE)]),
    );
    rounds.push({ plain, ...(await fourMoves(workload, SIZE)) });
  }
  const [plain = 0, ms = 0] = [
    median(rounds.map((each) => each.plain)),
    median(rounds.map((each) => each.ms)),
  ];
  const larger = await fourMoves(workload, SIZE * 25);
  return [
    {
      measure: `Four moves on ${name}, recording included`,
      value: ms / plain,
      unit: '×',
      detail: `${Math.round(ms)} ms`,
      baseline: `A plain run: ${Math.round(plain)} ms`,
      atMost,
    },
    {
      measure: 'The same at two million calls',
      value: larger.ms,
      unit: ' ms',
      detail: `the server grows by ${Math.round(larger.megabytes)} MB`,
    },
  ];
}

export async function measureTracing(): Promise<Figure[]> {
  return [
    ...(await measureWorkload('word scoring', words, 20)),
    ...(await measureWorkload('objects', WORKLOADS.objects, 30)),
    ...(await navigation()),
  ];
}
