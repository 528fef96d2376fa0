import type { LoopCharts, Series } from '@/lib/contract/trace-views';
import type { Value } from '@/lib/values/value';
import type { FrameSteps } from './frame-steps';
import { loopRunAt, loopsAround, loopsOf, type LoopRun } from './loops';

const MAX_LOOPS = 3;
const MAX_SERIES = 6;
const MAX_POINTS = 200;
// An object's fields are charted too, as long as decoding it at each turn stays cheap.
const MAX_DECODED_BYTES = 2_000_000;
const MAX_NUMBER_BYTES = 80;

const NUMBER = /^(?:np\.\w+\(|Decimal\(')?(-?\d[\d.]*(?:e[-+]?\d+)?)'?\)?$/;

/** For the loops around a step, from 0, innermost first. With no step, for the last outer loops. */
export function chartsOf(steps: FrameSteps, step?: number): LoopCharts[] {
  const runs =
    step === undefined ? outerRuns(steps) : loopsAround(steps, step).map(({ run }) => run);
  return runs
    .reverse()
    .slice(0, MAX_LOOPS)
    .map((run) => ({
      line: run.loop.headerStart,
      turns: run.bounds.length - 1,
      series: seriesIn(steps, run),
    }))
    .filter(({ series }) => series.length);
}

function outerRuns(steps: FrameSteps): LoopRun[] {
  const [runs, loops] = [[] as LoopRun[], loopsOf(steps)];
  for (let from = 0; from < steps.count;) {
    const run = loopRunAt(steps, loops, from, steps.count);
    if (run && run.bounds.length > 2) runs.push(run);
    from = run?.end ?? from + 1;
  }
  return runs;
}

/** Each number as it was at the end of each turn. */
function seriesIn(steps: FrameSteps, { bounds }: LoopRun): Series[] {
  const { values } = steps.index;
  const [start = 0, ...ends] = bounds;
  const variables = steps.variablesAfter(start - 1);
  const known = new Map<string, { reference: number; numbers: [string, string][] }>();
  const points = new Map<string, Series['points']>();
  let [step, room] = [start, MAX_DECODED_BYTES];
  for (const [at, end] of ends.entries()) {
    for (; step < end; step++) steps.variablesAfter(step, variables);
    for (const [variable, reference] of variables) {
      let seen = known.get(variable);
      if (seen?.reference !== reference) {
        const size = reference & 1 ? 0 : values.sizeOf(reference);
        const isWorthIt = size <= MAX_NUMBER_BYTES || size * ends.length <= room;
        if (size > MAX_NUMBER_BYTES && isWorthIt && !seen) room -= size * ends.length;
        const numbers =
          isWorthIt || seen?.numbers.length ? numbersIn(variable, values.get(reference)) : [];
        known.set(variable, (seen = { reference, numbers }));
      }
      for (const [name, text] of seen.numbers) {
        const point = { turn: at + 1, step: end, value: Number(text), text };
        if (!points.get(name)?.push(point)) points.set(name, [point]);
      }
    }
  }
  // A counter says least, so it comes last.
  return [...points]
    .filter(([, all]) => all.some(({ value }) => value !== all[0]?.value))
    .sort(([, a], [, b]) => Number(isCounter(a)) - Number(isCounter(b)))
    .slice(0, MAX_SERIES)
    .map(([name, all]) => ({ name, points: thinned(all) }));
}

function numbersIn(name: string, value: Value, isField = false): [name: string, text: string][] {
  if (value.kind === 'atom') {
    const text = NUMBER.exec(value.text)?.[1];
    return text !== undefined && Number.isFinite(Number(text)) ? [[name, text]] : [];
  }
  if (value.kind !== 'group' || isField) return [];
  return value.entries.flatMap((entry) =>
    'key' in entry && typeof entry.key === 'string'
      ? numbersIn(`${name}.${entry.key}`, entry.value, true)
      : [],
  );
}

function isCounter(points: Series['points']): boolean {
  const first = points[0]?.value ?? 0;
  return points.every(({ value }, at) => value === first + at);
}

/** Each stretch keeps its lowest and its highest point, so that no spike is lost. */
function thinned(points: Series['points']): Series['points'] {
  if (points.length <= MAX_POINTS) return points;
  const size = Math.ceil(points.length / (MAX_POINTS / 2));
  const kept = new Set([...points.slice(0, 1), ...points.slice(-1)]);
  for (let from = 0; from < points.length; from += size) {
    const stretch = points.slice(from, from + size);
    kept.add(stretch.reduce((low, each) => (each.value < low.value ? each : low)));
    kept.add(stretch.reduce((high, each) => (each.value > high.value ? each : high)));
  }
  return [...kept].sort((a, b) => a.turn - b.turn);
}
