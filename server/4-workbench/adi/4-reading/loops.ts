import { countLeading } from '@/lib/bisect';
import { append } from '@/server/4-workbench/collections';
import type { Loop } from '../2-recording/source';
import type { FrameSteps } from './frame-steps';

/** One run of a loop, from entering it to leaving it. */
export interface LoopRun {
  loop: Loop;
  /** The first step of each iteration, and then the step after the last iteration. */
  bounds: number[];
  /** The step after the loop. It can be past `bounds`: the final check is not an iteration. */
  end: number;
  inner: Loop[];
}

export function loopsOf({ recording, frame, source }: FrameSteps): Loop[] {
  const { firstLine, lastLine } = recording.index.functionOf(frame);
  return source.loopsIn(firstLine, lastLine);
}

/** The run of the outermost of `loops` that starts at step `from`, if that step is in one. */
export function loopRunAt(
  { lines }: FrameSteps,
  loops: Loop[],
  from: number,
  limit: number,
): LoopRun | undefined {
  const within = (step: number, first: number, last: number): boolean =>
    (lines[step] ?? 0) >= first && (lines[step] ?? 0) <= last;
  const loop = loops.find(({ start, end }) => within(from, start, end));
  if (!loop) return undefined;
  const inHeader = (step: number): boolean => within(step, loop.headerStart, loop.headerEnd);
  const isOneLine = loop.start === loop.end;
  const bounds = [from];
  let end = from + 1;
  for (; end < limit && within(end, loop.start, loop.end); end++) {
    if (inHeader(end) && (isOneLine || !inHeader(end - 1))) bounds.push(end);
  }
  const leftFromHeader = !isOneLine && inHeader(end - 1);
  if (!leftFromHeader) bounds.push(end);
  const inner = loops.filter(
    (each) =>
      each !== loop &&
      each.start >= loop.start &&
      each.end <= loop.end &&
      each.headerStart > loop.headerEnd,
  );
  return { loop, bounds, end, inner };
}

/** The loops that a step is in, outermost first, each with the current iteration (`turn`). */
export function loopsAround(steps: FrameSteps, step: number): { run: LoopRun; turn: number }[] {
  const found = [];
  let [loops, from, limit] = [loopsOf(steps), 0, steps.count];
  while (from <= step) {
    const run = loopRunAt(steps, loops, from, limit);
    if (!run || run.end <= step) {
      from = run?.end ?? from + 1;
      continue;
    }
    const turns = run.bounds.length - 1;
    const turn = countLeading(turns, (at) => (run.bounds[at] ?? 0) <= step) - 1;
    if (turns > 1) found.push({ run, turn });
    loops = run.inner;
    from = (run.bounds[turn] ?? step) + 1;
    limit = run.bounds[turn + 1] ?? step;
    if (step >= limit) break;
  }
  return found;
}

/** Iterations, from 0, that took a rare path: rarest first, and one or two for each path. */
export function unusualTurns({ lines, raised }: FrameSteps, { bounds }: LoopRun): number[] {
  const turnsByPath = new Map<number, number[]>();
  const lastTurnOf: number[] = [];
  for (let turn = 0; turn < bounds.length - 1; turn++) {
    // A hash of the set of lines, so that an inner loop's length does not make an iteration
    // unusual.
    let path = 0;
    for (let step = bounds[turn] ?? 0; step < (bounds[turn + 1] ?? 0); step++) {
      const mark = (lines[step] ?? 0) * 2 + (raised.has(step) ? 1 : 0);
      if (lastTurnOf[mark] !== turn) path = (path + scramble(mark)) | 0;
      lastTurnOf[mark] = turn;
    }
    append(turnsByPath, path, turn);
  }
  const paths = [...turnsByPath.values()].sort((a, b) => a.length - b.length);
  return [
    ...paths.flatMap((turns) => turns.slice(0, 1)),
    ...paths.flatMap((turns) => (turns.length === 2 ? turns.slice(1) : [])),
  ];
}

function scramble(number: number): number {
  const mixed = Math.imul(number ^ (number >>> 7), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >> 2;
}
