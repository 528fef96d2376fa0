import { isEvaluationCurrent } from '@/lib/session-state';
import { unlessAborted } from '../async';
import type { Session } from '../session/session';
import { act, type Call } from './act';

/**
 * For a verdict: runs the tests unless their last result still holds. It waits for someone else's
 * run and does not replace it, and tries again if its own is replaced.
 */
export async function ensureEvaluation(
  session: Session,
  call: Omit<Call, 'tool' | 'args'>,
): Promise<void> {
  const { live, log } = session;
  for (;;) {
    await session.save();
    if (isEvaluationCurrent(log.state)) return;
    if (live.current.activities.some(({ kind }) => kind === 'eval')) {
      await unlessAborted(live.quiet('eval'), call.signal);
      continue;
    }
    const { data } = await act(session, { ...call, tool: 'eval', args: {} });
    if (!('replacedBy' in data)) return;
  }
}
