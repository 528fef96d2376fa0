import { Semaphore } from 'async-mutex';
import { changedPaths } from '@/lib/files/changes';
import { baseName } from '@/lib/files/paths';
import { isTestFile } from '@/lib/infer-run';
import { diagnose, explainImport, type FailedImport } from '@/lib/diagnosis';
import type { Verdict } from '@/lib/progress';
import type { PuzzleProof } from '@/lib/puzzles';
import { Refusal } from '@/lib/refusal';
import { describeEvaluation, hasFailed, isRealTest, type Evaluation } from '@/lib/test-results';
import { plural } from '@/lib/text';
import { Revision } from '../files/revision';
import { FileRules } from '../files/rules';
import type { Backend } from '../sandbox/backend';
import { prepareSandbox } from '../sandbox/environment';
import { Sandbox } from '../sandbox/sandbox';
import { evaluateIn } from '../session/evaluate';
import type { Puzzle, PuzzleFiles } from './puzzle';

/** When a class finishes together, the rest wait their turn. */
const CHECKS_AT_ONCE = 2;
const CONFIGURATION =
  /^(pytest\.ini|\.pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize\.py|.*\.pth)$/;

/** Judges a fix where its author has never been: in a new sandbox, with the puzzle's own tests. */
export class Grader {
  private readonly turns = new Semaphore(CHECKS_AT_ONCE);
  /** The tests that must pass, by the files and the command that they were found with. */
  private readonly expected = new Map<string, string[]>();

  constructor(private readonly backend: Backend) {}

  /** Nothing of the run comes back but whether it passed. Its output could quote a hidden test. */
  async judge(puzzle: Puzzle, submitted: Revision): Promise<Verdict> {
    const parts = await puzzle.read();
    const original = Revision.of(parts.files);
    const rules = await FileRules.of(original);
    // A new file could stand in for the test runner, or configure it, so only a known one is taken.
    const counts = (path: string): boolean =>
      (parts.files.has(path) || parts.solution.has(path)) &&
      !isTestFile(path) &&
      !/(^|\/)tests?\//.test(path) &&
      !CONFIGURATION.test(baseName(path)) &&
      !rules.isLocked(path);
    const changed = changedPaths(original, submitted);
    const edits = new Map<string, Buffer | null>();
    for (const path of changed.filter(counts))
      edits.set(path, submitted.files.has(path) ? await submitted.read(path) : null);

    const expected = await this.expectedTests(puzzle, parts);
    const { solved: passes, tests } = await this.check(puzzle, parts, original.with(edits));
    const passed = new Set(tests.filter(({ outcome }) => outcome === 'passed').map(({ id }) => id));
    const solved = passes && expected.every((id) => passed.has(id));
    return {
      solved,
      revision: submitted.id,
      ignored: changed.filter((path) => !counts(path)).slice(0, 20),
      explanation: solved ? puzzle.manifest.explanation : undefined,
    };
  }

  /** That it fails as given, and passes with its solution. */
  async prove(puzzle: Puzzle): Promise<PuzzleProof> {
    const no = (text: string): PuzzleProof => ({ ok: false, text });
    try {
      const parts = await puzzle.read();
      const importOf = (run: Evaluation): FailedImport | undefined =>
        explainImport(run, [...parts.files.keys()]);
      const explain = (run: Evaluation): string =>
        [
          `${describeEvaluation(run)}.`,
          run.tests.find(hasFailed)?.id,
          importOf(run)?.advice ?? diagnose(run),
        ]
          .filter(Boolean)
          .join(' ');
      const original = Revision.of(parts.files);
      const given = await this.run(puzzle, parts, original, puzzle.manifest.run);
      if (given.solved) return no('It passes as given, so there is no bug to find.');
      if (importOf(given)?.installable ?? diagnose(given)) return no(explain(given));
      if (!parts.solution.size)
        return {
          ok: true,
          text: `It fails as given (${describeEvaluation(given)}). It has no solution to try.`,
        };

      const solution = original.with(parts.solution);
      const visible = await this.run(puzzle, parts, solution, puzzle.manifest.run);
      if (!visible.solved) return no(`Its solution fails the visible tests: ${explain(visible)}`);
      const whole = await this.check(puzzle, parts, solution);
      if (!whole.solved) return no(`Its solution fails the check: ${explain(whole)}`);
      const hidden = whole.passed - visible.passed;
      if (parts.hidden.size && hidden <= 0)
        return no('Its "check" command runs none of the hidden tests.');
      const { solved, ignored } = await this.judge(puzzle, solution);
      if (!solved)
        return no(
          `Its solution changes ${ignored.join(', ') || 'files'}, which a check takes from the puzzle.`,
        );
      return {
        ok: true,
        text: `It fails as given (${describeEvaluation(given)}), and its solution passes, with ${plural(hidden, 'hidden test')}.`,
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return no(error.message);
    }
  }

  private async expectedTests(puzzle: Puzzle, parts: PuzzleFiles): Promise<string[]> {
    const reference = Revision.of(parts.files).with(parts.solution);
    const { run, check = run, input } = puzzle.manifest;
    const key = JSON.stringify([reference.with(parts.hidden).id, check, input]);
    let ids = this.expected.get(key);
    if (!ids) {
      const { tests, solved } = await this.check(puzzle, parts, reference);
      if (parts.solution.size && !solved)
        throw new Refusal(
          'The puzzle\'s own solution fails, so nothing can be judged. The host can run "sidestep puzzles check".',
        );
      ids = tests.flatMap(({ id, outcome }) => (outcome !== 'skipped' && isRealTest(id) ? id : []));
      this.expected.set(key, ids);
    }
    return ids;
  }

  private check(puzzle: Puzzle, parts: PuzzleFiles, files: Revision): Promise<Evaluation> {
    return this.run(
      puzzle,
      parts,
      files.with(parts.hidden),
      puzzle.manifest.check ?? puzzle.manifest.run,
    );
  }

  private run(
    puzzle: Puzzle,
    parts: PuzzleFiles,
    files: Revision,
    run: string,
  ): Promise<Evaluation> {
    return this.turns.runExclusive(async () => {
      const prepared = await prepareSandbox(
        await Sandbox.open(await this.backend.with(puzzle.environment, () => {})),
        puzzle.environment,
        Revision.of(parts.files),
      );
      try {
        return await evaluateIn(prepared, files, {
          run,
          input: puzzle.manifest.input,
          expectedOutput: puzzle.manifest.expectedOutput,
        });
      } finally {
        await prepared.sandbox.close();
      }
    });
  }
}
