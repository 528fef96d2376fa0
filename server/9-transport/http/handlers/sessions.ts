import type { SessionEvent } from '@/lib/contract/events';
import type { SESSION_ROUTES } from '@/lib/contract/routes/sessions';
import { isSolved, statusOf } from '@/lib/history/session-state';
import { Forbidden, NotFound } from '@/server/1-core/errors';
import { ownerOf } from '@/server/1-core/principal';
import { hashOf } from '@/server/2-store/revision';
import type { Store } from '@/server/2-store/store';
import { runTool } from '@/server/5-tools/run-tool';
import { agentNamed } from '@/server/6-agents/outside/outside-agent';
import type { Sessions } from '@/server/7-session/sessions';
import type { AllowList } from '@/server/8-features/accounts/allow-list';
import type { OwnPuzzles } from '@/server/8-features/accounts/own-puzzles';
import type { Quotas } from '@/server/8-features/accounts/quotas';
import type { Benchmarks } from '@/server/8-features/benchmarks/benchmarks';
import type { Handlers } from '../handler';
import type { Links } from '../links';
import { importBody } from './import-body';

export function sessionHandlers(
  sessions: Sessions,
  store: Store,
  links: Links,
  benchmarks: Pick<Benchmarks, 'adoptImported'>,
  {
    quotas,
    ownPuzzles,
    allowList,
  }: { quotas: Quotas; ownPuzzles: OwnPuzzles; allowList: AllowList },
): Handlers<typeof SESSION_ROUTES> {
  return {
    'GET /sessions': async ({ principal, query: { account, ...query } }) => {
      if (account && principal.role !== 'host')
        throw new Forbidden("Only the host can list another's sessions.");
      const caller = account ?? ownerOf(principal);
      const { sessions: found, total } = await store.listSessions({ ...query, owner: caller });
      const listed = found.map(async ({ owner, ...summary }) => {
        if (owner === caller) return summary;
        const { name = 'the host' } = (owner && (await store.accounts.find({ id: owner }))) || {};
        return { ...summary, sharedBy: name };
      });
      return { sessions: await Promise.all(listed), total };
    },

    'POST /imports': async (request) => {
      const { principal, context } = request;
      const owner = ownerOf(principal);
      const check = async (events: SessionEvent[]): Promise<void> => {
        // Base64 is a third larger than what it holds.
        await quotas.checkRoom(
          owner,
          Math.floor(Number(context.req.header('Content-Length') ?? 0) * 0.75),
        );
        const named = events.flatMap(
          (event) => ('setup' in event && 'puzzle' in event.setup && event.setup.puzzle) || [],
        );
        for (const puzzle of new Set(named)) await ownPuzzles.checkMayName(owner, puzzle);
      };
      const session = await sessions.get(await importBody(store, context, { owner, check }));
      if (!session) throw new NotFound('This session has been deleted.');
      await benchmarks.adoptImported(
        session,
        (image) => !owner || allowList.allows('image', image),
      );
      return links.ofNewSession(session, request);
    },

    'GET /sessions/:id': ({ session: { id, log, workbench }, principal: { role } }) => {
      const { setup, revision, step, breakpoints, watches } = log.state;
      const [seconds, solved, status] = [
        workbench.timeLimit,
        isSolved(log.state),
        statusOf(log.state),
      ];
      return { id, role, ...setup, seconds, revision, step, breakpoints, watches, solved, status };
    },

    'DELETE /sessions/:id': ({ session }) => sessions.delete(session),

    'POST /sessions/:id/actions': async ({ session, principal, body: { tool, args, as } }) => {
      const actor =
        as && (!principal.hash || principal.actor.kind === 'agent')
          ? agentNamed(as, hashOf(`script ${as}`).slice(0, 16))
          : principal.actor;
      const result = await runTool(session.workbench, { actor, tool, args });
      // A script's next request may ask whether the session is solved, so the check comes first.
      if ('awaitsCheck' in result.data) await session.workbench.verdicts.checkPass();
      return result;
    },

    'POST /sessions/:id/sandbox': async ({ session }) => ({
      python: (await session.workbench.lazySandbox.get()).sandbox.info.version,
    }),

    'GET /sessions/:id/activities': ({ session }) => ({
      activities: session.live.current.activities,
    }),

    'POST /sessions/:id/activities/:activity/cancel': ({ session, principal, params }) => {
      if (!session.workbench.jobs.cancel(Number(params.activity), principal.actor))
        throw new NotFound('No such run is under way. It may have just ended.');
    },
  };
}
