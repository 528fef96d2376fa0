import { deflateSync } from 'node:zlib';
import { parseRunCommand } from '@/lib/running/run-command';
import { testRunnerOf } from '@/lib/running/test-runners';
import { MB } from '@/server/1-core/limits';
import type { Child } from '@/server/3-sandbox/child';
import { completionOf, launch, shownOutput, type Completion } from '@/server/3-sandbox/launch';
import type { FolderName, Sandbox } from '@/server/3-sandbox/sandbox';
import type { Subprocess } from '@/server/3-sandbox/subprocess';
import type { CallIndex } from '../1-indexing/call-index';
import { STREAM_BYTES } from '../1-indexing/call-stream';
import { CHUNK_BYTES } from '../1-indexing/journal';
import type { Probe } from '../1-indexing/probes';
import type { RecordingFacts } from '../2-recording/recording';
import { RECORDING_BUDGET, REPR_FORKS } from './budget';
import { JournalReceiver } from './journal-receiver';
import { SubprocessJournals } from './subprocess-journals';

// The share of a sandbox's memory that parked processes may use.
const PARKED_SHARE = 0.5;

/** Lets the caller cancel a run and follow its progress. */
export interface RunControl {
  signal?: AbortSignal;
  progress?: (detail: string) => void;
}

export type RunSpec = Pick<
  RecordingFacts,
  'run' | 'include' | 'input' | 'requests' | 'seed' | 'seconds'
>;

/** What one run under the recorder should record. */
export interface RunPlan {
  extent: { kind: 'all' | 'script' | 'search' | 'test'; test?: string };
  /** Stop as soon as the run turns out to be large. */
  isTrial?: boolean;
  /** If a trial turns out large before its first test, it switches to this without a restart. */
  next?: RunPlan;
  /** Record calls only. `functions` are the recording's, in the order of their numbers. */
  stream?: { functions?: [path: string, name: string, line: number][]; parks?: boolean };
  probe?: Probe & { counts?: [path: string, name: string, before: number][] };
  /** The only reprs to get: each snapshot in base64, with the numbers of its objects. */
  reprs?: [snapshot: string, objects: number[]][];
  /** This repeats a run, so its writes outside the sandbox's folders are undone. */
  isRepeat?: boolean;
  park?: number;
  /** Record subprocesses too, with their imports (`all`) or without (`script`). */
  subprocesses?: 'all' | 'script';
  onStart?(child: Child): void;
}

interface RecordedRun<Index extends CallIndex> extends Completion {
  /** The plan that the run ended with, which may be the first one's `next`. */
  plan: RunPlan;
  received: JournalReceiver<Index>;
  subprocesses: SubprocessJournals;
}

interface Spool {
  folder: FolderName;
  path: string;
  maxBytes: number;
}

/** The files for a run's unfinished chunks. Forks of a parked process share the calls file. */
function spoolsOf({ probe, stream, park }: RunPlan): Record<'journal' | 'calls', Spool> {
  const name = probe?.kind === 'open' ? 'replay' : stream ? 'notes' : 'journal';
  return {
    journal: { folder: 'spool', path: name, maxBytes: CHUNK_BYTES },
    calls: {
      folder: stream?.parks || park !== undefined ? 'parked' : 'spool',
      path: `${name}-calls`,
      maxBytes: STREAM_BYTES,
    },
  };
}

/** The launch options that turn the recorder on. The seed fixes random numbers and set order. */
export function recorderOptions(
  sandbox: Sandbox,
  spec: RunSpec,
  plan: RunPlan,
): {
  env: Record<string, string>;
  input?: string;
  request: { budget: object; [option: string]: unknown };
} {
  const [{ base }, { limits }, { run, seed }] = [sandbox.info, sandbox.backend, spec];
  const { extent, isTrial, stream, probe, reprs, isRepeat } = plan;
  const isUnderPdb = probe?.kind === 'open';
  const { journal, calls } = spoolsOf(plan);
  const isParked = calls.folder === 'parked' || plan.next?.stream?.parks;
  const { work, workInTests, ...budget } = RECORDING_BUDGET;
  const compares = ['condition', 'statement', 'look', 'open'].includes(probe?.kind ?? '');
  return {
    env: { PYTHONHASHSEED: String(seed), ...(isParked && { TMPDIR: `${base}/parked/tmp` }) },
    input: spec.input,
    request: {
      seed,
      extent,
      probe,
      requests: spec.requests,
      spool: `${base}/${journal.folder}/${journal.path}`,
      next: plan.next && recorderOptions(sandbox, spec, plan.next).request,
      isAlone: !isUnderPdb,
      undoes: Boolean(isTrial || isRepeat),
      runsTests: testRunnerOf(parseRunCommand(run)) !== undefined,
      budget: {
        ...budget,
        ...(isTrial && { work, workInTests }),
        bytes: limits.recordingMb * MB,
      },
      reprs: {
        forks: compares ? 0 : REPR_FORKS[probe ? 'second' : 'first'],
        holds: Boolean(stream) && !compares,
        wanted: reprs,
      },
      stream: stream && {
        spool: `${base}/${calls.folder}/${calls.path}`,
        functions: stream.functions,
        parking: stream.parks
          ? { folder: `${base}/parked`, memory: limits.memoryMb * MB * PARKED_SHARE }
          : undefined,
      },
    },
  };
}

