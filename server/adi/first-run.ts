import { randomBytes, randomInt } from 'node:crypto';
import type { RecordOptions } from '@/lib/adi/results';
import type { Revision } from '../files/revision';
import { describeLimit } from '../limits';
import type { Scratch } from '../sandbox/environment';
import type { CallIndex } from './call-index';
import { adoptParks, endParks } from './parks';
import { record, type RunSpec, type Take, type Waiter } from './record';
import { Recording, RECORDING_FORMAT, type RecordingFacts } from './recording';
import { StreamIndex } from './stream-index';
import { TraceIndex } from './trace-index';

/**
 * Records a small run whole. A large one is recorded again, narrowed and as calls only, unless it
 * has threads: no second run would repeat those, so it gets as many lines as the budget allows.
 */
export async function recordFirstRun(
  scratch: Scratch,
  revision: Revision,
  given: Omit<RunSpec, 'seed'>,
  options: RecordOptions,
  waiter: Waiter,
): Promise<Recording> {
  const spec = { ...given, seed: randomInt(1, 2 ** 31) };
  const id = randomBytes(6).toString('hex');

  const run = (take: Take): Promise<{ recording: Recording; isEnough: boolean }> =>
    scratch.inScratch(
      revision,
      async (sandbox) => {
        await endParks(sandbox);
        const isNarrow = take.extent.kind !== 'all';
        const index: CallIndex = take.stream ? new StreamIndex(isNarrow) : new TraceIndex();
        const { received, ...ending } = await record(sandbox, spec, take, index, waiter);
        if (index instanceof StreamIndex) {
          adoptParks(sandbox, id);
          for (const chunk of received.stream)
            if (chunk)
              await index.addCalls(chunk).catch(() => (received.facts.stopped = 'damaged'));
          if (index.isFull) received.facts.stopped ??= 'budget';
        }
        const test = take.stream && isNarrow ? index.testIds.at(-1) : take.extent.test;
        const isAtLimit = received.facts.stopped === 'budget' && received.isAtSizeLimit;
        const facts: RecordingFacts = {
          format: RECORDING_FORMAT,
          id,
          revision: revision.id,
          root: `${sandbox.info.base}/copy`,
          ...spec,
          ...ending,
          ...received.facts,
          limit: isAtLimit ? describeLimit(sandbox.backend.limits, 'recordingMb') : undefined,
          extent: { kind: !isNarrow ? 'all' : test === undefined ? 'script' : 'test', test },
          callsFirst: take.stream !== undefined,
          options,
        };
        return { recording: new Recording(facts, index, revision), isEnough: !received.verdict };
      },
      waiter.signal,
      waiter.progress,
    );

  const trial = await run({ extent: { kind: 'all' }, isTrial: true });
  if (trial.isEnough) return trial.recording;

  const callsOf = (extent: Take['extent']) => run({ extent, stream: { parks: true } });
  const { all, test } = options;
  const narrowed = all
    ? undefined
    : await callsOf(test ? { kind: 'test', test } : { kind: 'search' });
  const hasWhatFailed =
    narrowed?.isEnough &&
    (narrowed.recording.index.frameCount > 0 || narrowed.recording.facts.exitCode === null);
  const { recording } = narrowed && hasWhatFailed ? narrowed : await callsOf({ kind: 'all' });

  const isRepeatable = !options.lines && !recording.stream?.isTangled;
  return isRepeatable ? recording : (await run({ extent: recording.facts.extent })).recording;
}
