import type { Actor } from '@/lib/contract/actor';
import type { Suspects } from '@/lib/contract/adi';
import type { RECORDING_ROUTES } from '@/lib/contract/routes/recordings';
import { Refusal } from '@/lib/refusal';
import type { Recording } from '@/server/4-workbench/adi/2-recording/recording';
import { callPage, frameView, lanes } from '@/server/4-workbench/adi/4-reading/views';
import type { Session } from '@/server/7-session/session';
import { orNotFound } from '../errors';
import type { Handlers } from '../handler';

/** It has no abort signal: what a second run fetches is kept, even if the page has moved on. */
export function readerOf({ workbench }: Session, recording: Recording) {
  return workbench.recordings.reader(recording, {});
}

export async function findFrame({ names }: Recording, name?: string): Promise<number | undefined> {
  return name === undefined ? undefined : orNotFound(() => names.frame(name));
}

/** Running a whole suite can take minutes, so it shows its progress and can be cancelled. */
function rankAsActivity(session: Session, actor: Actor, recording: Recording): Promise<Suspects> {
  const { jobs, recordings } = session.workbench;
  const controller = new AbortController();
  return session.live.during(
    actor,
    'adi',
    'Ranking the lines',
    (progress, id) =>
      jobs.during(id, { tool: 'adi', actor, controller }, () =>
        recordings.reader(recording, { signal: controller.signal, progress }).suspects(),
      ),
    true,
  );
}

export const recordingHandlers: Handlers<typeof RECORDING_ROUTES> = {
  'GET /sessions/:id/recordings/:recording/functions': ({ recording }) => ({
    functions: recording.functionNames(),
  }),

  'GET /sessions/:id/recordings/:recording/suspects': ({ session, principal, recording }) =>
    recording.facts.callsFirst && !recording.details.suspects
      ? rankAsActivity(session, principal.actor, recording)
      : readerOf(session, recording).suspects(),

  'GET /sessions/:id/recordings/:recording/calls': async ({ session, recording, query }) => {
    const parent = await findFrame(recording, query.frame);
    return readerOf(session, recording).complete(() => callPage(recording, parent, query.from));
  },

  'GET /sessions/:id/recordings/:recording/frame': async ({ session, recording, query }) => {
    const { frame, callee, ...place } = query;
    const reader = readerOf(session, recording);
    const wanted = await orNotFound(() => recording.names.frame(frame));
    const called = await findFrame(recording, callee);
    const steps = await reader.steps(wanted);
    await reader.noteOpened(wanted);
    const calling = called === undefined ? -1 : steps.stepCalling(called);
    if (calling >= 0) place.step = calling + 1;
    return reader.complete(() => frameView(steps, place));
  },

  'GET /sessions/:id/recordings/:recording/threads': ({ session, recording, query }) =>
    lanes(readerOf(session, recording), query.from),

  'GET /sessions/:id/recordings/:recording/file': ({ recording, query: { path } }) =>
    orNotFound(() => {
      const text = recording.outsideSource(path);
      if (text === undefined) throw new Refusal(`${path} is not among this session's files.`);
      return { path, size: text.length, text };
    }),
};
