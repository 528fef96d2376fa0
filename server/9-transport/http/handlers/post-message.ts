import { BUILTIN } from '@/lib/agent/runs';
import { mentionsAgent } from '@/lib/chat';
import type { Pin } from '@/lib/contract/pin';
import type { Answer } from '@/lib/contract/routes';
import { activeOutsideRuns, activeRun, runOf } from '@/lib/history/session-state';
import { Conflict } from '@/server/1-core/errors';
import { checkMayControl, planRun } from '@/server/6-agents/plan';
import type { Session } from '@/server/7-session/session';
import type { Access } from '@/server/8-features/access/access';
import type { Policies } from '@/server/8-features/classroom/policy';
import type { RouteRequest } from '../handler';

/** A message to the agent starts a run, unless an agent is already there to read it. */
export async function postMessage(
  { session, principal, body }: RouteRequest<'POST /sessions/:id/messages'>,
  access: Access,
  policies: Policies,
): Promise<Answer<'POST /sessions/:id/messages'>> {
  const { text: given, pin, toAgent: isAddressed, ...choice } = body;
  if (pin) await checkPin(session, pin);
  const text = await access.withoutSecrets(session.id, given.toWellFormed());
  const toAgent = isAddressed ?? mentionsAgent(text);

  // All that could refuse the message comes before it is stored.
  const policy = await policies.forAgent(principal, session);
  const { state } = session.log;
  const active = runOf(state, activeRun(state));
  if (toAgent && active) checkMayControl(policy, active);
  const latest = runOf(state, state.latestRun);
  const earlier =
    latest?.model === BUILTIN || latest?.strategy !== (policy.onlyStrategy ?? latest?.strategy)
      ? undefined
      : latest;
  const hasReader =
    active !== undefined || activeOutsideRuns(state).some(([, { via }]) => via === 'mcp');
  const plan = toAgent && !hasReader ? planRun(policy, choice, earlier) : undefined;

  const { step } = await session.log.append(principal.actor, {
    type: 'message',
    text,
    toAgent,
    pin: pin ?? undefined,
  });
  const run =
    plan &&
    (await session.agent
      .start(principal.actor, plan, { continues: earlier && state.latestRun })
      .catch((error: unknown) => {
        // A run that someone else has just started reads the message too.
        if (error instanceof Conflict) return undefined;
        throw error;
      }));
  return { step, run };
}

async function checkPin(session: Session, at: Pin): Promise<void> {
  const { log, workspace, recordings } = session.workbench;
  if ('step' in at) await log.eventAt(at.step);
  else if ('path' in at) (await workspace.revision(at.revision)).entry(at.path);
  else (await recordings.get(at.recording)).names.frame(at.frame);
}
