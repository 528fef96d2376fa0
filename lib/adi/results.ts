import type { RunOutcome } from './plain-outcome';

/** How to record a run that is too large to take whole. */
export interface RecordOptions {
  /** With its imports and all of its tests. */
  all?: boolean;
  /** Every line in one run, as far as the budget goes. */
  lines?: boolean;
  /** This test, in place of the first that fails. */
  test?: string;
  /** What was typed under pdb, in place of the session's input. */
  input?: string;
}

export interface RecordingSummary {
  id: string;
  revision: string;
  run: string;
  frames: number;
  steps: number;
  /** How the run ended, as a sentence. */
  outcome: string;
  /** What the recording lacks, and why. */
  warnings: string[];
  threads: number;
  /** Their threads are among those counted. */
  hasSubprocesses?: boolean;
  result: RunOutcome;
  /** Of a plain run made beside it. */
  plain?: RunOutcome;
  /** It holds only one `test`, or the script without what its imports run. */
  narrowed?: 'script' | 'test';
  test?: string;
  /** It holds calls only. Lines and values are fetched as they are looked at. */
  callsFirst?: boolean;
  options?: RecordOptions;
}

export interface FunctionBreakpoint {
  /** `path:qualified.name` */
  function: string;
  condition?: string;
}

/** Each actor has their own. Breakpoints outlive a recording; the frame does not. */
export interface AdiPosition {
  recording?: string;
  frame?: string;
  breakpoints: FunctionBreakpoint[];
}

/** How a call ended. With none of these, it had not ended when the run did. */
export interface Ending {
  returned?: string;
  raised?: string;
  /** A generator that was left or closed at a `yield`. */
  suspended?: true;
  /** In a step's results: what a generator yielded to that step, without ending. */
  gave?: string;
  /** The recording stops inside it, while the run went on. */
  unfinished?: true;
}

export interface Call extends Ending {
  frame: string;
  /** The shortest id that names the same frame. */
  label: string;
  args: Record<string, string>;
  /** The first few values that a generator yielded, and how many there were. */
  yielded?: { values: string[]; count: number };
  /** The exception that failed a test or the run passed through it, or the run ended in it. */
  failing?: true;
  /** Set on a thread's first call. */
  thread?: string;
  /** Its arguments and result could not be fetched. */
  unread?: true;
  /** Its values come from a second run that went differently. */
  diverged?: boolean;
}

/** Calls that a tree leaves out. */
export interface FoldedCalls {
  folded: number;
  functions: string[];
}

export interface CallNode extends Call {
  /** All its direct calls, however many of them `children` shows. */
  callCount: number;
  /** The decorators' wrappers that it was called through, outermost first. */
  via?: string[];
  children: (CallNode | FoldedCalls)[];
}

export interface CallTree {
  /** The failing test that the tree starts from. */
  test?: string;
  roots: (CallNode | FoldedCalls)[];
  /** The run is large, and the recording holds only a part of it. */
  narrowed?: 'script' | 'test';
  warnings?: string[];
}

export interface TraceStep {
  /** Counted from 1 within the frame. */
  number: number;
  line: number;
  source: string;
  changes: Record<string, string>;
  /** Changes that another thread or task made while this line ran or waited. */
  elsewhere?: Record<string, string>;
  calls: string[];
  /**
   * A few of `calls`, each with how it ended, and for a decorator's wrapper the call that it `wraps`.
   * Steps stored by 0.1.0 have no `frame`, and their results are of the first few calls.
   */
  results: (Ending & { frame?: string; label: string; wraps?: string })[];
  moreCalls?: number;
  deleted?: string[];
  raised?: string;
  yielded?: string;
  /** Set on the first step of a turn of a loop. */
  turn?: { number: number; of: number };
}

/** Steps that a trace leaves out, before the step at index `at` of its `steps`. */
export interface Fold {
  at: number;
  firstStep: number;
  steps: number;
  /** Set when they are whole turns of a loop. */
  turns?: { first: number; count: number; line: number };
}

