import { CALLS_PER_PAGE, OPENED_LEVELS } from '@/lib/contract/constants';
import type { TraceStep } from '@/lib/contract/trace';
import type {
  CallPage,
  CallRow,
  FrameView,
  Lanes,
  LaneStep,
  LoopPosition,
} from '@/lib/contract/trace-views';
import { show } from '@/lib/values/show';
import { buildTrees } from '@/lib/values/tree';
import { Tag } from '../1-indexing/journal';
import type { Recording } from '../2-recording/recording';
import { assignedName } from '../2-recording/source';
import { describeCall, describeUnwrapped, isFailing } from './calls';
import type { FrameSteps } from './frame-steps';
import { warningsFor } from './frame-trace';
import { loopsAround, unusualTurns } from './loops';
import type { Reader } from './reader';
import { isBareDefinition } from './siblings';

const CALL_CHARS = 60;
const MAX_SHOWN_LINES = 600;
const MAX_ANCESTORS = 30;
const MAX_UNUSUAL_TURNS = 8;
const TURNS_PER_PAGE = 40;
const EDGE_STEPS = 4;

/**
 * A page of one frame's calls, or of the top-level calls. It includes failing calls past the page,
 * and nested pages along the first failing path, so that one second run fetches all their values.
 */
export function callPage(
  recording: Recording,
  parent: number | undefined,
  from: number,
  levels = OPENED_LEVELS,
): CallPage {
  const { index } = recording;
  const listed = (frames: number[]): number[] =>
    frames.filter((frame) => !isBareDefinition(index, frame));
  const all = listed(parent === undefined ? index.roots : index.childrenOf(parent));
  const countOf = (frame: number): number => {
    const count = index.calls.callCount.get(frame);
    return count > CALLS_PER_PAGE ? count : listed(index.childrenOf(frame)).length;
  };
  const rest = all.slice(from + CALLS_PER_PAGE);
  const mayFail =
    parent === undefined
      ? rest.filter((frame) => index.stateOf(frame) !== 'returned')
      : rest.slice(-1);
  const shown = all.slice(from, from + CALLS_PER_PAGE);
  const later = mayFail.filter((frame) => isFailing(recording, frame)).slice(0, CALLS_PER_PAGE);
  const opened =
    parent === undefined && all.length === 1
      ? all[0]
      : [...shown, ...later].find((frame) => isFailing(recording, frame));
  const describe = (outer: number): CallRow => {
    const { frame, call } = describeUnwrapped(recording, outer, CALL_CHARS);
    const callCount = countOf(frame);
    const opens = outer === opened && levels > 0 && callCount > 0;
    return {
      ...call,
      callCount,
      ...(opens && { inside: callPage(recording, frame, 0, levels - 1) }),
    };
  };
  return { calls: shown.map(describe), total: all.length, laterFailures: later.map(describe) };
}

interface FrameQuery {
  /** From 1; 0 is the call before its first line. By default, the last. */
  step?: number;
  /** Jumps from there to an iteration of the loop at this line, or the nearest run of `line`. */
  loop?: number;
  turn?: number;
  line?: number;
}

function chooseStep(
  steps: FrameSteps,
  { step: number = steps.count, loop, turn = 1, line }: FrameQuery,
): number {
  const step = Math.min(number, steps.count) - 1;
  if (line !== undefined) {
    const visits = steps.visitsOf(line);
    return visits.reduce(
      (best, each) => (Math.abs(each - step) < Math.abs(best - step) ? each : best),
      visits[0] ?? step,
    );
  }
  const bounds = loopsAround(steps, step).find(({ run }) => run.loop.headerStart === loop)?.run
    .bounds;
  // The end of the iteration, so that all of its lines have their values.
  return bounds ? (bounds[Math.min(turn, bounds.length - 1)] ?? 1) - 1 : step;
}

