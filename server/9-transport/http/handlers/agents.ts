import type { ContenderLinks } from '@/lib/contract/api';
import type { AGENT_ROUTES } from '@/lib/contract/routes/agents';
import type { AgentRun } from '@/lib/contract/runs';
import { activeRun, outsideRunOf, runOf } from '@/lib/history/session-state';
import { Forbidden, NotFound } from '@/server/1-core/errors';
import { checkMayControl, choicesAllowedBy, planRun } from '@/server/6-agents/plan';
import type { Stepper } from '@/server/6-agents/stepper';
import { rewind } from '@/server/7-session/rewind';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';
import type { Access } from '@/server/8-features/access/access';
import type { Policies } from '@/server/8-features/classroom/policy';
import { compare } from '@/server/8-features/comparisons/compare';
import { contenderForksOf } from '@/server/8-features/comparisons/contenders';
import { orNotFound } from '../errors';
import type { Handlers, RouteRequest } from '../handler';
import type { Links } from '../links';
import { postMessage } from './post-message';

export function agentHandlers(
  sessions: Sessions,
  access: Access,
  policies: Policies,
  links: Links,
): Handlers<typeof AGENT_ROUTES> {
  return {
    'GET /sessions/:id/agents': async ({ principal, session }) =>
      choicesAllowedBy(await policies.forAgent(principal, session)),

    'POST /sessions/:id/runs': async ({ session, principal, body }) => {
      const { instruction, continues, paused, ...choice } = body;
      const earlier = continues ? findOwnRun(session, continues) : undefined;
      const plan = planRun(await policies.forAgent(principal, session), choice, earlier);
      const run = await session.agent.start(principal.actor, plan, {
        instruction: instruction ? await access.withoutSecrets(session.id, instruction) : undefined,
        continues: continues || undefined,
        paused: paused ?? false,
      });
      return { run };
    },

    'GET /sessions/:id/runs/:run': ({ session, params }) => findRun(session, params.run),

    'POST /sessions/:id/runs/:run/stop': (request) =>
      stopRun(request, `Stopped by ${request.principal.actor.name}.`),

    'POST /sessions/:id/runs/:run/take-over': (request) =>
      stopRun(request, `${request.principal.actor.name} took over.`, true),

    'POST /sessions/:id/runs/:run/pause': ({ session, params: { run } }) => {
      stepperOf(session, run).requestPause();
      return findRun(session, run);
    },

    'POST /sessions/:id/runs/:run/resume': async ({
      session,
      principal,
      params: { run },
      body,
    }) => {
      const policy = await policies.forAgent(principal, session);
      if (!outsideRunOf(session.log.state, run)) checkMayControl(policy, findOwnRun(session, run));
      // A student could edit the prompt until the tutor gives the answer.
      if (body.edit && policy.onlyStrategy)
        throw new Forbidden("In this class, the tutor's messages cannot be edited.");
      await stepperOf(session, run).resume(principal.actor, body);
      return findRun(session, run);
    },

    'PUT /sessions/:id/agent-breakpoints': async ({ session, principal, body }) => {
      await session.log.append(principal.actor, { type: 'agent-breakpoints', ...body });
      return body;
    },

    'POST /sessions/:id/messages': (request) => postMessage(request, access, policies),

    'POST /sessions/:id/rewind': async (request) => {
      const { session, principal, body } = request;
      const policy = await policies.forAgent(principal, session);
      const creator = await policies.authorizeFork(principal, session);
      const { fork, run } = await rewind(sessions, session, creator, {
        ...body,
        plan: (earlier) => planRun(policy, body, earlier),
      });
      return { ...(await links.ofNewSession(fork, request)), run };
    },

    'POST /sessions/:id/comparisons': async ({ session, principal, body }) => {
      const policy = await policies.forAgent(principal, session);
      const creator = await policies.authorizeFork(principal, session, body.contenders.length);
      const plans = body.contenders.map((choice) => planRun(policy, choice));
      await session.workbench.save();
      const step = body.step ?? session.log.state.step;
      return { comparison: await compare(sessions, session, creator, { step, plans }) };
    },

    'GET /sessions/:id/comparisons/:step': async (request) => {
      const { session, params } = request;
      const event = await orNotFound(() => session.log.eventAt(Number(params.step)));
      if (event.type !== 'compared')
        throw new NotFound('This session made no comparison at that step.');
      const forks = await contenderForksOf(sessions, session, event);
      if (!forks.length && event.step <= session.log.state.inherited)
        throw new NotFound("This copy does not have that comparison's forks.");
      const contenders: ContenderLinks[] = [];
      for (const { contender, fork } of forks) {
        const result = findOwnRun(fork, contender.run);
        const { token, viewToken } = await links.ofSession(fork, request);
        contenders.push({ ...contender, session: fork.id, result, token, viewToken });
      }
      return { contenders };
    },
  };
}

async function stopRun(
  { session, principal, params: { run } }: RouteRequest<'POST /sessions/:id/runs/:run/stop'>,
  reason: string,
  takenOver?: true,
) {
  if (activeRun(session.log.state) === run)
    await session.agent.stop({ actor: principal.actor, reason, takenOver });
  await session.outsideAgents.get(run)?.end(reason, principal.actor);
  return findRun(session, run);
}

function stepperOf(session: Session, id: string): Stepper {
  findRun(session, id);
  return session.outsideAgents.get(id)?.stepper ?? session.agent.stepperOf(id);
}

/** An outside agent's run, or one of Sidestep's own agent. */
function findRun(session: Session, id: string) {
  return outsideRunOf(session.log.state, id) ?? findOwnRun(session, id);
}

function findOwnRun({ log }: Session, id: string): AgentRun {
  const run = runOf(log.state, id);
  if (run) return run;
  throw new NotFound('This session has no such run.');
}
