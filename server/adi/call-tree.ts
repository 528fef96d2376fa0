import { MAX_TEXT_CHARS, renderTree } from '@/lib/adi/render';
import type { CallNode, CallTree } from '@/lib/adi/results';
import { countLeading } from '@/lib/bisect';
import { hasFailed } from '@/lib/test-results';
import type { Callable, CallIndex } from './call-index';
import { describeCall, isFailing } from './calls';
import { describeDivergence } from './divergence';
import type { Recording } from './recording';

const DEFAULT_DEPTH = 3;
/** Unless a depth is asked for, the failing path goes this much deeper than the rest. */
const FAILING_LEVELS = 12;
const MAX_NODES = 120;
const NAMED_FUNCTIONS = 6;
const MAX_WRAPPERS = 8;
/** Calls of one function in a row, of which only the first and the last are shown. */
const LONG_RUN = 5;
/** What a call's values are expected to take, in the room for one value, before they are fetched. */
const EXPECTED_VALUES = 1;

interface Detail {
  /** A frame with up to this many calls shows them all. */
  whole: number;
  /** Otherwise: the first few and the last call of each function, up to this many in all. */
  first: number;
  most: number;
  valueChars: number;
}

/** From the fullest to the barest; a tree is built with the first that fits a model's budget. */
const DETAILS: Detail[] = [
  { whole: 10, first: 3, most: 30, valueChars: 100 },
  { whole: 6, first: 2, most: 16, valueChars: 60 },
  { whole: 3, first: 1, most: 8, valueChars: 40 },
  { whole: 2, first: 1, most: 3, valueChars: 24 },
];

export function callTree(recording: Recording, from?: number, depth?: number): CallTree {
  const { test, roots } =
    from === undefined ? defaultRoots(recording) : { test: undefined, roots: [from] };
  const builder = new TreeBuilder(
    recording,
    roots,
    from === undefined,
    depth === undefined ? FAILING_LEVELS : 0,
  );
  const fits = (levels: number, detail: Detail): boolean => {
    const built = builder.build(levels, detail);
    const expected = builder.unread * EXPECTED_VALUES * detail.valueChars;
    return (
      builder.count <= MAX_NODES &&
      renderTree({ test, roots: built }).length + expected <= MAX_TEXT_CHARS
    );
  };
  let [levels, detail]: [number, Detail | undefined] = [depth ?? DEFAULT_DEPTH, undefined];
  // Only the tree that is chosen has its values fetched.
  while (
    !(detail = recording.details.quietly(() => DETAILS.find((each) => fits(levels, each)))) &&
    levels > 0
  )
    levels = Math.min(levels - 1, Math.ceil(levels * 0.75));
  const built = builder.build(levels, detail ?? (DETAILS.at(-1) as Detail));
  return {
    test,
    roots: built,
    ...(builder.difference && { warnings: [describeDivergence(builder.difference)] }),
  };
}

export function defaultRoots({ index }: Recording): { test?: string; roots: number[] } {
  for (const { id: test } of [...index.results.values()].filter(hasFailed)) {
    const roots = index.testRoots.filter((root) => index.testOf(root) === test);
    if (roots.length) return { test, roots };
  }
  return { roots: index.roots };
}

/** A class body that only defines things says nothing about a bug. */
export function isBareDefinition(index: CallIndex, frame: number): boolean {
  return (
    index.functionOf(frame).kind === 'class' &&
    index.calls.callCount.get(frame) === 0 &&
    index.stateOf(frame) !== 'raised'
  );
}

/** What a cache or a container calls to look a key up. */
function isLookUp(index: CallIndex, frame: number): boolean {
  return /\.__(hash|eq)__$/.test(index.functionOf(frame).name);
}

/** The call that a decorator's wrapper only passes on, or -1. */
export function wrappedBy(index: CallIndex, frame: number): number {
  if (!index.functionOf(frame).wraps || index.calls.callCount.get(frame) > 50) return -1;
  const callees = index.childrenOf(frame).filter((callee) => !isLookUp(index, callee));
  const [largest = -1] = callees.toSorted((a, b) => index.sizeOf(b) - index.sizeOf(a) || b - a);
  const isMainWork = largest === callees.at(-1) || index.sizeOf(largest) * 2 > index.sizeOf(frame);
  return largest >= 0 && isMainWork && index.stateOf(largest) === index.stateOf(frame)
    ? largest
    : -1;
}

/** The calls that one frame made, sorted once for all the levels of detail that are tried. */
class Siblings {
  readonly frames: number[];
  /** Places in `frames`: of each function's calls, and of the calls that did not return. */
  private readonly groups = new Map<Callable, number[]>();
  private readonly odd: number[] = [];

  constructor(
    private readonly index: CallIndex,
    all: number[],
  ) {
    this.frames = all.filter((frame) => !isBareDefinition(index, frame));
    this.frames.forEach((frame, at) => {
      const { callable } = index.functionOf(frame);
      if (!this.groups.get(callable)?.push(at)) this.groups.set(callable, [at]);
      if (index.stateOf(frame) !== 'returned') this.odd.push(at);
    });
  }

  /** The last call that raised, or that the run ended in. */
  get lastOdd(): number | undefined {
    return this.odd.findLast(
      (at) => this.index.functionOf(this.frames[at] ?? 0).kind !== 'generator',
    );
  }

