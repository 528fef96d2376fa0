import { ReadableStream } from 'node:stream/web';
import { z } from 'zod';
import { canAct } from '@/lib/actors';
import { TERMINALS } from '@/lib/contract/constants';
import type { SessionEvent } from '@/lib/contract/events';
import { HISTORY_ROUTES } from '@/lib/contract/routes/history';
import { changesBetween } from '@/lib/files/changes';
import { parseOrThrow } from '@/server/1-core/errors';
import { chunksOf } from '@/server/1-core/json-writer';
import { isInCharge, type Principal } from '@/server/1-core/principal';
import { storageFault } from '@/server/2-store/faults';
import type { Store } from '@/server/2-store/store';
import { archiveOf } from '@/server/7-session/archive';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';
import type { Policies } from '@/server/8-features/classroom/policy';
import { contenderForksOf } from '@/server/8-features/comparisons/contenders';
import { EXPORT_FORMATS } from '@/server/8-features/formats/registry';
import { orNotFound } from '../errors';
import type { Handlers } from '../handler';
import type { Links } from '../links';
import { readQuery } from '../request';

export const exportQuery = HISTORY_ROUTES['GET /sessions/:id/export'].query.extend({
  format: z
    .enum(Object.keys(EXPORT_FORMATS) as (keyof typeof EXPORT_FORMATS)[])
    .default('sidestep'),
});

export function historyHandlers(
  sessions: Sessions,
  store: Store,
  policies: Policies,
  links: Links,
): Handlers<typeof HISTORY_ROUTES> {
  const isShared = async (id: string): Promise<boolean> =>
    !(await store.access.isClosed(id)) &&
    (await store.access.readLinks(id)).some(({ role }) => role === 'viewer');

  /** Whoever came by a link gets only the forks that a comparison would give them a link to. */
  async function readableForks(session: Session, principal: Principal, events: SessionEvent[]) {
    const readable = [];
    for (const event of events.filter((each) => each.type === 'compared'))
      for (const each of await contenderForksOf(sessions, session, event))
        if (isInCharge(principal) || (await isShared(each.fork.id))) readable.push(each);
    return readable;
  }

  return {
    'GET /sessions/:id/events': async ({ session: { log }, query }) => {
      const events = await log.read(query.after);
      return { events, more: (events.at(-1)?.step ?? Infinity) < log.state.step };
    },

    'GET /sessions/:id/terminals/:terminal': async ({ session, params, query: { from, to } }) => {
      const name = parseOrThrow(z.enum(TERMINALS), params.terminal, 'No such terminal');
      return { chunks: await session.workbench.terminals[name].storedOutput(from, to) };
    },

    'GET /sessions/:id/revisions/:revision': async ({ session, params }) => {
      const { workspace } = session.workbench;
      const revision = await orNotFound(() => workspace.revision(params.revision));
      const paths = workspace.rules.listed(revision);
      return { files: paths.map((path) => ({ path, size: revision.entry(path).size })) };
    },

    'GET /sessions/:id/revisions/:revision/file': ({ session, params, query: { path } }) =>
      orNotFound(async () => {
        const { workspace } = session.workbench;
        const revision = await workspace.revision(params.revision);
        workspace.rules.checkVisible(path);
        const { size } = revision.entry(path);
        const isLocked = workspace.rules.isLocked(path);
        return { path, size, isLocked, text: (await revision.text(path))?.text ?? null };
      }),

    'GET /sessions/:id/revisions/:revision/changes': ({ session, params, query }) =>
      orNotFound(async () => {
        const { workspace } = session.workbench;
        const before = await workspace.revision(query.since);
        return { changes: await changesBetween(before, await workspace.revision(params.revision)) };
      }),

    'POST /sessions/:id/fork': async (request) => {
      const { session, principal, body } = request;
      const creator = await policies.authorizeFork(principal, session);
      if (!body.step) await session.workbench.save();
      const archive = await archiveOf(session, body.step ?? session.log.state.step);
      return links.ofNewSession(await sessions.fork(creator, session, archive), request);
    },

    'GET /sessions/:id/forks': async ({ session }) => ({
      sessions: await store.listFamily(session.id),
    }),

    'GET /sessions/:id/export': async ({ session, principal, context }) => {
      const { format, version } = readQuery(context, exportQuery);
      if (canAct(principal.role))
        await session.workbench.save().catch((error: unknown) => {
          // With a full disk, what was stored earlier can still be exported.
          if (!storageFault(error)) throw error;
        });
      const { write, type, extension } = EXPORT_FORMATS[format];
      const words = session.log.state.setup.title.toLowerCase().match(/[a-z0-9]+/g);
      const file = await write(session, {
        version,
        forksIn: (events) => readableForks(session, principal, events),
      });
      const body = ReadableStream.from(Buffer.isBuffer(file) ? [file] : chunksOf(file));
      return context.body(body as globalThis.ReadableStream, 200, {
        'Content-Type': type,
        'Content-Disposition': `attachment; filename="${words?.join('-') ?? 'session'}${extension}"`,
      });
    },
  };
}
