import { z } from 'zod';
import { count, exitCode, flag, id, text, texts } from './fields';

/** How to record a run that is too large to take whole. */
const recordOptions = z.object({
  /** With its imports and all of its tests. */
  all: flag,
  /** Every line in one run, as far as the budget goes. */
  lines: flag,
  /** This test, in place of the first that fails. */
  test: text.optional(),
  /** What was typed under pdb, in place of the session's input. */
  input: text.optional(),
  /** The step of an answer. Only what the program does for that request is recorded. */
  request: count.optional(),
});
export type RecordOptions = z.infer<typeof recordOptions>;

/** What two runs of one command are compared by. */
const runOutcome = z.object({
  exitCode,
  failed: texts,
  /** Only for a program that has no tests and did not crash: a test runner's timings differ. */
  output: text.optional(),
});
export type RunOutcome = z.infer<typeof runOutcome>;

export const recordingSummary = z
  .object({
    id,
    revision: id,
    run: text,
    frames: count,
    steps: count,
    /** How the run ended, as a sentence. */
    outcome: text,
    /** What the recording lacks, and why. */
    warnings: texts,
    /** Those of subprocesses included. */
    threads: count,
    hasSubprocesses: flag,
    result: runOutcome,
    /** The outcome of the same command when run without the recorder. */
    plain: runOutcome.optional(),
    /** It holds only one `test`, or the script without what its imports run. */
    narrowed: z.enum(['script', 'test']).optional(),
    test: text.optional(),
    /** It holds calls only. Lines and values are fetched as they are looked at. */
    callsFirst: flag,
    options: recordOptions.optional(),
  })
  .meta({ id: 'Recording' });
export type RecordingSummary = z.infer<typeof recordingSummary>;

/** `function` is `path:qualified.name`. */
const functionBreakpoint = z.object({ function: text, condition: text.optional() });
export type FunctionBreakpoint = z.infer<typeof functionBreakpoint>;

/** Each actor has their own. Breakpoints outlive a recording; the frame does not. */
export const adiPosition = z.object({
  recording: text.optional(),
  frame: text.optional(),
  breakpoints: z.array(functionBreakpoint),
});
export type AdiPosition = z.infer<typeof adiPosition>;
