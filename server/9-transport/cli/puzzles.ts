import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { plural } from '@/lib/text';
import { describeDatabase } from '@/server/2-store/database-url';
import { PUZZLES_FOLDER } from '@/server/2-store/documents';
import { withFiles } from '@/server/2-store/open';
import { SandboxPool } from '@/server/3-sandbox/pool';
import { selectBackend, type Selection } from '@/server/3-sandbox/select';
import { Grader } from '@/server/8-features/puzzles/grader';
import { installPuzzles } from '@/server/8-features/puzzles/install';
import { PuzzleLibrary } from '@/server/8-features/puzzles/library';
import { prove } from '@/server/8-features/puzzles/proof';
import { Puzzle } from '@/server/8-features/puzzles/puzzle';
import type { Settings } from '../settings';
import { withProgress } from './progress';

export async function addPuzzles(settings: Settings, source: string): Promise<void> {
  const { dataDir, database } = settings;
  const added = await withLibrary(settings, (library) =>
    withGrader(settings, (grader) =>
      withProgress(
        () => installPuzzles({ library, grader }, source),
        'Reading and running the puzzles',
      ),
    ),
  );
  for (const { id, manifest } of added)
    console.log(
      `${id}${manifest.needsNetwork ? ': it needs the network, which a sandbox does not have' : ''}`,
    );
  console.log(
    `Added ${plural(added.length, 'puzzle')} to the gallery, in ${database ? describeDatabase(database.url) : join(dataDir, PUZZLES_FOLDER)}`,
  );
}

export function checkPuzzles(settings: Settings, names: string[]): Promise<void> {
  return withLibrary(settings, (library) => checkIn(library, settings, names));
}

function withLibrary<T>(
  settings: Settings,
  work: (library: PuzzleLibrary) => Promise<T>,
): Promise<T> {
  return withFiles(settings, (files) =>
    work(new PuzzleLibrary(files.puzzleRoot, files.puzzleCopy)),
  );
}

async function checkIn(library: PuzzleLibrary, settings: Settings, names: string[]): Promise<void> {
  const { puzzles, problems } = names.length
    ? { puzzles: await findPuzzles(library, names), problems: [] }
    : await library.list();
  for (const problem of problems) console.log(`FAIL  ${problem}`);
  let failures = problems.length;
  await withGrader(settings, async (grader) => {
    for (const puzzle of puzzles) {
      const { ok, text } = await prove(grader, puzzle);
      console.log(`${ok ? 'ok  ' : 'FAIL'}  ${puzzle.id}: ${text}`);
      failures += Number(!ok);
    }
  });
  if (failures) process.exitCode = 1;
}

/** A command has no visitors to keep sandboxes ready for. */
export function coldPool(backend: Selection['backend']): SandboxPool {
  return new SandboxPool({ ...backend, limits: { ...backend.limits, warmSandboxes: 0 } });
}

async function withGrader<T>(settings: Settings, work: (grader: Grader) => Promise<T>): Promise<T> {
  const { backend } = await withProgress((progress) => selectBackend(settings, progress));
  const sandboxes = coldPool(backend);
  const grader = new Grader(sandboxes);
  try {
    return await work(grader);
  } finally {
    await grader.close();
    await sandboxes.close();
  }
}

/** Each name is a puzzle's folder, or its id in the library. */
export function findPuzzles(library: PuzzleLibrary, names: string[]): Promise<Puzzle[]> {
  return Promise.all(
    names.map((name) =>
      existsSync(join(name, 'puzzle.json'))
        ? Puzzle.load(basename(resolve(name)), name)
        : library.get(name),
    ),
  );
}
