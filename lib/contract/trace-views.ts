import { z } from 'zod';
import { valueTree } from './debugger';
import { count, flag, text, texts } from './fields';
import { call, traceStep, treeCall } from './trace';

/** `inside` is the first page of its own calls, if it is shown expanded. */
export type CallRow = z.infer<typeof treeCall> & { inside?: CallPage };
const callRow: z.ZodType<CallRow> = treeCall
  .extend({ inside: z.lazy(() => callPage).optional() })
  .meta({ id: 'CallRow' });

export const callPage = z.object({
  calls: z.array(callRow),
  total: count,
  /** Failing calls on later pages, so that the failing path can be followed without paging. */
  laterFailures: z.array(callRow),
});
export type CallPage = { calls: CallRow[]; total: number; laterFailures: CallRow[] };

const loopPosition = z.object({
  line: count,
  turn: count,
  turns: count,
  /** The step with which this run of the loop began. */
  start: count,
  /** The iterations that take an unusual path through the loop's body. */
  odd: z.array(count),
});
export type LoopPosition = z.infer<typeof loopPosition>;

/** A number, at the end of each turn of a loop. A long loop keeps its highs and lows. */
const series = z.object({
  name: text,
  points: z.array(z.object({ turn: count, step: count, value: z.number(), text })),
});
export type Series = z.infer<typeof series>;

export const loopCharts = z.object({ line: count, turns: count, series: z.array(series) });
export type LoopCharts = z.infer<typeof loopCharts>;

/** One call, or without a `frame`, `count` small ones. `start` and `size` are numbers of calls. */
const callBar = z
  .object({ frame: text, label: text, name: text, call: text, failing: flag })
  .partial()
  .extend({ depth: count, start: z.number(), size: count, count });
export type CallBar = z.infer<typeof callBar>;

export const callTimeline = z.object({
  bars: z.array(callBar),
  total: count,
  /** Deeper calls are left out. */
  isCut: z.boolean(),
  caller: text.optional(),
});
export type CallTimeline = z.infer<typeof callTimeline>;

const caller = call.pick({ frame: true, args: true, unread: true });
export type Caller = z.infer<typeof caller>;

/** A frame as it was just after one of its steps. */
export const frameView = z.object({
  call,
  file: text,
  revision: text,
  /** Of this function, in the whole run. */
  callCount: count,
  /** Outermost first, each with the frame that it called on the way here. */
  ancestors: z.array(caller.extend({ label: text, callee: text })),
  firstLine: count,
  source: texts,
  /** 0 is the call before its first line. */
  step: count,
  stepCount: count,
  line: count.optional(),
  /** Which execution of its line this step is. */
  visit: count,
  /** For each line that has run, the last step that ran it. */
  notes: z.array(traceStep),
  loops: z.array(loopPosition),
  variables: z.array(valueTree),
  warnings: texts,
});
export type FrameView = z.infer<typeof frameView>;

const laneStep = traceStep.extend({
  frame: text,
  label: text,
  /** The line assigns to this variable the value that it already had. */
  unchanged: z.object({ name: text, value: text }).optional(),
});
export type LaneStep = z.infer<typeof laneStep>;

/** How the threads interleaved, with one lane for each. */
export const lanes = z.object({
  threads: texts,
  /** A turn lasts until another thread runs a line. */
  turns: z.array(
    z.object({ thread: count, head: z.array(laneStep), leftOut: count, tail: z.array(laneStep) }),
  ),
  total: count,
});
export type Lanes = z.infer<typeof lanes>;

/** `name` is the shortest that is unambiguous. */
export const functionName = z.object({ name: text, calls: count });
export type FunctionName = z.infer<typeof functionName>;
