import { z } from 'zod';
import { changedPaths } from '@/lib/files/changes';
import { Refusal } from '@/lib/refusal';
import { formatRunCommand, parseRunCommand } from '@/lib/run-command';
import type { Revision } from '../files/revision';
import type { Session } from '../session/session';
import type { PuzzleLibrary } from './library';
import { manifest, Puzzle, PUZZLE_FORMAT } from './puzzle';

export const puzzleDraft = manifest
  .pick({
    title: true,
    story: true,
    difficulty: true,
    concepts: true,
    hints: true,
    explanation: true,
  })
  .extend({
    /** With `first`, what has changed since is the solution. */
    start: z.enum(['first', 'now']),
    /** Test files, as they are now, that only the check gets. */
    hidden: z.array(z.string()).default([]),
  });

export async function saveAsPuzzle(
  library: PuzzleLibrary,
  session: Session,
  { start, hidden, ...fields }: z.infer<typeof puzzleDraft>,
): Promise<Puzzle> {
  await session.save();
  const { workspace, log, machine } = session;
  const { head } = workspace;
  const given = start === 'now' ? head : await workspace.revision(log.state.firstRevision);
  const read = async (revision: Revision, paths: string[]): Promise<Map<string, Buffer>> =>
    new Map(
      await Promise.all(paths.map(async (path) => [path, await revision.read(path)] as const)),
    );
  const isShown = (path: string): boolean => !hidden.includes(path);
  const parts = {
    files: await read(given, [...given.files.keys()].filter(isShown)),
    hidden: await read(head, hidden),
    solution: await read(
      head,
      changedPaths(given, head).filter((path) => isShown(path) && head.files.has(path)),
    ),
  };
  if (!parts.files.size) throw new Refusal('A puzzle needs at least one file that is not hidden.');

  const { run, include, input, expectedOutput } = log.state.setup;
  const command = parseRunCommand(run);
  const visible = command.args.filter(isShown);
  // A command that names no file finds the hidden tests by itself.
  const namesFiles = visible.some((arg) => arg.endsWith('.py'));
  const written = {
    format: PUZZLE_FORMAT,
    ...fields,
    run: formatRunCommand({ ...command, args: visible }),
    check:
      hidden.length && namesFiles
        ? formatRunCommand({ ...command, args: [...visible, ...hidden] })
        : undefined,
    include,
    input,
    expectedOutput,
    ...machine.environment,
  } as const;
  return library.add(fields.title, (folder) => Puzzle.write(folder, written, parts));
}
