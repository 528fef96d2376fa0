import { promisify } from 'node:util';
import { deflate, inflate } from 'node:zlib';
import { z } from 'zod';
import { LOOK_STEPS } from '@/lib/contract/constants';
import type { Look, Question } from '@/lib/contract/routes/looks';
import { graphOfValues } from '@/lib/objects/from-values';
import { Refusal } from '@/lib/refusal';
import type { Value } from '@/lib/values/value';
import { MB } from '@/server/1-core/limits';
import { askedOfRuntime, reportedLook } from '@/server/4-workbench/looks';
import type { Probe } from '../1-indexing/probes';
import { describeDivergence } from '../3-running/divergence';
import type { FrameSteps } from './frame-steps';
import type { Reader } from './reader';

const MAX_STORED_BYTES = 64 * MB;

const looked = z.object({ type: z.literal('looked'), answer: z.unknown() });
const stored = z.object({ answers: z.array(z.unknown()), difference: z.string().optional() });
type Answers = z.infer<typeof stored>;
type LookProbe = Extract<Probe, { kind: 'look' }>;

/** Stepping asks for the same answers again and again. */
const lastOpened = new WeakMap<FrameSteps, { packed: Buffer; answers: Answers }>();

/**
 * A recording has values and not their identities, so these come from a second run. Where there can
 * be none, or it goes differently, they are drawn from the recorded values.
 */
export async function objectsAfter(
  reader: Reader,
  steps: FrameSteps,
  wanted: number,
  mayRun = true,
): Promise<Look> {
  const step = Math.min(wanted, steps.count);
  const start = step - (step % LOOK_STEPS);
  // With the step before, to tell what has changed.
  const range: LookProbe['steps'] = [Math.max(0, start - 1), start + LOOK_STEPS - 1];
  let cause = 'This step was not run again.';
  try {
    const probe: LookProbe = {
      kind: 'look',
      ...reader.recording.targetOf(steps.frame),
      steps: range,
    };
    const { answers = [], difference } = (await answersTo(reader, steps, probe, mayRun)) ?? {};
    const [before, objects] = [step - 1, step].map(
      (each) => reportedLook.parse(answers[each - range[0]] ?? {}).objects,
    );
    if (objects && !difference) return { objects, before };
    if (difference) cause = describeDivergence(difference);
    else if (answers.length) cause = 'The run ends within this step.';
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    cause = reader.recording.isInSubprocess(steps.frame)
      ? 'A second run cannot find a call in a child process again.'
      : error.message;
  }
  return {
    objects: recordedObjects(steps, step),
    warning: `${cause} So these are the recorded values, in which an object that is shared may be drawn twice.`,
  };
}

export async function answerAfter(
  reader: Reader,
  steps: FrameSteps,
  wanted: number,
  question: Question,
): Promise<Look> {
  const step = Math.min(wanted, steps.count);
  const probe: LookProbe = {
    kind: 'look',
    ...reader.recording.targetOf(steps.frame),
    steps: [step, step],
    question: askedOfRuntime(question),
  };
  const { answers: [answer] = [], difference } =
    (await answersTo(reader, steps, probe, true)) ?? {};
  const warning = difference && describeDivergence(difference);
  if (!answer) return { refusal: warning ?? 'A second run did not get to the end of this step.' };
  return { ...reportedLook.parse(answer), warning };
}

function recordedObjects(steps: FrameSteps, step: number): Look['objects'] {
  const { recording, index, frame } = steps;
  const variables = [...steps.variablesAfter(step - 1)].map(
    ([name, reference]): [string, Value] => [name, index.values.get(reference)],
  );
  return recording.details.withoutFetching(() =>
    graphOfValues(recording.index.functionOf(frame).name, variables),
  );
}

async function answersTo(
  reader: Reader,
  steps: FrameSteps,
  probe: LookProbe,
  mayRun: boolean,
): Promise<Answers | undefined> {
  const key = JSON.stringify(probe);
  const run = async (): Promise<Buffer> => {
    const answers: unknown[] = [];
    const onReport = (report: unknown): void => {
      const { data } = looked.safeParse(report);
      if (data && answers.length <= LOOK_STEPS) answers.push(data.answer);
    };
    const { difference } = await reader.runAgain(probe, {
      onStart: (child) => child.on('report', onReport),
    });
    return promisify(deflate)(JSON.stringify({ answers, difference }));
  };
  const packed = mayRun ? await reader.look(key, run) : reader.recording.details.looks.get(key);
  if (!packed) return undefined;
  let opened = lastOpened.get(steps);
  if (opened?.packed !== packed) {
    // An imported recording may hold anything.
    const answers = await promisify(inflate)(packed, { maxOutputLength: MAX_STORED_BYTES })
      .then((json) => stored.parse(JSON.parse(json.toString())))
      .catch(() => ({ answers: [] }));
    lastOpened.set(steps, (opened = { packed, answers }));
  }
  return opened.answers;
}
