import type { CallBar, CallTimeline } from '@/lib/contract/trace-views';
import type { CallIndex } from '../1-indexing/call-index';
import type { Recording } from '../2-recording/recording';
import { describeCall, isFailing } from './calls';
import { isBareDefinition } from './siblings';

const MAX_BARS = 1500;
/** A call narrower than this share of the whole joins its neighbours. */
const MIN_SHARE = 1 / 400;
const MAX_DESCRIBED = 200;
const VALUE_CHARS = 24;

const sizes = new WeakMap<CallIndex, Int32Array>();

/** How many calls each frame stands for, itself included. A caller begins before its callees. */
function sizesOf(index: CallIndex): Int32Array {
  const known = sizes.get(index);
  if (known) return known;
  const all = new Int32Array(index.frameCount);
  for (let frame = all.length - 1; frame >= 0; frame--) {
    const [parent, size] = [index.calls.parent.get(frame), (all[frame] ?? 0) + 1];
    all[frame] = size;
    if (parent >= 0) all[parent] = (all[parent] ?? 0) + size;
  }
  sizes.set(index, all);
  return all;
}

/** Calls in their order from left to right, each below its caller and as wide as all that it called. */
export function callTimeline(recording: Recording, root?: number): CallTimeline {
  const { index, names } = recording;
  const all = sizesOf(index);
  const listed = (frames: number[]): number[] =>
    frames.filter((each) => !isBareDefinition(index, each));
  const roots = root === undefined ? listed(index.roots) : [root];
  const total = roots.reduce((sum, frame) => sum + (all[frame] ?? 1), 0);
  const bars: CallBar[] = [];
  const queue = [{ frames: roots, start: 0, depth: 0 }];
  for (const { frames, depth, start: first } of queue) {
    let [start, small] = [first, undefined as CallBar | undefined];
    for (const frame of bars.length < MAX_BARS ? frames : []) {
      const size = all[frame] ?? 1;
      if (size < total * MIN_SHARE && frames.length > 1) {
        if (!small) bars.push((small = { depth, start, size: 0, count: 0 }));
        small.size += size;
        small.count++;
      } else {
        small = undefined;
        const call = bars.length < MAX_DESCRIBED ? describe(recording, frame) : undefined;
        const { name } = index.functionOf(frame);
        const failing = isFailing(recording, frame) || undefined;
        bars.push({
          depth,
          start,
          size,
          count: 1,
          frame: names.id(frame),
          label: names.label(frame),
          name,
          call,
          failing,
        });
        // Its callees are centred below it, in the room that it takes itself.
        queue.push({
          frames: listed(index.childrenOf(frame)),
          start: start + 0.5,
          depth: depth + 1,
        });
      }
      start += size;
    }
  }
  const caller = root === undefined ? -1 : index.calls.parent.get(root);
  return {
    bars,
    total,
    isCut: bars.length >= MAX_BARS,
    caller: caller < 0 ? undefined : names.id(caller),
  };
}

/** Such as `fib(3) → 2`, if its values are at hand. */
function describe(recording: Recording, frame: number): string | undefined {
  const { label, args, returned, raised, unread } = recording.details.withoutFetching(() =>
    describeCall(recording, frame, VALUE_CHARS),
  );
  if (unread || label.includes('<module>')) return undefined;
  const shown = Object.entries(args).flatMap(([name, text]) =>
    /^(self|cls)$/.test(name) ? [] : text,
  );
  const ending = raised ? ` raised ${raised}` : returned ? ` → ${returned}` : '';
  return `${label.replace(/#\d+$/, '')}(${shown.join(', ')})${ending}`;
}
