import type { ValueTree } from '../values/tree';
import type { Caller } from './questions';
import type { Call, TraceStep } from './results';

export const CALLS_PER_PAGE = 50;
/** The failing path opens by itself, but not all the way down a runaway recursion. */
export const OPENED_LEVELS = 12;

export interface CallRow extends Call {
  callCount: number;
  /** The decorators' wrappers that it was called through, outermost first. */
  via?: string[];
  /** The first page of its own calls, if it opens by itself. */
  inside?: CallPage;
}

export interface CallPage {
  calls: CallRow[];
  total: number;
  /** So that the failing path can be followed without paging to it. */
  laterFailures: CallRow[];
}

export interface LoopPosition {
  line: number;
  turn: number;
  turns: number;
  /** Turns that take a path of their own. */
  odd: number[];
}

/** A frame as it was just after one of its steps. */
export interface FrameView {
  call: Call;
  file: string;
  revision: string;
  /** Of this function, in the whole run. */
  callCount: number;
  /** Outermost first, each with the frame that it called on the way here. */
  ancestors: (Caller & { label: string; callee: string })[];
  firstLine: number;
  source: string[];
  /** 0 is the call before its first line. */
  step: number;
  stepCount: number;
  line?: number;
  /** Which execution of its line this step is. */
  visit: number;
  /** For each line that has run, the last step that ran it. */
  notes: TraceStep[];
  loops: LoopPosition[];
  variables: ValueTree[];
  warnings: string[];
}

export interface LaneStep extends TraceStep {
  frame: string;
  label: string;
  /** The line assigns to this variable, and leaves it as it found it. */
  unchanged?: { name: string; value: string };
}

export interface Lanes {
  threads: string[];
  /** A turn lasts until another thread runs a line. */
  turns: { thread: number; head: LaneStep[]; leftOut: number; tail: LaneStep[] }[];
  total: number;
}

export interface FunctionName {
  /** The shortest that is unambiguous. */
  name: string;
  calls: number;
}