/** Runs the program under the recorder, in the scratch copy, and fills an index from its journal. */
export async function record<Index extends CallIndex>(
  sandbox: Sandbox,
  spec: RunSpec,
  first: RunPlan,
  indexFor: (plan: RunPlan) => Index,
  { signal, progress }: RunControl,
): Promise<RecordedRun<Index>> {
  await sandbox.request({ type: 'clean', folder: 'spool' });
  const child = start(sandbox, spec, first);
  const maxBytes = sandbox.backend.limits.recordingMb * MB;
  const receive = (each: RunPlan): JournalReceiver<Index> =>
    new JournalReceiver(child, indexFor(each), maxBytes, progress);
  let [plan, received] = [first, receive(first)];
  child.on('report', () => {
    if (received.verdict === 'goes-on' && plan.next)
      [plan, received] = [plan.next, receive(plan.next)];
  });
  const subprocesses = new SubprocessJournals(child, maxBytes, (subprocess, spool) =>
    subprocessRequest(sandbox, spec, plan, subprocess, spool),
  );
  plan.onStart?.(child);
  const putBack = (): Promise<unknown> => sandbox.request({ type: 'put-back', folder: 'spool' });
  const { exitCode, output } = await completionOf(child, spec.seconds * 1000, signal).finally(() =>
    plan.isRepeat && sandbox.isAlive ? putBack() : undefined,
  );
  // A file is missing if the program never started.
  const rest = (spool: Spool): Promise<Buffer | undefined> =>
    sandbox.request({ type: 'read', ...spool }).then(
      ({ body }) => deflateSync(body, { level: 1 }),
      () => undefined,
    );
  const spools = spoolsOf(plan);
  const [journal, calls] = await Promise.all([
    rest(spools.journal),
    plan.stream && rest(spools.calls),
    received.verdict === 'outgrown' && putBack(),
  ]);
  if (journal) received.addChunk(journal);
  if (calls) received.addCalls(calls);
  await received.indexed;
  await subprocesses.finish((path) => rest({ folder: 'spool', path, maxBytes: CHUNK_BYTES }));
  return { exitCode, output: shownOutput(sandbox, output), plan, received, subprocesses };
}

/** In a calls-only run it records one line, which shows that the run must be recorded whole. */
function subprocessRequest(
  sandbox: Sandbox,
  spec: RunSpec,
  { extent, stream, subprocesses: kind = 'script', isTrial }: RunPlan,
  { test }: Subprocess,
  spool: string,
): object | undefined {
  if (extent.kind === 'test' && extent.test !== test) return undefined;
  const { request } = recorderOptions(sandbox, spec, { extent: { kind } });
  return {
    ...request,
    requests: undefined,
    spool: `${sandbox.info.base}/spool/${spool}`,
    undoes: Boolean(isTrial || stream),
    budget: { ...request.budget, ...(stream && { work: 0 }) },
    reprs: { forks: stream ? 0 : REPR_FORKS.subprocess, holds: false },
  };
}

function start(sandbox: Sandbox, spec: RunSpec, plan: RunPlan): Child {
  const options = recorderOptions(sandbox, spec, plan);
  if (plan.park === undefined) {
    return launch(sandbox, {
      mode: 'record',
      command: parseRunCommand(spec.run),
      include: spec.include,
      folder: 'copy',
      followsSubprocesses: plan.subprocesses !== undefined,
      ...options,
    });
  }
  const child = sandbox.spawn({ argv: [], folder: 'copy', channel: true, park: plan.park });
  child.control(options.request);
  return child;
}
