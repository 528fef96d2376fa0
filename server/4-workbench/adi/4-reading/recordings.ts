import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { outcomeOf } from '@/lib/adi/plain-outcome';
import type { Actor } from '@/lib/contract/actor';
import type { RecordingSummary, RecordOptions } from '@/lib/contract/recording';
import { Refusal } from '@/lib/refusal';
import { exclusively } from '@/server/1-core/async';
import { describeLimit, MB, type Limits } from '@/server/1-core/limits';
import type { SessionStore } from '@/server/2-store/store';
import type { EventLog } from '@/server/4-workbench/event-log';
import type { Workspace } from '@/server/4-workbench/files/workspace';
import type { LazySandbox } from '@/server/4-workbench/lazy-sandbox';
import { evaluateIn } from '@/server/4-workbench/tests/evaluate';
import { timeLimitOf } from '@/server/4-workbench/time-limit';
import { requestsUpTo } from '@/server/4-workbench/web/playback';
import type { Recording } from '../2-recording/recording';
import { decodeRecording, encodeRecording } from '../2-recording/recording-file';
import { recordFirstRun } from '../3-running/first-run';
import type { RunControl } from '../3-running/record';
import { Reader } from './reader';

const OPEN_RECORDINGS = 2;

interface Parts {
  store: SessionStore;
  log: EventLog;
  workspace: Workspace;
  lazySandbox: LazySandbox;
}

interface RecordingRequest {
  run: string;
  options?: RecordOptions;
}

/** A session's recordings. Each is stored, so it can still be read when its sandbox is gone. */
export class Recordings {
  private readonly lock = new Mutex();
  private readonly fetchLock = new Mutex();
  private readonly open = new LRUCache<string, Recording>({
    max: OPEN_RECORDINGS,
    // Otherwise a caller would get an error if its entry is evicted while it waits.
    ignoreFetchAbort: true,
    fetchMethod: (id) => this.load(id),
  });

  constructor(private readonly parts: Parts) {}

  private get limits(): Limits {
    return this.parts.lazySandbox.sandboxes.backend.limits;
  }

  /** A recording of the current files, made like the last unless `instead` asks for another. */
  current(
    actor: Actor,
    control: RunControl,
    instead?: (latest?: RecordingSummary) => RecordingRequest | undefined,
  ): Promise<Recording> {
    const find = (): Promise<Recording> => {
      const { recording: latest, setup } = this.parts.log.state;
      const other = instead?.(latest);
      const make = (): Promise<Recording> => this.make(actor, other ?? latest ?? setup, control);
      // A fork from long ago may name a recording that is no longer kept.
      return latest?.revision === this.parts.workspace.head.id && !other
        ? this.get(latest.id).catch(make)
        : make();
    };
    return exclusively(this.lock, find, control.signal);
  }

  get(id: string): Promise<Recording> {
    return this.open.forceFetch(id);
  }

  reader(recording: Recording, control: RunControl): Reader {
    const { lazySandbox, store } = this.parts;
    const parts = { lazySandbox, store, limits: this.limits, lock: this.fetchLock };
    return new Reader(parts, recording, control);
  }

  private async make(
    actor: Actor,
    { run, options = {} }: RecordingRequest,
    control: RunControl,
  ): Promise<Recording> {
    const { store, log, workspace, lazySandbox } = this.parts;
    const revision = workspace.head;
    const { setup } = log.state;
    const input = options.input ?? setup.input;
    const requests = options.request ? await requestsUpTo(log, options.request) : undefined;
    const spec = {
      run,
      include: setup.include,
      input,
      requests,
      seconds: timeLimitOf(setup, this.limits),
    };
    const recording = await recordFirstRun(lazySandbox, revision, spec, options, control);
    const { facts, index } = recording;
    const { evaluation } = log.state;
    const hasPlainRun =
      evaluation?.revision === revision.id &&
      evaluation.run === run &&
      evaluation.given?.input === input;
    // Recording changes when threads switch, so such a run is compared with an unrecorded one.
    if (index.threads.length > 1 && facts.exitCode !== null && !hasPlainRun && !requests) {
      const wanted = { run, input, test: facts.extent.test, timeLimitMs: spec.seconds * 1000 };
      facts.plain = outcomeOf(await evaluateIn(lazySandbox, revision, wanted, control.signal));
    }
    const keptBytes = this.limits.keptRecordingsMb * MB;
    await store.addRecording(facts.id, encodeRecording(recording), keptBytes);
    await log.append(actor, { type: 'recorded', recording: recording.summary() });
    this.open.set(facts.id, recording);
    return recording;
  }

  private async load(id: string): Promise<Recording> {
    const file = await this.parts.store.readRecording(id);
    if (!file && Object.hasOwn(this.parts.log.state.recordings, id))
      throw new Refusal(
        `That recording has made room for newer ones. Fork at its step to record those files again. ${describeLimit(this.limits, 'keptRecordingsMb')}`,
      );
    if (!file) throw new Refusal(`This session has no recording ${id.slice(0, 40)}.`);
    return decodeRecording(file, (revision) => this.parts.workspace.revision(revision));
  }
}
