import { countLeading } from '@/lib/bisect';
import type { Scratch } from '@/server/3-sandbox/prepare';
import type { Sandbox } from '@/server/3-sandbox/sandbox';
import type { Callable } from '../1-indexing/call-index';
import { isSearch, type Probe } from '../1-indexing/probes';
import { TraceIndex } from '../1-indexing/trace-index';
import type { Recording } from '../2-recording/recording';
import { SECOND_RUN_SLOWDOWN } from './budget';
import { divergence, NEVER_GOT_THERE, outcomeDivergence, streamDivergence } from './divergence';
import type { JournalReceiver } from './journal-receiver';
import { adoptParks, endParks, parksOf, type Park } from './parks';
import { record, type RunControl, type RunPlan } from './record';

export interface SecondRun {
  received: JournalReceiver;
  /** How it differs from the recording, if it does. */
  difference?: string;
  isTimedOut: boolean;
  /** The folder that it ran in. */
  root: string;
}

const newIndex = (): TraceIndex => new TraceIndex();

/** Runs the recorded program again for a probe, from a parked process if there is one, and compares the two. */
export async function runAgain(
  scratch: Scratch,
  recording: Recording,
  probe: Probe,
  control: RunControl,
  extras: Pick<RunPlan, 'reprs' | 'onStart'> = {},
): Promise<SecondRun> {
  const { facts, revision } = recording;
  const slowdown = facts.exitCode === null ? 1 : SECOND_RUN_SLOWDOWN;
  const spec = { ...facts, seconds: facts.seconds * slowdown };
  const plan = { ...planFor(recording, probe), ...extras, isRepeat: true };

  /** Undefined if it had to park processes first, which dirties the scratch copy. */
  const attempt = async (sandbox: Sandbox): Promise<SecondRun | undefined> => {
    const parks = plan.stream ? await parksOf(sandbox, facts.id) : [];
    if (!parks) return void (await parkAgain(sandbox, recording, control));
    const { park, counts } = startFor(recording, probe, parks);
    const started = { ...plan, probe: { ...probe, counts }, park: park?.id };
    const { received, exitCode, output } = await record(sandbox, spec, started, newIndex, control);
    const root = sandbox.info.folders.copy;
    const isUndisturbed = recording.stream && (probe.kind === 'heads' || probe.kind === 'lines');
    let difference = await differenceOf(recording, probe, received, root);
    if (isUndisturbed) {
      const wholeOutput = park?.chunk ? undefined : output;
      difference ??= outcomeDivergence(recording, { index: received.index, root }, wholeOutput);
    }
    return { received, difference, root, isTimedOut: exitCode === null };
  };
  for (;;) {
    const second = await scratch.inScratch(revision, attempt, control.signal, control.progress);
    if (second) return second;
  }
}

/** The plan for repeating a recording. Coverage needs all tests, so it starts afresh. */
export function planFor({ facts, stream }: Recording, probe?: Probe): RunPlan {
  const functions = stream?.functions.map(({ path, name, firstLine }): [string, string, number] => [
    path,
    name,
    firstLine,
  ]);
  return {
    extent: facts.extent,
    probe,
    stream: functions && probe?.kind !== 'coverage' ? { functions } : undefined,
  };
}

export async function differenceOf(
  recording: Recording,
  probe: Probe,
  { index, stream, facts }: JournalReceiver,
  root: string,
): Promise<string | undefined> {
  const isCut = facts.stopped !== undefined || recording.facts.exitCode === null;
  let found: string | undefined;
  if (recording.stream && probe.kind !== 'coverage') {
    found = (await streamDivergence(recording, stream, index.mark?.position))?.text;
  } else if (recording.whole && !isSearch(probe)) {
    const linesEnd = probe.kind === 'lines' ? 0 : index.recordsIn(facts.lineChunks);
    found = await divergence(recording, { index, root, linesEnd });
  }
  // These probes may run to the end of the program without leaving a mark.
  const isOpenEnded =
    isSearch(probe) ||
    probe.kind === 'reprs' ||
    probe.kind === 'heads' ||
    (probe.kind === 'lines' && index.frameAtOrdinal(probe) >= 0);
  const isThere = index.mark !== undefined || isOpenEnded || (isCut && probe.kind === 'condition');
  return found ?? (isThere ? undefined : NEVER_GOT_THERE);
}

/** Recreates parked processes that ended with their sandbox, or were replaced. */
async function parkAgain(
  sandbox: Sandbox,
  recording: Recording,
  control: RunControl,
): Promise<void> {
  await endParks(sandbox);
  const plan = planFor(recording);
  const parking = { ...plan, stream: { ...plan.stream, parks: true }, isRepeat: true };
  const { received } = await record(sandbox, recording.facts, parking, newIndex, control);
  adoptParks(sandbox, recording.facts.id);
  const { chunk = Infinity } = (await streamDivergence(recording, received.stream)) ?? {};
  const last = Math.min(chunk, (recording.stream?.stream.length ?? 0) - 1);
  const parks = (await parksOf(sandbox, recording.facts.id)) ?? [];
  const unusable = parks.filter((park) => park.chunk > Math.max(last, 0));
  await endParks(sandbox, unusable);
}

/** The last process parked before the probe's first call, and the call counts at that point. */
function startFor(
  { stream }: Recording,
  probe: Probe,
  parks: Park[],
): { park?: Park; counts?: [string, string, number][] } {
  if (!stream) return {};
  const named = (path: string, name: string): Callable[] => {
    const callable = stream.callables.get(`${path}:${name}`);
    return callable ? [callable] : [];
  };
  let [first, watched]: [number, Callable[] | undefined] = [0, undefined];
  if (probe.kind === 'heads') {
    first = Math.min(
      ...probe.calls.map(([path, name, ordinal]) => stream.frameAt({ path, name, ordinal })),
    );
    watched = probe.calls.flatMap(([path, name]) => named(path, name));
  } else if (
    probe.kind === 'lines' ||
    probe.kind === 'statement' ||
    probe.kind === 'look' ||
    probe.kind === 'condition'
  ) {
    first = stream.frameAt(probe.kind === 'condition' ? { ...probe, ordinal: 1 } : probe);
    const callees = probe.kind === 'lines' ? stream.childrenOf(first) : [];
    watched = [
      ...named(probe.path, probe.name),
      ...callees.map((callee) => stream.functionOf(callee).callable),
    ];
  }
  const framesBefore = ({ chunk }: Park): number =>
    chunk ? (stream.framesBefore[chunk] ?? Infinity) : 0;
  const park = parks.findLast((each) => (watched ? framesBefore(each) <= first : each.chunk === 0));
  const start = park ? framesBefore(park) : 0;
  if (!watched) return { park };
  const counts = [...new Set(watched)].map(({ path, name, calls }): [string, string, number] => [
    path,
    name,
    countLeading(calls.length, (at) => calls.get(at) < start),
  ]);
  return { park, counts };
}