  choose({ whole, first, most }: Detail): number[] {
    const { frames, odd, index } = this;
    if (frames.length <= whole)
      return frames.map((_, at) => at).filter((at) => odd.includes(at) || !this.isInsideRun(at));
    const groups = [...this.groups.values()].filter(
      ([at = 0]) => !isLookUp(index, frames[at] ?? 0),
    );
    // What led up to a failure is nearer to its cause than what came first.
    const last =
      this.lastOdd === undefined && frames.length > most * 4
        ? []
        : [2, 3].map((back) => frames.length - back);
    const byImportance = [
      frames.length - 1,
      ...(this.lastOdd === undefined ? [] : [this.lastOdd]),
      ...odd.slice(0, 2),
      ...last.filter((at) => at >= 0 && !this.isInsideRun(at)),
      ...groups.flatMap((group) => group.slice(0, 1)),
      ...groups.flatMap((group) => [
        ...group.slice(-1),
        ...group.slice(1, first).filter((at) => !this.isInsideRun(at)),
      ]),
    ];
    return [...new Set(byImportance)].slice(0, most).sort((a, b) => a - b);
  }

  functionsBetween(start: number, end: number): Callable[] {
    const hasOneBetween = (places: number[]): boolean =>
      (places[countLeading(places.length, (at) => (places[at] ?? 0) < start)] ?? end) < end;
    return [...this.groups].flatMap(([callable, places]) =>
      hasOneBetween(places) ? callable : [],
    );
  }

  private isInsideRun(at: number): boolean {
    const { frames, index } = this;
    const isLike = (other: number): boolean =>
      other >= 0 &&
      other < frames.length &&
      index.functionOf(frames[other] ?? 0) === index.functionOf(frames[at] ?? 0);
    let [start, end] = [at, at];
    while (isLike(start - 1) && at - start < LONG_RUN) start--;
    while (isLike(end + 1) && end - at < LONG_RUN) end++;
    return start < at && at < end && end - start + 1 >= LONG_RUN;
  }
}

class TreeBuilder {
  /** Of the last tree: its nodes, those without values, and how a run that gave it values differed. */
  count = 0;
  unread = 0;
  difference?: string;
  private readonly top: Siblings;
  private readonly siblings = new Map<number, Siblings>();

  constructor(
    private readonly recording: Recording,
    roots: number[],
    private readonly foldsRoots: boolean,
    private readonly failingLevels: number,
  ) {
    this.top = new Siblings(recording.index, roots);
  }

  build(levels: number, detail: Detail): CallTree['roots'] {
    [this.count, this.unread, this.difference] = [0, 0, undefined];
    return this.nodes(this.top, this.top.choose(detail), levels, detail);
  }

  private nodes(
    siblings: Siblings,
    chosen: number[],
    levels: number,
    detail: Detail,
  ): CallTree['roots'] {
    const nodes: CallTree['roots'] = [];
    let next = 0;
    const foldUpTo = (at: number): void => {
      const functions = siblings.functionsBetween(next, at).slice(0, NAMED_FUNCTIONS);
      if (at > next)
        nodes.push({
          folded: at - next,
          functions: functions.map((each) => this.recording.names.shortName(each)),
        });
    };
    for (const at of chosen) {
      if (++this.count > MAX_NODES) return nodes;
      foldUpTo(at);
      nodes.push(
        this.node(
          siblings.frames[at] ?? 0,
          levels,
          detail,
          this.foldsRoots || siblings !== this.top,
        ),
      );
      next = at + 1;
    }
    if (nodes.length) foldUpTo(siblings.frames.length);
    return nodes;
  }

  private node(outer: number, levels: number, detail: Detail, mayFold: boolean): CallNode {
    const { recording } = this;
    const { index, names, details } = recording;
    const via: string[] = [];
    let [frame, call] = [outer, describeCall(recording, outer, detail.valueChars)];
    for (
      let inner;
      mayFold && via.length < MAX_WRAPPERS && (inner = wrappedBy(index, frame)) >= 0;
      frame = inner
    ) {
      const wrapped = describeCall(recording, inner, detail.valueChars);
      // A wrapper that changes the result may be the bug.
      if (
        !call.unread &&
        !wrapped.unread &&
        (wrapped.returned !== call.returned || wrapped.raised !== call.raised)
      )
        break;
      via.push(names.label(frame));
      call = wrapped;
    }
    this.unread += Number(call.unread === true && !details.isSettled(frame));
    this.difference ??= details.headOf(frame)?.excerpt.facts.difference;

    const calls = this.siblings.get(frame) ?? new Siblings(index, index.childrenOf(frame));
    this.siblings.set(frame, calls);
    const { lastOdd } = calls;
    const goesOn =
      levels > -this.failingLevels &&
      lastOdd !== undefined &&
      isFailing(recording, calls.frames[lastOdd] ?? 0);
    const chosen = levels > 0 ? calls.choose(detail) : goesOn ? [lastOdd] : [];
    const children = this.nodes(calls, chosen, levels - 1, detail);
    return { ...call, callCount: calls.frames.length, ...(via.length > 0 && { via }), children };
  }
}
