import { z } from 'zod';
import { count, exitCode, flag, id, text, texts } from './fields';
import { figure } from './outputs';

export const OUTCOMES = ['passed', 'failed', 'error', 'skipped'] as const;

/** `file` and `line` are the innermost place in the user's code that the exception passed. */
const failure = z.object({ message: text, file: text, line: z.int() }).partial();
export type Failure = z.infer<typeof failure>;

const testResult = failure.extend({ id: text, outcome: z.enum(OUTCOMES) });
export type TestResult = z.infer<typeof testResult>;

/** The result of the `eval` tool: one run of the session's command. */
export const evaluation = z
  .object({
    passed: count,
    failed: count,
    solved: z.boolean(),
    tests: z.array(testResult),
    exitCode,
    crash: failure.optional(),
    /** Present when the session has an expected output and there are no tests. */
    outputMatches: flag,
    output: text,
    revision: id,
    run: text,
    /** What it ran with. Results stored by 0.1.0 lack it. */
    given: z.object({ input: text, expectedOutput: text }).partial().optional(),
    /** What the run showed, with `plt.show()` or at the end of a notebook's cell. */
    figures: z.array(figure).optional(),
    /** It was stopped while it listened on a port. */
    isServer: flag,
    /** One test was asked for, so this says nothing of the others. */
    partial: z.boolean(),
    /** It passed, and the session has a check that has the last word. */
    awaitsCheck: flag,
    /** It passed with no check, but these test files, or parts of the set-up, had been changed. */
    editedTests: texts.optional(),
  })
  .meta({ id: 'Evaluation' });
export type Evaluation = z.infer<typeof evaluation>;

/** The result of a session's check, which runs the original tests and any hidden ones. */
export const verdict = z.object({
  solved: z.boolean(),
  revision: id,
  /** Files whose changes the check left out, such as tests. */
  ignored: texts,
  /** A puzzle's comes only once it is solved. A benchmark's has counts, and names no test. */
  explanation: text.optional(),
});
export type Verdict = z.infer<typeof verdict>;

export const SOLVE_STATUSES = [
  /** The tests have not been run on these files. */
  'untested',
  'failing',
  /** The tests pass, and the session's check has not yet run. */
  'unchecked',
  /** The check failed. */
  'rejected',
  /** There is no check, and the tests pass only after they were edited. */
  'tests-edited',
  /** There is no check, and no bug has shown: the tests passed from the start, or there are none. */
  'nothing-failed',
  'solved',
] as const;
export const solveStatus = z.enum(SOLVE_STATUSES);
export type SolveStatus = z.infer<typeof solveStatus>;

/** One edit that the `try` tool ran the tests on. */
const trial = z.object({
  path: text,
  start: count,
  end: count,
  code: text,
  solved: z.boolean(),
  passed: count,
  outcome: text,
  /** With `all`: the share of the steps that go differently, in tests that passed and that failed. */
  change: z.object({ passing: z.number(), failing: z.number() }).optional(),
});
export type Trial = z.infer<typeof trial>;

export const trials = z.object({
  /** With `all`, only those that pass, and the one that changes least is first. */
  trials: z.array(trial),
  /** With `all`: how many ran, and the indexes in `edits` of those that were stopped as too slow. */
  tried: count.optional(),
  slow: z.array(count).optional(),
  /** Edits that the time limit left out. */
  untried: count,
  seconds: z.number(),
});
export type Trials = z.infer<typeof trials>;
