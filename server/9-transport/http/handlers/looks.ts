import type { LOOK_ROUTES } from '@/lib/contract/routes/looks';
import type { Recording } from '@/server/4-workbench/adi/2-recording/recording';
import { callTimeline } from '@/server/4-workbench/adi/4-reading/call-timeline';
import { chartsOf } from '@/server/4-workbench/adi/4-reading/charts';
import { answerAfter, objectsAfter } from '@/server/4-workbench/adi/4-reading/looks';
import type { Session } from '@/server/7-session/session';
import type { Handlers } from '../handler';
import { findFrame, readerOf } from './recordings';

async function open(session: Session, recording: Recording, frame: string) {
  const reader = readerOf(session, recording);
  return [reader, await reader.steps((await findFrame(recording, frame)) ?? 0)] as const;
}

export const lookHandlers: Handlers<typeof LOOK_ROUTES> = {
  'GET /sessions/:id/look': ({ session, query }) => {
    const process = session.workbench.debugger.program.alive;
    return process?.state === 'paused' ? process.look(query) : { refusal: 'pdb is not paused.' };
  },

  'GET /sessions/:id/recordings/:recording/look': async ({ session, recording, query }) =>
    answerAfter(...(await open(session, recording, query.frame)), query.step, query),

  'GET /sessions/:id/recordings/:recording/objects': async ({ session, recording, query }) =>
    objectsAfter(...(await open(session, recording, query.frame)), query.step),

  'GET /sessions/:id/recordings/:recording/charts': async ({ session, recording, query }) => {
    const [, steps] = await open(session, recording, query.frame);
    return { loops: chartsOf(steps, query.step ? query.step - 1 : undefined) };
  },

  'GET /sessions/:id/recordings/:recording/timeline': async ({ recording, query }) =>
    callTimeline(recording, await findFrame(recording, query.frame)),
};