/** A frame as it was just after one step: each line with what it last did, and all the variables. */
export function frameView(steps: FrameSteps, query: FrameQuery): FrameView {
  const { recording, frame } = steps;
  const { index, names } = recording;
  const step = chooseStep(steps, query);
  const around = loopsAround(steps, step);
  const { path, firstLine, lastLine } = index.functionOf(frame);

  const notes = new Map<number, TraceStep>();
  let visit = 0;
  for (let earlier = step; earlier >= 0; earlier--) {
    const line = steps.lines[earlier] ?? 0;
    if (line === steps.lines[step]) visit++;
    if (notes.has(line)) continue;
    // A line that this iteration has not run must not show its values from an earlier one.
    const isOfAnotherTurn = around.some(
      ({ run, turn }) =>
        line >= run.loop.start && line <= run.loop.end && earlier < (run.bounds[turn] ?? 0),
    );
    if (!isOfAnotherTurn) notes.set(line, steps.describe(earlier));
  }

  const ancestors = [];
  for (let at = frame; ancestors.length < MAX_ANCESTORS; at = index.calls.parent.get(at)) {
    const parent = index.calls.parent.get(at);
    if (parent < 0) break;
    // The ancestors' arguments are only a hint for `find`, and not worth a second run.
    const call = recording.details.withoutFetching(() => describeCall(recording, parent));
    const { args, unread, label } = call;
    ancestors.unshift({ args, unread, frame: call.frame, label, callee: names.id(at) });
  }
  const first = Math.max(
    firstLine,
    Math.min((steps.lines[step] ?? 0) - MAX_SHOWN_LINES / 2, lastLine - MAX_SHOWN_LINES),
  );
  const variables = [...steps.variablesAfter(step)].map(([name, reference]) => ({
    name,
    value: steps.index.values.get(reference),
  }));
  // Reprs are fetched for what shows at once, and not for all that a click could reveal.
  for (const { value } of variables) show(value);
  const loops = around.map(({ run, turn }): LoopPosition => ({
    line: run.loop.headerStart,
    turn: turn + 1,
    turns: run.bounds.length - 1,
    start: (run.bounds[0] ?? 0) + 1,
    odd: unusualTurns(steps, run)
      .slice(0, MAX_UNUSUAL_TURNS)
      .map((each) => each + 1)
      .sort((a, b) => a - b),
  }));
  return {
    call: describeCall(recording, frame, undefined, steps.detail),
    file: path,
    revision: recording.facts.revision,
    callCount: index.functionOf(frame).callable.calls.length,
    ancestors,
    firstLine: first,
    source: steps.source.lines.slice(first - 1, Math.min(lastLine, first + MAX_SHOWN_LINES)),
    step: step + 1,
    stepCount: steps.count,
    line: steps.lines[step],
    visit,
    notes: [...notes.values()],
    loops,
    variables: recording.details.withoutFetching(() => buildTrees(variables, 3000, 200)),
    warnings: warningsFor(steps),
  };
}

/** The run split at each thread switch, with the first and last few steps of each part. */
export async function lanes(reader: Reader, from: number): Promise<Lanes> {
  const { recording } = reader;
  const { whole: index, names } = recording;
  if (!index) return { threads: [], turns: [], total: 0 };
  const { records, frames } = index;
  const turns: { thread: number; count: number; head: number[]; tail: number[] }[] = [];
  let [total, lastThread] = [0, -1];
  for (let record = 0; record < records.tag.length; record++) {
    if (records.tag.get(record) !== Tag.LINE) continue;
    const thread = frames.thread.get(records.frame.get(record));
    if (thread !== lastThread && ++total > from && total <= from + TURNS_PER_PAGE)
      turns.push({ thread, count: 0, head: [], tail: [] });
    lastThread = thread;
    // The start of the first part cannot affect another thread, so only its end is kept.
    const turn = turns[total - 1 - from];
    if (!turn) continue;
    if (turn.count++ < EDGE_STEPS && total > 1) turn.head.push(record);
    else if (turn.tail.push(record) > EDGE_STEPS) turn.tail.shift();
  }

  const describe = async (record: number): Promise<LaneStep> => {
    const frame = records.frame.get(record);
    const steps = await reader.recordedSteps(frame);
    const at = steps.stepAt(record);
    const step = steps.describe(at, 60);
    // A write that changes nothing is what a lost update looks like.
    const name = assignedName(step.source) ?? '';
    const hasEffect =
      step.raised || Object.keys(step.changes).some((each) => each.startsWith(name));
    const kept = name && !hasEffect ? steps.variablesAfter(at).get(name) : undefined;
    const unchanged = kept === undefined ? undefined : { name, value: index.values.show(kept, 60) };
    return { ...step, frame: names.id(frame), label: names.label(frame), unchanged };
  };
  const described = [];
  for (const { thread, count, head, tail } of turns) {
    described.push({
      thread,
      head: await Promise.all(head.map(describe)),
      leftOut: count - head.length - tail.length,
      tail: await Promise.all(tail.map(describe)),
    });
  }
  return { threads: [...index.threads].map((name) => name ?? ''), turns: described, total };
}
