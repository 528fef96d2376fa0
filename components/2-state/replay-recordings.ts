import type { Input } from '@/lib/contract/client';
import type { ReplayFrame, ReplayRecording } from '@/lib/replay';

type FrameQuery = Input<'GET /sessions/:id/recordings/:recording/frame', 'id'>['query'];

export function orLacking<T>(found: T | undefined, what: string): T {
  if (found !== undefined) return found;
  throw new Error(
    `This replay does not hold ${what}. It has the calls that were opened in the session.`,
  );
}

/** `name` is an id, or a label such as `total#2`. */
export function frameIn({ frames }: ReplayRecording, name: string): ReplayFrame {
  const isIt = ({ steps: [first] }: ReplayFrame): boolean =>
    [first?.view.call.frame, first?.view.call.label].includes(name);
  return orLacking(Object.values(frames).find(isIt), name.replace(/^.*:/, ''));
}

/** The step that the server would choose, among those that the replay has. */
export function stepIn({ steps }: ReplayFrame, query: FrameQuery): ReplayFrame['steps'][number] {
  const { step = Infinity, line, loop, turn, callee } = query;
  const last = steps.at(-1)?.view;
  const wanted = Math.min(Number(step), last?.stepCount ?? 0);
  const here = steps.find(({ view }) => view.step === wanted);
  const start = here?.view.loops.find((each) => each.line === loop)?.start;
  const calling = steps.find(({ view }) =>
    view.notes.some(({ number, calls }) => number === view.step && calls.includes(callee ?? '')),
  );
  const distance = ({ view }: (typeof steps)[number]): number => Math.abs(view.step - wanted);
  const [nearest] = steps
    .filter(({ view }) => line && view.line === line)
    .sort((a, b) => distance(a) - distance(b));
  const inTurn = steps.findLast(({ view }) =>
    view.loops.some((each) => each.start === start && each.line === loop && each.turn === turn),
  );
  return orLacking(calling ?? nearest ?? (loop ? inTurn : here), 'the middle of so long a call');
}
