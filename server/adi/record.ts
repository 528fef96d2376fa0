import { deflateSync } from 'node:zlib';
import { parseRunCommand, testRunnerOf } from '@/lib/run-command';
import { MB } from '../limits';
import type { Child } from '../sandbox/child';
import { completionOf, launch, shownOutput, type Completion } from '../sandbox/launch';
import type { FolderName, Sandbox } from '../sandbox/sandbox';
import { RECORDING_BUDGET, REPR_FORKS } from './budget';
import type { CallIndex } from './call-index';
import { STREAM_BYTES } from './call-stream';
import { CHUNK_BYTES } from './journal';
import { JournalReceiver } from './journal-receiver';
import type { Probe } from './probes';
import type { RecordingFacts } from './recording';

// Parked processes leave the rest of a sandbox's memory to the run, to pdb and to the files.
const PARKED_SHARE = 0.5;

/** How whoever waits for a run can end it, and is told of it. */
export interface Waiter {
  signal?: AbortSignal;
  progress?: (detail: string) => void;
}

export type RunSpec = Pick<RecordingFacts, 'run' | 'include' | 'seed' | 'seconds'>;

/** One run under the recorder. */
export interface Take {
  extent: { kind: 'all' | 'script' | 'search' | 'test'; test?: string };
  /** It ends as soon as the run turns out to be large. */
  isTrial?: boolean;
  /** It keeps calls only. `functions` are the recording's, in the order of their numbers. */
  stream?: { functions?: [path: string, name: string, line: number][]; parks?: boolean };
  probe?: Probe & { counts?: [path: string, name: string, before: number][] };
  /** The only reprs to get: each snapshot in base64, with the numbers of its objects. */
  reprs?: [snapshot: string, objects: number[]][];
  /** It repeats a run, so what it writes outside the sandbox's folders is put back. */
  isRepeat?: boolean;
  park?: number;
  onStart?(child: Child): void;
}

export interface Taken<Index extends CallIndex> extends Completion {
  received: JournalReceiver<Index>;
}

/** What makes the runtime record, and repeat the random numbers and set order of a run with this seed. */
export function recorderOptions(
  { info: { base }, backend }: Sandbox,
  { run, seed }: RunSpec,
  take: Take,
) {
  const { extent, isTrial, stream, probe, reprs, isRepeat, park } = take;
  const isUnderPdb = probe?.kind === 'open';
  const isParked = stream?.parks || park !== undefined;
  const spool = `${base}/spool/${isUnderPdb ? 'replay' : 'journal'}`;
  const { work, workInTests, ...budget } = RECORDING_BUDGET;
  const compares = probe?.kind === 'condition' || probe?.kind === 'statement' || isUnderPdb;
  return {
    env: { PYTHONHASHSEED: String(seed), ...(isParked && { TMPDIR: `${base}/parked/tmp` }) },
    request: {
      seed,
      extent,
      probe,
      spool,
      isAlone: !isUnderPdb,
      undoes: Boolean(isTrial || isRepeat),
      runsTests: testRunnerOf(parseRunCommand(run)) !== undefined,
      budget: {
        ...budget,
        ...(isTrial && { work, workInTests }),
        bytes: backend.limits.recordingMb * MB,
      },
      reprs: {
        forks: compares ? 0 : REPR_FORKS[probe ? 'second' : 'first'],
        holds: Boolean(stream) && !compares,
        wanted: reprs,
      },
      stream: stream && {
        spool: isParked ? `${base}/parked/calls` : `${spool}-calls`,
        functions: stream.functions,
        parking: stream.parks
          ? { folder: `${base}/parked`, memory: backend.limits.memoryMb * MB * PARKED_SHARE }
          : undefined,
      },
    },
  };
}

/** Runs the program under the recorder, in the scratch copy, and fills `index` from its journal. */
export async function record<Index extends CallIndex>(
  sandbox: Sandbox,
  spec: RunSpec,
  take: Take,
  index: Index,
  { signal, progress }: Waiter,
): Promise<Taken<Index>> {
  await sandbox.request({ type: 'clean', folder: 'spool' });
  const child = start(sandbox, spec, take);
  const received = new JournalReceiver(
    child,
    index,
    sandbox.backend.limits.recordingMb * MB,
    progress,
  );
  take.onStart?.(child);
  const putBack = (): Promise<unknown> => sandbox.request({ type: 'put-back', folder: 'spool' });
  const { exitCode, output } = await completionOf(child, spec.seconds * 1000, signal).finally(() =>
    take.isRepeat && sandbox.isAlive ? putBack() : undefined,
  );
  // A file is missing if the program never started.
  const rest = (folder: FolderName, path: string, maxBytes: number): Promise<Buffer | undefined> =>
    sandbox.request({ type: 'read', folder, path, maxBytes }).then(
      ({ body }) => deflateSync(body, { level: 1 }),
      () => undefined,
    );
  const isParked = take.stream?.parks || take.park !== undefined;
  const [journal, calls] = await Promise.all([
    rest('spool', 'journal', CHUNK_BYTES),
    take.stream &&
      (isParked
        ? rest('parked', 'calls', STREAM_BYTES)
        : rest('spool', 'journal-calls', STREAM_BYTES)),
    received.verdict === 'outgrown' && putBack(),
  ]);
  if (journal) received.addChunk(journal);
  if (calls) received.addCalls(calls);
  await received.indexed;
  return { exitCode, output: shownOutput(sandbox, output), received };
}

function start(sandbox: Sandbox, spec: RunSpec, take: Take): Child {
  const options = recorderOptions(sandbox, spec, take);
  if (take.park === undefined) {
    const command = parseRunCommand(spec.run);
    return launch(sandbox, {
      mode: 'record',
      command,
      include: spec.include,
      folder: 'copy',
      ...options,
    });
  }
  const child = sandbox.spawn({ argv: [], folder: 'copy', channel: true, park: take.park });
  child.control(options.request);
  return child;
}
