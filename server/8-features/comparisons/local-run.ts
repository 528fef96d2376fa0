import { SYSTEM } from '@/lib/actors';
import { messageOf, Refusal } from '@/lib/refusal';
import { logger } from '@/server/1-core/log';
import { storageFault } from '@/server/2-store/faults';
import type { RunPlan } from '@/server/6-agents/plan';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';
import { write as patchOf } from '../formats/patch';
import type { Outcome } from './batch';
import { notStarted, resultOf, type RunName } from './results';

interface LocalRun {
  sessions: Sessions;
  /** A new session of the task, with its check. */
  open(task: string, signal: AbortSignal): Promise<Session>;
  plan: RunPlan;
}

/** One run of a comparison, in this process. */
export async function runHere(
  { sessions, open, plan }: LocalRun,
  name: RunName,
  signal: AbortSignal,
): Promise<Outcome> {
  let session: Session | undefined;
  try {
    session = await open(name.puzzle, signal);
    await session.workbench.lazySandbox.get();
  } catch (error) {
    if (signal.aborted || storageFault(error)) throw error;
    if (!(error instanceof Refusal)) logger.error({ err: error }, 'starting a task failed');
    if (session) await sessions.delete(session);
    return { result: notStarted(name, messageOf(error)) };
  }
  await session.agent.start(SYSTEM, plan);
  await session.agent.finished();
  const result = resultOf(name, session.id, session.log.state);
  const patch = await patchOf(session);
  await sessions.unload(session);
  return { result, patch };
}