/** A Frame Lifetime Trace. */
export interface Trace extends Call {
  file: string;
  caller: string | null;
  calledAt?: number;
  test?: string;
  /** Globals and enclosing variables that its code names, as they were when it began. */
  context: Record<string, string>;
  steps: TraceStep[];
  stepCount: number;
  folds: Fold[];
  warnings: string[];
}

/** A line or a call that had a part in a variable's value. */
export interface Cause extends Pick<TraceStep, 'calls' | 'results'> {
  how: 'changed' | 'argument' | 'elsewhere' | 'returned' | 'called';
  /** How many frames away from the one that was asked about. */
  depth: number;
  frame: string;
  label: string;
  file: string;
  step?: number;
  line?: number;
  source?: string;
  name?: string;
  value?: string;
  /** The variables that the line names, as they were before it. */
  inputs: Record<string, string>;
}

export interface Why {
  causes: Cause[];
  leftOut: number;
  warnings?: string[];
}

/** A line of a recorded call. */
export interface Spot {
  frame: string;
  label: string;
  file: string;
  line: number;
  step?: number;
  source: string;
}

export interface Found {
  /** What was looked for. */
  wanted: string;
  /** Outermost first: the calls that lead to the line, each with the line that leads on. */
  chain: (Call & Partial<Pick<Spot, 'line' | 'step'>>)[];
  /** `effect` is what the line did, such as `total = 55` or `returned 55`. */
  origin?: Spot & { effect: string };
  /** The line that wrote it as an expression, if below that only operators and constructors follow. */
  expression?: Spot & { effect: string };
  warnings: string[];
}

export interface Change extends Partial<Spot> {
  /** Whether this is how the value was `first` seen, or it changed `on` or `before` that line. */
  when: 'first' | 'on' | 'before';
  value: string;
}

export interface History {
  name: string;
  /** What asks for it, to which `--from N` can be added. */
  command: string;
  /** Oldest first, from number `from`. Number 0 is the value as it was first seen. */
  changes: Change[];
  from: number;
  count: number;
  /** The newest, if the list stops short of it. */
  last?: Change;
  warnings: string[];
}

export interface ValueDifference {
  name: string;
  values: [string, string];
}

export interface CallDiff {
  file: string;
  calls: [Call, Call];
  inputs: ValueDifference[];
  /** The first step on their common path that gives them different values. */
  value?: { step: TraceStep; differences: ValueDifference[] };
  /** Where their paths part. A call that ends there has no next step. */
  path?: {
    after?: TraceStep;
    next: [TraceStep | null, TraceStep | null];
    differences: ValueDifference[];
  };
  sameSteps: number;
  warnings: string[];
}

export interface Suspect {
  file: string;
  line: number;
  score: number;
  source: string;
  /** How many failing and passing tests ran it, and a recorded frame in which a failing one did. */
  failed: number;
  passed: number;
  frame?: string;
}

export interface Suspects {
  suspects: Suspect[];
  total: number;
  failing: number;
  passing: number;
  revision: string;
  isPartial: boolean;
}

export type AdiView = (
  | ({ view: 'tree' } & CallTree)
  | ({ view: 'trace' } & Trace)
  | { view: 'calls'; count: number; calls: Call[] }
  | ({ view: 'diff' } & CallDiff)
  | ({ view: 'why' } & Why)
  | ({ view: 'suspects' } & Suspects)
  | ({ view: 'found' } & Found)
  | ({ view: 'history' } & History)
  | { view: 'text'; hits?: number; output?: string }
) & {
  /** Whether a second run, or the run under pdb, went differently from the recorded one. */
  diverged?: boolean;
  /** For `here`: the step at which pdb is. */
  step?: number;
};

export type AdiData = AdiView & { position: AdiPosition };
