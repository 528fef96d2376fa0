import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dashboard } from '@/lib/contract/classes';
import { messageOf } from '@/lib/refusal';
import { plural } from '@/lib/text';
import { packagePath } from '@/server/1-core/package';
import { createClass, firstPuzzle, joinClass, openPuzzle } from './classroom';
import { median, milliseconds, percentile, round, type Figure } from './measure';
import { withServer } from './options';
import { DEFAULT_SANDBOXES, inParallel, untilReady } from './rig';

const STUDENTS = 300;
const DASHBOARD_MS = 1000;
/** The students' fixes are spread evenly over this time. */
const FIXING_MS = 30_000;

/**
 * More students than sandboxes. All open a puzzle at the same moment, which runs its tests. Then all
 * fix it and keep their pages open, so a third of them need the sandbox of someone who has finished.
 */
export function measureHall(): Promise<Figure[]> {
  return withServer(async (server) => {
    const { host } = server;
    const puzzle = await firstPuzzle(host);
    const solution = packagePath('puzzles', puzzle, 'solution');
    const edits = readdirSync(solution).map((path) => ({
      path,
      code: readFileSync(join(solution, path), 'utf8'),
    }));
    const code = await createClass(host, puzzle, STUDENTS);
    const students = await inParallel(STUDENTS, 4, (at) => joinClass(host, code, at));
    const warming = await milliseconds(async () => {
      // In parts, since each wait has a time limit.
      for (const part of [1, 2, 3, 4]) await untilReady(server, (DEFAULT_SANDBOXES * part) / 4);
    });

    const { pollMs } = await host.as(students[0]?.token).call('GET', '/student');
    const polls: number[] = [];
    const errors: string[] = [];
    const note = (error: unknown): void => void errors.push(messageOf(error));
    let [isOpen, mostWaiting] = [true, 0];
    const repeat = async (everyMs: number, ask: () => Promise<unknown>): Promise<void> => {
      for (await sleep(Math.random() * everyMs); isOpen; await sleep(everyMs))
        await ask().catch(note);
    };
    const count = async (wanted: string): Promise<number> => {
      const board = (await host.call('GET', `/classes/${code}`)) as Dashboard;
      return board.students.filter(({ cells }) => cells[0]?.standing === wanted).length;
    };
    const polling = Promise.all([
      ...students.map((student) =>
        repeat(pollMs, async () =>
          polls.push(await milliseconds(() => student.call('GET', '/student'))),
        ),
      ),
      repeat(DASHBOARD_MS, async () => {
        mostWaiting = Math.max(mostWaiting, await count('waiting'));
      }),
    ]);

    const start = performance.now();
    const opened = await Promise.all(
      students.map(async (student) => {
        const { page, check } = await openPuzzle(student, puzzle);
        await page.act('eval');
        return { page, check, ms: performance.now() - start };
      }),
    );
    const opening = opened.map(({ ms }) => ms);
    const told = opened.filter(({ page }) => page.hasWaited).length;
    const shown = mostWaiting;

    const fixing = await Promise.all(
      opened.map(async ({ page, check }, at) => {
        await sleep((FIXING_MS * at) / STUDENTS);
        return milliseconds(async () => {
          for (const edit of edits) await page.act('rewrite', edit);
          await page.act('eval');
          await check();
        });
      }),
    );
    const solved = await count('solved');
    isOpen = false;
    await polling;
    for (const { page } of opened) page.close();

    const longest = (times: number[]): Pick<Figure, 'value' | 'unit' | 'atMost'> => ({
      value: Math.max(...times) / 1000,
      unit: ' s',
      atMost: 60,
    });
    return [
      {
        measure: `${STUDENTS} students open a puzzle at once: the last has its tests' result`,
        ...longest(opening),
        detail: `median ${round(median(opening) / 1000)} s; ${told} pages showed a place in the queue, and the dashboard up to ${shown} as waiting; the pool took ${round(warming / 1000)} s to fill beforehand`,
        hasFailed: !told || !shown,
      },
      {
        measure: `They all fix it within ${FIXING_MS / 1000} s: the longest wait for the tests and the check`,
        ...longest(fixing),
        detail: `median ${round(median(fixing) / 1000)} s; ${solved} solved`,
        hasFailed: solved < STUDENTS,
      },
      {
        measure: "A student's poll meanwhile, median",
        value: median(polls),
        unit: ' ms',
        detail: [
          `p95 ${round(percentile(polls, 95))} ms`,
          plural(errors.length, 'error'),
          ...errors.slice(0, 1),
        ].join(', '),
      },
    ];
  });
}
