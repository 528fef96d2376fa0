import type { PuzzleProof } from '@/lib/contract/puzzles';
import type { Evaluation } from '@/lib/contract/test-results';
import { Refusal } from '@/lib/refusal';
import { checkRunCommand } from '@/lib/running/check-run-command';
import { diagnose, explainImport, type FailedImport } from '@/lib/running/diagnosis';
import { describeEvaluation, hasFailed } from '@/lib/running/test-results';
import { plural } from '@/lib/text';
import type { Revision } from '@/server/2-store/revision';
import type { Grader } from './grader';
import type { Shelf } from './library';
import { Puzzle, startOf } from './puzzle';

/** What adding or editing a puzzle needs. */
export interface AuthoringParts {
  library: Shelf;
  grader: Grader;
}

/** Checks that the puzzle fails as given, and passes with its solution. */
export async function prove(grader: Grader, puzzle: Puzzle): Promise<PuzzleProof> {
  try {
    return { ok: true, text: await proveOrRefuse(grader, puzzle) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ok: false, text: error.message };
  }
}

/** Proves the puzzle in a folder, and marks it as a draft exactly if that fails. */
export async function proveFolder(
  grader: Grader,
  name: string,
  folder: string,
): Promise<PuzzleProof> {
  const puzzle = await Puzzle.load(name, folder);
  const proof = await prove(grader, puzzle);
  await Puzzle.write(folder, { ...puzzle.manifest, draft: proof.ok ? undefined : proof.text });
  return proof;
}

async function proveOrRefuse(grader: Grader, puzzle: Puzzle): Promise<string> {
  const parts = await puzzle.read();
  const { run, input, expectedOutput, setup } = puzzle.manifest;
  const paths = [...parts.files.keys()];
  const original = startOf(parts);
  const runVisible = (files: Revision): Promise<Evaluation> =>
    grader.evaluate(puzzle.environment, original, files, { run, input, expectedOutput });
  const importOf = (ran: Evaluation): FailedImport | undefined => explainImport(ran, paths);
  const explain = (ran: Evaluation): string =>
    [
      `${describeEvaluation(ran)}.`,
      ran.tests.find(hasFailed)?.id,
      importOf(ran)?.advice ?? diagnose(ran),
    ]
      .filter(Boolean)
      .join(' ');

  if (!setup?.length) checkRunCommand(run, paths);
  const given = await runVisible(original);
  if (given.solved) throw new Refusal('It passes as given, so there is no bug to find.');
  if (importOf(given)?.installable ?? diagnose(given)) throw new Refusal(explain(given));
  const fails = `It fails as given (${describeEvaluation(given)})`;
  if (!parts.solution.size) return `${fails}. It has no solution to try.`;

  const solution = original.with(parts.solution);
  const visible = await runVisible(solution);
  if (!visible.solved)
    throw new Refusal(`Its solution fails the visible tests: ${explain(visible)}`);
  const { reference } = await grader.baselineOf(puzzle);
  if (!reference.solved) throw new Refusal(`Its solution fails the check: ${explain(reference)}`);
  const hidden = reference.passed - visible.passed;
  if (parts.hidden.size && hidden <= 0)
    throw new Refusal('Its "check" command runs none of the hidden tests.');
  const { solved, ignored } = await grader.judge(puzzle, solution);
  if (!solved)
    throw new Refusal(
      `Its solution changes ${ignored.join(', ') || 'files'}, which a check takes from the puzzle.`,
    );
  if ((await grader.judge(puzzle, original)).solved)
    throw new Refusal(
      'It passes the check with no fix: its solution changes only tests, or the check leaves out those that fail.',
    );
  return `${fails}, and its solution passes, with ${plural(hidden, 'hidden test')}.`;
}
