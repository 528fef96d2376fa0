import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { SYSTEM } from '@/lib/actors';
import type { TestVisibility } from '@/lib/contract/benchmarks';
import { Refusal } from '@/lib/refusal';
import { plainText } from '@/lib/text';
import type { Documents } from '@/server/2-store/documents';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';
import { Benchmarks } from '@/server/8-features/benchmarks/benchmarks';
import { Datasets } from '@/server/8-features/benchmarks/datasets/datasets';
import type { ComparisonSetup } from '@/server/8-features/comparisons/setup';
import { Grader } from '@/server/8-features/puzzles/grader';
import { HintsAndChecks } from '@/server/8-features/puzzles/hints-and-checks';
import { PuzzleLibrary } from '@/server/8-features/puzzles/library';
import type { Puzzle } from '@/server/8-features/puzzles/puzzle';
import type { Settings } from '../settings';
import { withProgress } from './progress';
import { findPuzzles } from './puzzles';

const PROGRESS_MS = 10_000;

export interface TaskFlags {
  puzzles?: string;
  dataset?: string;
  ids?: string[];
  showTests?: boolean;
  hideTests?: boolean;
}

/** Puzzles, or instances of a data set, that are all known to exist. */
export interface Tasks {
  setup: Pick<ComparisonSetup, 'dataset' | 'tests' | 'tasks'>;
  opener(parts: { sessions: Sessions; sandboxes: SandboxPool; documents: Documents }): Opener;
}

interface Opener {
  open(id: string, signal: AbortSignal): Promise<Session>;
  close(): Promise<void>;
}

/** The items of a flag's value, each once. */
export function listed(flag: string, text: string): string[] {
  const items = new Set(text.split(',').flatMap((item) => item.trim() || []));
  if (!items.size) throw new Refusal(`${flag} names nothing.`);
  return [...items];
}

export function checkTaskFlags({ puzzles, dataset, ids, showTests, hideTests }: TaskFlags): void {
  if (dataset === undefined && (ids || showTests || hideTests))
    throw new Refusal('--ids, --show-tests and --hide-tests need --dataset.');
  if (dataset !== undefined && puzzles !== undefined)
    throw new Refusal('Give --puzzles or --dataset, not both.');
  if (showTests && hideTests) throw new Refusal('Give --show-tests or --hide-tests, not both.');
}

export function chosenTests({ showTests, hideTests }: TaskFlags): TestVisibility | undefined {
  return showTests ? 'shown' : hideTests ? 'hidden' : undefined;
}

export async function tasksOf(settings: Settings, flags: TaskFlags): Promise<Tasks> {
  const { puzzles, dataset } = flags;
  if (dataset === undefined) return puzzleTasks(new PuzzleLibrary(settings.dataDir), puzzles);
  return datasetTasks(settings, existsSync(dataset) ? resolve(dataset) : dataset, flags);
}

async function puzzleTasks(library: PuzzleLibrary, names?: string): Promise<Tasks> {
  const puzzles =
    names === undefined
      ? (await library.list()).puzzles.filter(({ isAdded }) => !isAdded)
      : await findPuzzles(library, listed('--puzzles', names));
  const ids = puzzles.map(({ id }) => id);
  const twice = ids.find((id, at) => ids.indexOf(id) < at);
  if (twice) throw new Refusal(`Two of the puzzles are called ${twice}. Rename one's folder.`);
  return {
    setup: { tasks: ids },
    opener({ sessions, sandboxes }) {
      const grader = new Grader(sandboxes);
      return {
        async open(id) {
          const puzzle = puzzles[ids.indexOf(id)] as Puzzle;
          const session = await sessions.create(SYSTEM, await puzzle.session());
          new HintsAndChecks({ versionFor: async () => puzzle }, grader).follow(session);
          return session;
        },
        close: () => grader.close(),
      };
    },
  };
}

async function datasetTasks(settings: Settings, dataset: string, flags: TaskFlags): Promise<Tasks> {
  const datasets = new Datasets(settings.dataDir, settings.hub);
  const found = await withProgress((step) => datasets.open(dataset, { step }));
  const names = flags.ids
    ? listed('--ids', flags.ids.join())
    : (await found.list({ limit: Infinity })).instances.map(({ id }) => id);
  const entries = names.map((name) => found.find(name));
  const tests = chosenTests(flags) ?? entries[0]?.kind.defaultTests;
  return {
    setup: { dataset, tests, tasks: [...new Set(entries.map(({ id }) => id))] },
    opener({ sessions, sandboxes, documents }) {
      const benchmarks = new Benchmarks({ documents, datasets }, sandboxes);
      return {
        async open(id, signal) {
          const reporter = { step: slowStepsOf(id), signal };
          const task = await benchmarks.newSession({ dataset, id, tests }, reporter);
          const session = await sessions.create(SYSTEM, task);
          benchmarks.follow(session);
          return session;
        },
        close: async () => benchmarks.close(),
      };
    },
  };
}

/** Several tasks start at once, so a pull cannot have a line that updates. It gets one now and then. */
function slowStepsOf(id: string): (message: string) => void {
  let shownAt = performance.now();
  return (message) => {
    if (!message || performance.now() - shownAt < PROGRESS_MS) return;
    shownAt = performance.now();
    console.error(plainText(`${id}: ${message}…`));
  };
}
