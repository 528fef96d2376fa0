import type { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import type { Suspects } from '@/lib/contract/adi';
import { Refusal } from '@/lib/refusal';
import { exclusively } from '@/server/1-core/async';
import { describeLimit, MB, type Limits } from '@/server/1-core/limits';
import { storageFault } from '@/server/2-store/faults';
import type { SessionStore } from '@/server/2-store/store';
import type { Scratch } from '@/server/3-sandbox/prepare';
import type { Probe } from '../1-indexing/probes';
import type { FetchedRun, ObjectRepr } from '../2-recording/details';
import { Excerpt, type ExcerptFrame } from '../2-recording/excerpt';
import type { Recording } from '../2-recording/recording';
import { encodeAddition } from '../2-recording/recording-file';
import { RECORDING_BUDGET } from '../3-running/budget';
import { calleeDivergence, frameDivergence } from '../3-running/divergence';
import type { RunControl, RunPlan } from '../3-running/record';
import { runAgain, type SecondRun } from '../3-running/second-run';
import { Coverage } from './coverage';
import { FrameSteps } from './frame-steps';
import { rankSuspects } from './suspects';

const OPEN_FRAMES = 16;
const MAX_NOTED_FRAMES = 500;
/** Fetched values can change an answer, which may then need more values. */
const MAX_ROUNDS = 4;
const MAX_HEADS = 400;
const MAX_REPR_VALUES = 150;
const MAX_REPR_BYTES = 4 * MB;
/** Calls further apart than this are quicker to reach from two parked processes than from one. */
const FAR_CALLS = 400_000;
/** A call too long to fetch whole is read from this many of its callees before the wanted one. */
const LEAD_CALLS = 200;
const LONG_CALLS = 5000;

interface ReaderParts {
  lazySandbox: Scratch;
  store: SessionStore;
  limits: Limits;
  /** Held while something is fetched, so that two people who want the same share one run. */
  lock: Mutex;
}

/** Reports a further way in which a second run differs from the recording. */
type Check = (excerpt: Excerpt) => string | undefined;

const openFrames = new WeakMap<Recording, LRUCache<string, FrameSteps>>();

/** Reads a recording for one command. Missing detail is fetched by second runs, and stored. */
export class Reader {
  constructor(
    private readonly parts: ReaderParts,
    readonly recording: Recording,
    private readonly control: RunControl,
  ) {}

  /** Builds an answer, fetches the values and reprs that were missing, and builds it again. */
  async complete<T>(build: () => T | Promise<T>): Promise<T> {
    const { details } = this.recording;
    for (let round = 1; ; round++) {
      const { misses } = details;
      const answer = await build();
      if (details.misses === misses || round === MAX_ROUNDS) return answer;
      try {
        await this.withLock(() => this.fetchMissing());
      } catch (error) {
        // If the program cannot be run again, return the answer with its gaps marked.
        if (error instanceof Refusal && !this.control.signal?.aborted) return answer;
        throw error;
      }
    }
  }

  /** A frame's steps. If they are too many, the first; or with `near`, those around that callee. */
  async steps(frame: number, near?: number): Promise<FrameSteps> {
    const { recording } = this;
    const { whole, index, details } = recording;
    if (whole && whole.frames.end.get(frame) < recording.linesEndOf(frame))
      return this.recordedSteps(frame);

    const hasTooMany =
      near !== undefined && index.calls.callCount.get(frame) > RECORDING_BUDGET.focusCalls;
    const before = hasTooMany
      ? index.childrenOf(frame).findLastIndex((callee) => callee <= near)
      : 0;
    const afterCalls = before > RECORDING_BUDGET.focusCalls / 2 ? before - LEAD_CALLS : undefined;
    const probe: Probe = {
      kind: 'lines',
      ...recording.targetOf(frame),
      afterCalls,
      isLong: index.sizeOf(frame) > LONG_CALLS,
    };
    const excerpt = await this.excerpt(probe, (second) => {
      const known = details.withoutFetching(() => details.headOf(frame));
      const own = second.index.frameAtOrdinal(probe);
      if (whole || own < 0) return undefined;
      const detail = { excerpt: second, frame: own };
      return (
        calleeDivergence(recording, frame, detail) ??
        (known && !afterCalls
          ? frameDivergence(recording.names.label(frame), known, detail)
          : undefined)
      );
    });
    const own = excerpt.index.frameAtOrdinal(probe);
    return this.stepsIn(`${frame} ${afterCalls}`, frame, { excerpt, frame: own });
  }

  /** A frame's steps from a small recording's own journal, with no second run. */
  recordedSteps(frame: number): Promise<FrameSteps> {
    const excerpt = this.recording.details.whole as Excerpt;
    return this.stepsIn(String(frame), frame, { excerpt, frame });
  }

  /** A probe's result, stored or newly fetched. */
  async excerpt(probe: Probe, check?: Check): Promise<Excerpt> {
    const { details } = this.recording;
    const fetch = async (): Promise<Excerpt> =>
      (await details.excerptFor(probe)) ?? this.fetch(probe, check);
    return (await details.excerptFor(probe)) ?? this.withLock(fetch);
  }

  /** Runs a probe without storing its result. */
  runAgain(probe: Probe, extras?: Pick<RunPlan, 'reprs' | 'onStart'>): Promise<SecondRun> {
    return runAgain(this.parts.lazySandbox, this.recording, probe, this.control, extras);
  }

  /** What a second run pictured, stored or newly fetched. */
  async look(key: string, run: () => Promise<Buffer>): Promise<Buffer> {
    const { details } = this.recording;
    const fetch = async (): Promise<Buffer> => {
      this.checkRoom();
      const answers = await run();
      await this.store(encodeAddition.look(key, answers));
      details.addLook(key, answers);
      return answers;
    };
    return details.looks.get(key) ?? this.withLock(async () => details.looks.get(key) ?? fetch());
  }

  /** A replay carries the frames that were opened. Reading must work on a full disk too. */
  async noteOpened(frame: number): Promise<void> {
    const { details, names } = this.recording;
    const id = names.id(frame);
    if (details.opened.has(id) || details.opened.size >= MAX_NOTED_FRAMES) return;
    details.opened.add(id);
    await this.store(encodeAddition.opened(id)).catch((error: unknown) => {
      if (!storageFault(error)) throw error;
    });
  }

  async suspects(): Promise<Suspects> {
    const { recording } = this;
    const { details, facts, index } = recording;
    if (
      !(index.results.size || index.testIds.length) ||
      (recording.linesEnd === Infinity && facts.extent.kind === 'all' && !facts.stopped)
    )
      return rankSuspects(recording, Coverage.ofJournal(recording));
    const fetch = async (): Promise<Suspects> => {
      const coverage = new Coverage(recording);
      const second = await this.runAgain(
        { kind: 'coverage' },
        { onStart: (child) => coverage.listenTo(child) },
      );
      const ranking = await rankSuspects(recording, coverage.endedWith(second));
      await this.store(encodeAddition.suspects(ranking));
      return (details.suspects = ranking);
    };
    return details.suspects ?? this.withLock(async () => details.suspects ?? fetch());
  }

  private withLock<T>(work: () => Promise<T>): Promise<T> {
    return exclusively(this.parts.lock, work, this.control.signal);
  }

  private store(addition: Buffer): Promise<void> {
    return this.parts.store.extendRecording(this.recording.facts.id, addition);
  }

  private async stepsIn(key: string, frame: number, detail: ExcerptFrame): Promise<FrameSteps> {
    const { recording } = this;
    const source = await recording.source(recording.index.functionOf(frame).path);
    const open = openFrames.get(recording) ?? new LRUCache({ max: OPEN_FRAMES });
    openFrames.set(recording, open);
    let steps = open.get(key);
    if (steps?.excerpt !== detail.excerpt)
      open.set(key, (steps = new FrameSteps(recording, frame, source, detail)));
    return steps;
  }

  private checkRoom(): void {
    const { limits } = this.parts;
    if (this.recording.details.bytes > limits.recordingMb * MB)
      throw new Refusal(
        `This recording has no room for more detail. Record again. ${describeLimit(limits, 'recordingMb')}`,
      );
  }

  private async fetch(probe: Probe, check?: Check): Promise<Excerpt> {
    const { details } = this.recording;
    this.checkRoom();
    const { received, difference, isTimedOut, root } = await this.runAgain(probe);
    const { index, facts } = received;
    const isCut = facts.stopped !== undefined || isTimedOut;
    const known = { probe, root, difference, isCut };
    known.difference ??= check?.(new Excerpt(known, index, this.recording.index));
    // Store it first, because later additions refer to an excerpt by its position in the file.
    await this.store(encodeAddition.excerpt(known, index.chunks));
    return details.add(known, index.chunks, index);
  }

  private async fetchMissing(): Promise<void> {
    const { index, details } = this.recording;
    const { missing } = details;
    const frames = [...missing.frames]
      .filter((frame) => !details.wasTried(frame))
      .slice(0, MAX_HEADS);
    const reprs = [...missing.reprs];
    missing.frames.clear();
    missing.reprs.clear();

    // Long calls get a run of their own, so that the others can start from nearby parked processes.
    const isLong = (frame: number): boolean =>
      index.sizeOf(frame) > FAR_CALLS && index.stateOf(frame) !== 'open';
    const clusters: number[][] = [];
    let reach = -Infinity;
    for (const frame of frames.filter((each) => !isLong(each)).sort((a, b) => a - b)) {
      if (frame > reach + FAR_CALLS) clusters.push([]);
      clusters.at(-1)?.push(frame);
      reach = Math.max(reach, frame + index.sizeOf(frame));
    }
    for (const cluster of [...clusters, frames.filter(isLong)].filter(({ length }) => length)) {
      await this.fetch({
        kind: 'heads',
        calls: cluster.map((frame) => {
          const { path, name, ordinal } = this.recording.targetOf(frame);
          return [path, name, ordinal, index.stateOf(frame) !== 'open'];
        }),
      });
      details.markTried(cluster);
    }
    for (const [fetched, objects] of reprs) await this.fetchReprs(fetched, objects);
  }

  /** Repeats the run that had these values, and takes the repr of each value whose fields match. */
  private async fetchReprs(
    { number, facts, open }: FetchedRun,
    objects: Map<number, Set<number>>,
  ): Promise<void> {
    if (!open) return;
    const own = open.index.values;
    let room = MAX_REPR_BYTES;
    const wanted = [...objects]
      .map(([value, all]) => ({
        value,
        objects: [...all].filter((each) => own.reprOf(value, each) === undefined),
      }))
      .filter((each) => each.objects.length)
      .slice(0, MAX_REPR_VALUES)
      .map((each) => ({ ...each, snapshot: own.snapshot(each.value * 2).toString('base64') }))
      .filter(({ snapshot }) => (room -= snapshot.length) > 0);
    if (!wanted.length) return;

    const bySnapshot = new Map<string, number[]>();
    for (const { snapshot, objects: each } of wanted)
      bySnapshot.set(snapshot, [...(bySnapshot.get(snapshot) ?? []), ...each]);
    const { values } = (await this.runAgain(facts.probe, { reprs: [...bySnapshot] })).received
      .index;
    const found = new Map(
      values.withReprs().map((value) => [values.snapshot(value * 2).toString('base64'), value]),
    );
    const fetchedReprs = wanted.flatMap(({ value, objects: each, snapshot }) =>
      each.map((object): ObjectRepr => [
        value,
        object,
        values.reprOf(found.get(snapshot) ?? -1, object) ?? null,
      ]),
    );
    await this.store(encodeAddition.reprs(number, fetchedReprs));
    this.recording.details.addReprs(number, fetchedReprs);
  }
}
