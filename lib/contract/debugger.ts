import { z } from 'zod';
import { count, exitCode, flag, id, text, texts } from './fields';
import { objectGraph } from './objects';

/** A value laid out for a pane in which it can be expanded. */
export const valueTree = z
  .object({
    name: text,
    text,
    get children() {
      return z.array(valueTree).optional();
    },
    /** For a watch whose expression raised; `text` is then the exception. */
    failed: flag,
  })
  .meta({ id: 'ValueTree' });
export type ValueTree = z.infer<typeof valueTree>;

export const breakpoint = z.object({
  path: text.max(2000),
  line: z.int(),
  enabled: z.boolean(),
  temporary: z.boolean(),
  condition: text.optional(),
  /** Set by `break NAME`, which stops on entering that function. */
  function: text.max(2000).optional(),
});
export type Breakpoint = z.infer<typeof breakpoint>;

const stackEntry = z.object({
  file: text,
  line: z.int(),
  function: text,
  /** Its frame id in a recording of the same run. */
  frame: text.nullish(),
  /** Its frame id in a recording of only the current test, or of the script without its imports. */
  narrowed: text.nullish(),
  /** How many frames of a deep recursion are left out between the one before and this. */
  folded: count.optional(),
});
export type StackEntry = z.infer<typeof stackEntry>;

export const STOP_REASONS = [
  'entry',
  'step',
  'breakpoint',
  'pause',
  'replay',
  'exception',
  'post-mortem',
] as const;

const stop = z.object({
  reason: z.enum(STOP_REASONS),
  /** Outermost first. */
  stack: z.array(stackEntry),
  /** The test that started last. */
  test: text.nullish(),
  /** An index into `stack`. */
  selected: z.int(),
  /** The frames of a subprocess have no ids. */
  isSubprocess: flag,
  /** Which of the locals are parameters of the selected call. */
  parameters: texts.optional(),
  locals: z.array(valueTree),
  globals: z.array(valueTree),
  watches: z.array(valueTree),
  /** Up to the selected frame. Stops stored before 0.4.0 have none. */
  objects: objectGraph.optional(),
});
export type Stop = z.infer<typeof stop>;

/** `revision` and `run` are the files and the command that the process was started with. */
export const debuggerState = z
  .discriminatedUnion('state', [
    z.object({ state: z.literal('paused'), revision: id, run: text, stop }),
    z.object({ state: z.enum(['running', 'input']), revision: id, run: text }),
    z.object({ state: z.literal('exited'), exitCode }),
  ])
  .meta({ id: 'DebuggerState' });
export type DebuggerState = z.infer<typeof debuggerState>;
