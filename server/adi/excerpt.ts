import { z } from 'zod';
import type { CallIndex } from './call-index';
import type { Probe } from './probes';
import type { TraceIndex } from './trace-index';

export const excerptFacts = z.object({
  // It goes back to a sandbox, and the server reads no more of it than this.
  probe: z.looseObject({ kind: z.string() }).transform((probe) => probe as unknown as Probe),
  root: z.string(),
  /** How its run differed from the recording, if it did. */
  difference: z.string().optional(),
  /** It stops at a limit, short of what it was for. */
  isCut: z.boolean().optional(),
});

export type ExcerptFacts = z.infer<typeof excerptFacts>;

/** One call as an excerpt has it. `frame` is its number there. */
export interface Detail {
  excerpt: Excerpt;
  frame: number;
}

/** Lines and values of some of a recording's calls, all from one run. A small recording is its own. */
export class Excerpt {
  private readonly matched = new Map<number, number>();

  constructor(
    readonly facts: ExcerptFacts,
    readonly index: TraceIndex,
    private readonly recorded: CallIndex,
  ) {}

  get root(): string {
    return this.facts.root;
  }

  /** The recording's frame for one of its own, or -1 if the recorded run made no such call. */
  frameOf(own: number): number {
    const { index, recorded } = this;
    if (index === recorded) return own;
    const { probe, difference } = this.facts;
    const caller = index.calls.parent.get(own);
    if (
      difference &&
      probe.kind === 'lines' &&
      caller >= 0 &&
      caller === index.frameAtOrdinal(probe)
    ) {
      if (!this.matched.size) this.matchCallees(caller);
      return this.matched.get(own) ?? -1;
    }
    return recorded.frameAt({ ...index.functionOf(own), ordinal: index.calls.ordinal.get(own) });
  }

  /** Once two runs have parted, their ordinals may have too, so a call's callees are matched in order. */
  private matchCallees(caller: number): void {
    const { index, recorded } = this;
    const keyOf = (each: CallIndex, frame: number): string =>
      `${each.functionOf(frame).path}:${each.functionOf(frame).name}`;
    const waiting = new Map<string, number[]>();
    for (const frame of recorded.childrenOf(this.frameOf(caller)).reverse()) {
      const key = keyOf(recorded, frame);
      if (!waiting.get(key)?.push(frame)) waiting.set(key, [frame]);
    }
    for (const own of index.childrenOf(caller))
      this.matched.set(own, waiting.get(keyOf(index, own))?.pop() ?? -1);
  }
}
