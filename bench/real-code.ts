import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatCount } from '@/lib/text';
import { packagePath } from '@/server/1-core/package';
import type { SessionClient } from '../server/testing/api-client';
import { temporaryFolder } from '../server/testing/environment';
import type { ProductionServer } from '../server/testing/production-server';
import { filesIn } from '../server/testing/projects';
import { footprintOf } from './footprint';
import { median, medianOf, milliseconds, succeed, type Figure } from './measure';
import { installedProjects, options, withServer } from './options';

const ROUNDS = 5;
const SANDBOX_MB = 1024;
const TESTS = 'sympy/test_symbolic.py';

/** In milliseconds. */
interface Round {
  plain: number;
  evaluation: number;
  times: number[];
}

/** SymPy with the benchmark's tests, and with mpmath beside it, which no sandbox image has. */
function makeProject(): string {
  const projects = installedProjects();
  const folder = temporaryFolder();
  const mpmath = execFileSync(
    join(projects, 'python'),
    ['-c', 'import mpmath; print(*mpmath.__path__)'],
    { encoding: 'utf8' },
  );
  const filter = (path: string): boolean => !path.endsWith('__pycache__');
  cpSync(join(projects, 'sympy'), folder, { recursive: true, filter });
  cpSync(mpmath.trim(), join(folder, 'mpmath'), { recursive: true, filter });
  cpSync(packagePath('bench', 'symbolic.py'), join(folder, TESTS));
  return folder;
}

/** The memory of a sandbox's processes at its highest while `work` goes on, and that of its files. */
async function peakMegabytes(
  server: ProductionServer,
  session: SessionClient,
  work: Promise<unknown>,
): Promise<number> {
  let [peak, isOver] = [0, false];
  const watched = work.finally(() => (isOver = true));
  while (!isOver) {
    peak = Math.max(peak, (await footprintOf(server)).sandboxes);
    await sleep(100);
  }
  await watched;
  return peak + parseInt((await session.act('shell', { command: 'du -sm ..' })).data.output);
}

export async function measureRealCode(): Promise<Figure[]> {
  const folder = makeProject();
  const files = await filesIn(folder);
  const env = { ...process.env, PYTHONDONTWRITEBYTECODE: '' };
  const plainRun = (test: string): Promise<unknown> =>
    once(
      spawn(options.python, ['-m', 'pytest', `${TESTS}::${test}`], {
        cwd: folder,
        env,
        stdio: 'ignore',
      }),
      'exit',
    );

  /** Each round is a new recording, in a sandbox that has run the test before. */
  const measure = (test: string, frames: string[]) =>
    withServer(async (server) => {
      const session = await server.host.program(files, {
        run: `python -m pytest ${TESTS}::${test}`,
      });
      await session.act('eval');
      await plainRun(test);
      const moves = ['record', ...frames.map((frame) => `step-into ${frame}`)];
      const rounds: Round[] = [];
      for (let round = 1; round <= ROUNDS; round++) {
        const plain = await medianOf(3, () => plainRun(test));
        const evaluation = await milliseconds(() => session.act('eval'));
        const times = [];
        for (const move of moves) times.push(await milliseconds(() => succeed(session.adi(move))));
        rounds.push({ plain, evaluation, times });
      }
      const megabytes = await peakMegabytes(server, session, session.adi(...moves));
      const [{ recording }] = await session.events('recorded');
      const plain = median(rounds.map((round) => round.plain));
      const figure = (what: string, atMost: number, timeOf: (round: Round) => number): Figure => ({
        measure: `SymPy, ${formatCount(recording.frames)} calls: ${what}`,
        value: median(rounds.map((round) => timeOf(round) / round.plain)),
        unit: '×',
        detail: `${Math.round(median(rounds.map(timeOf)))} ms`,
        baseline: `A plain run: ${Math.round(plain)} ms`,
        atMost,
      });
      return { figure, megabytes };
    });

  try {
    const medium = await measure('test_medium', [
      'sympy/simplify/simplify.py:simplify#1',
      'Mul.flatten#-1',
    ]);
    const frames = ['test_long#1', 'heurisch#1', 'Mul.flatten#300', 'Add.flatten#-1'];
    const long = await measure('test_long', frames);
    return [
      medium.figure('call-tree and two frames', 3, ({ times }) =>
        times.reduce((sum, ms) => sum + ms),
      ),
      medium.figure('a second eval', 1.3, ({ evaluation }) => evaluation),
      long.figure('the first answer', 8, ({ times }) => times[0] ?? NaN),
      ...frames.map((frame, at) =>
        long.figure(`step-into ${frame}`, 1, ({ times }) => times[at + 1] ?? NaN),
      ),
      long.figure('a second eval', 1.3, ({ evaluation }) => evaluation),
      {
        measure: "The sandbox's memory and files for that test, at most",
        value: long.megabytes,
        unit: ' MB',
        atMost: SANDBOX_MB,
      },
    ];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
