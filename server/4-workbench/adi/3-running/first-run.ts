import { randomBytes, randomInt } from 'node:crypto';
import type { RecordOptions } from '@/lib/contract/recording';
import { parseRunCommand } from '@/lib/running/run-command';
import { testRunnerOf } from '@/lib/running/test-runners';
import { describeRequest } from '@/lib/web';
import { describeLimit } from '@/server/1-core/limits';
import type { Revision } from '@/server/2-store/revision';
import type { Scratch } from '@/server/3-sandbox/prepare';
import type { CallIndex } from '../1-indexing/call-index';
import { StreamIndex } from '../1-indexing/stream-index';
import { TraceIndex } from '../1-indexing/trace-index';
import { Recording, RECORDING_FORMAT, type RecordingFacts } from '../2-recording/recording';
import type { JournalReceiver } from './journal-receiver';
import { adoptParks, endParks } from './parks';
import { record, type RunControl, type RunPlan, type RunSpec } from './record';

interface Attempt {
  recording: Recording;
  /** False if the run was too large, or failed outside the recorded part. */
  isEnough: boolean;
  hasSubprocesses: boolean;
}

/**
 * Records a small run whole. A large one is recorded again, narrowed to the failing test and as
 * calls only. If it has threads or subprocesses, which a second run cannot repeat, it gets as many
 * lines as the budget allows instead.
 */
export async function recordFirstRun(
  scratch: Scratch,
  revision: Revision,
  given: Omit<RunSpec, 'seed'>,
  options: RecordOptions,
  control: RunControl,
): Promise<Recording> {
  const spec = { ...given, seed: randomInt(1, 2 ** 31) };
  const id = randomBytes(6).toString('hex');

  const imports = options.all ? 'all' : 'script';

  const run = (first: RunPlan): Promise<Attempt> =>
    scratch.inScratch(
      revision,
      async (sandbox) => {
        await endParks(sandbox);
        const { plan, received, subprocesses, ...ending } = await record(
          sandbox,
          spec,
          { ...first, subprocesses: imports },
          indexFor,
          control,
        );
        const { index } = received;
        const isNarrow = plan.extent.kind !== 'all';
        if (index instanceof StreamIndex) {
          adoptParks(sandbox, id);
          for (const chunk of received.stream)
            if (chunk)
              await index.addCalls(chunk).catch(() => (received.facts.stopped = 'damaged'));
          if (index.isFull) received.facts.stopped ??= 'budget';
        } else if (!received.verdict) await subprocesses.appendTo(received as JournalReceiver);
        const test = plan.stream && isNarrow ? index.testIds.at(-1) : plan.extent.test;
        const isAtLimit = received.facts.stopped === 'budget' && received.isAtSizeLimit;
        const facts: RecordingFacts = {
          format: RECORDING_FORMAT,
          id,
          revision: revision.id,
          root: sandbox.info.folders.copy,
          ...spec,
          ...ending,
          ...received.facts,
          limit: isAtLimit ? describeLimit(sandbox.backend.limits, 'recordingMb') : undefined,
          extent: { kind: !isNarrow ? 'all' : test === undefined ? 'script' : 'test', test },
          callsFirst: plan.stream !== undefined,
          options,
          subprocesses: subprocesses.isPartial ? 'partial' : undefined,
        };
        return {
          recording: new Recording(facts, index, revision),
          isEnough: !received.verdict,
          hasSubprocesses: subprocesses.hasCalls(facts.extent.test),
        };
      },
      control.signal,
      control.progress,
    );

  // A server has threads, so a request is recorded whole, as if it were a test.
  const request = spec.requests?.at(-1);
  if (request)
    return (await run({ extent: { kind: 'test', test: describeRequest(request) } })).recording;

  const callsOf = (extent: RunPlan['extent']): RunPlan => ({ extent, stream: { parks: true } });
  const { all, test, lines } = options;
  const narrow = all ? undefined : callsOf(test ? { kind: 'test', test } : { kind: 'search' });
  const next = testRunnerOf(parseRunCommand(spec.run)) && narrow;
  let last = await run({ extent: { kind: 'all' }, isTrial: true, next });
  if (last.recording.whole && last.isEnough) return last.recording;

  if (last.recording.whole && narrow) last = await run(narrow);
  const isEmpty = last.recording.index.frameCount === 0 && last.recording.facts.exitCode !== null;
  if (!last.isEnough || isEmpty) last = await run(callsOf({ kind: 'all' }));

  const { recording, hasSubprocesses } = last;
  const isRepeatable = !lines && !recording.stream?.isInterleaved && !hasSubprocesses;
  return isRepeatable ? recording : (await run({ extent: recording.facts.extent })).recording;
}

function indexFor({ stream, extent }: RunPlan): CallIndex {
  return stream ? new StreamIndex(extent.kind !== 'all') : new TraceIndex();
}
