import { LRUCache } from 'lru-cache';
import type { Suspects } from '@/lib/contract/adi';
import type { CallIndex } from '../1-indexing/call-index';
import type { Probe } from '../1-indexing/probes';
import { TraceIndex } from '../1-indexing/trace-index';
import { Excerpt, type ExcerptFacts, type ExcerptFrame } from './excerpt';

// An excerpt of more records than this takes tens of megabytes, so few stay indexed.
const HEAVY_RECORDS = 200_000;
const OPEN_HEAVY_EXCERPTS = 2;

/** A value's number, the number of an object in it, and that object's repr if it has one. */
export type ObjectRepr = [value: number, object: number, text: string | null];

/** What one second run fetched. Number 0 is a small recording's own journal. */
export interface FetchedRun {
  number: number;
  facts: ExcerptFacts;
  chunks: Buffer[];
  reprs: ObjectRepr[];
  open?: Excerpt;
}

/** The lines and values fetched for a recording so far, and those still wanted. */
export class Details {
  readonly missing = {
    frames: new Set<number>(),
    reprs: new Map<FetchedRun, Map<number, Set<number>>>(),
  };
  /** Counts the requests for something that has not been fetched. */
  misses = 0;
  /** The compressed size of everything fetched. */
  bytes = 0;
  suspects?: Suspects;
  /** What second runs pictured, compressed, by their probes. */
  readonly looks = new Map<string, Buffer>();
  /** The ids of the frames that someone has opened in a page. */
  readonly opened = new Set<string>();
  readonly whole?: Excerpt;
  private readonly fetched: FetchedRun[] = [];
  private readonly byProbe = new Map<string, FetchedRun>();
  private readonly heads = new Map<number, ExcerptFrame | null>();
  private readonly heavy = new LRUCache<FetchedRun, true>({
    max: OPEN_HEAVY_EXCERPTS,
    dispose: (_, evicted) => (evicted.open = undefined),
  });
  private ignoresMissing = false;

  constructor(
    private readonly recorded: CallIndex,
    root: string,
  ) {
    const own = this.register({ probe: { kind: 'reprs' }, root }, []);
    if (recorded instanceof TraceIndex) {
      this.whole = own.open = new Excerpt(own.facts, recorded, recorded);
      // Threads would interleave differently in a second run, and give other values.
      if (recorded.threads.length < 2) this.watchReprs(own, recorded);
    }
  }

  /** Where a call's arguments and result are. If not yet fetched, the call is marked missing. */
  headOf(frame: number): ExcerptFrame | undefined {
    if (this.whole) return { excerpt: this.whole, frame };
    const head = this.heads.get(frame);
    if (head === undefined && !this.ignoresMissing) {
      this.missing.frames.add(frame);
      this.misses++;
    }
    return head ?? undefined;
  }

  /** Whether a second run has tried to fetch the call, successfully or not. */
  wasTried(frame: number): boolean {
    return this.whole !== undefined || this.heads.has(frame);
  }

  /** Runs `work` without marking anything as missing, so that it causes no second run. */
  withoutFetching<T>(work: () => T): T {
    const { ignoresMissing } = this;
    this.ignoresMissing = true;
    try {
      return work();
    } finally {
      this.ignoresMissing = ignoresMissing;
    }
  }

  async excerptFor(probe: Probe): Promise<Excerpt | undefined> {
    const found = this.byProbe.get(JSON.stringify(probe, sortKeys));
    return found && (found.open ?? this.open(found, await indexOf(found.chunks)));
  }

  /** With no index, one is made from the chunks. */
  async add(facts: ExcerptFacts, chunks: Buffer[], index?: TraceIndex): Promise<Excerpt> {
    const indexed = index ?? (await indexOf(chunks));
    const fetched = this.register(facts, chunks);
    const excerpt = this.open(fetched, indexed);
    const { probe } = facts;
    const isLight = !this.heavy.has(fetched);
    if (!this.whole && isLight && (probe.kind === 'heads' || probe.kind === 'lines')) {
      for (let own = 0; own < indexed.frameCount; own++) {
        const frame = excerpt.frameOf(own);
        // A run that stops after one call has only the start of any generator that it left
        // suspended.
        const isComplete =
          frame >= 0 &&
          (probe.kind === 'heads' ||
            (indexed.stateOf(own) === this.recorded.stateOf(frame) && !facts.isCut));
        if (isComplete && !this.heads.get(frame)) this.heads.set(frame, { excerpt, frame: own });
      }
    }
    return excerpt;
  }

  /** Marks calls as tried, so that those which a second run did not reach are not fetched again. */
  markTried(frames: number[]): void {
    for (const frame of frames) if (!this.heads.has(frame)) this.heads.set(frame, null);
  }

  addLook(key: string, answers: Buffer): void {
    this.looks.set(key, answers);
    this.bytes += key.length + answers.length;
  }

  addReprs(number: number, reprs: ObjectRepr[]): void {
    const fetched = this.fetched[number];
    for (const repr of reprs) {
      fetched?.reprs.push(repr);
      fetched?.open?.index.values.setRepr(...repr);
    }
  }

  private register(facts: ExcerptFacts, chunks: Buffer[]): FetchedRun {
    const fetched = { number: this.fetched.length, facts, chunks, reprs: [] };
    this.fetched.push(fetched);
    this.byProbe.set(JSON.stringify(facts.probe, sortKeys), fetched);
    this.bytes += chunks.reduce((sum, { length }) => sum + length, 0);
    return fetched;
  }

  private open(fetched: FetchedRun, index: TraceIndex): Excerpt {
    for (const repr of fetched.reprs) index.values.setRepr(...repr);
    this.watchReprs(fetched, index);
    if (index.records.tag.length > HEAVY_RECORDS) this.heavy.set(fetched, true);
    return (fetched.open = new Excerpt(fetched.facts, index, this.recorded));
  }

  private watchReprs(fetched: FetchedRun, { values }: TraceIndex): void {
    values.onMissingRepr = (value, object) => {
      if (this.ignoresMissing) return;
      const { reprs } = this.missing;
      const objects = reprs.get(fetched) ?? new Map<number, Set<number>>();
      reprs.set(fetched, objects.set(value, (objects.get(value) ?? new Set<number>()).add(object)));
      this.misses++;
    };
  }
}

/** Makes a probe's JSON canonical, since a stored probe has its keys in another order. */
function sortKeys(_: string, value: unknown): unknown {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

async function indexOf(chunks: Buffer[]): Promise<TraceIndex> {
  const index = new TraceIndex();
  for (const chunk of chunks) await index.add(chunk).catch(() => {});
  return index;
}
