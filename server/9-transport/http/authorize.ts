import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { normalizeCode } from '@/lib/classes';
import type { Route } from '@/lib/contract/routes/route';
import { NotFound } from '@/server/1-core/errors';
import type { StoredClass } from '@/server/2-store/store';
import {
  requireAccount,
  requireRole,
  type Authenticator,
} from '@/server/8-features/access/authenticator';
import type { FailureLimiter } from '@/server/8-features/access/failure-limiter';
import type { Classes } from '@/server/8-features/classroom/classes';
import type { Policies } from '@/server/8-features/classroom/policy';
import { orNotFound } from './errors';
import type { Callers, Resources } from './handler';

export interface Authorities {
  authenticator: Authenticator;
  policies: Policies;
  classes: Classes;
  failures: FailureLimiter;
}

export function addressOf({ env }: Context): string {
  return (env as HttpBindings).incoming.socket.remoteAddress ?? '';
}

/** Finds who is calling and what the path names, or refuses. It reads none of the body. */
export async function authorize(
  authorities: Authorities,
  context: Context,
  path: string,
  access: Route['access'],
): Promise<Callers[Route['access']] & Partial<Resources>> {
  const { authenticator, policies } = authorities;
  const { req } = context;
  const token = /^Bearer +(\S+)/i.exec(req.header('Authorization') ?? '')?.[1] ?? '';
  const params: Record<string, string | undefined> = req.param();

  if (access === 'anyone')
    return {
      storedClass: params.code ? await findClass(authorities, context, params.code) : undefined,
    };
  if (access === 'student') return { student: await authenticator.student(token) };
  if (access === 'attached') {
    const { attachment, session } = authenticator.attachedAgent(params.token ?? '');
    // An agent may always leave. For all else, whoever attached it must still have access.
    if (path.endsWith('/end')) return { attachment };
    const holder = await authenticator.principal(attachment.sponsor);
    const { principal: sponsor } = await authenticator.enter(holder, session.id);
    return { attachment, policy: await policies.forOutsideAgent(sponsor, session) };
  }

  const holder = await authenticator.principal(token);
  if (access === 'teacher' || access === 'assistant') {
    requireAccount(holder);
    const storedClass = await findClass(
      authorities,
      context,
      params.code ?? '',
      holder.role === 'host',
    );
    const standing = await authenticator.requireStanding(holder, storedClass, access);
    return { principal: holder, token, storedClass, standing };
  }

  const isInSession = path.startsWith('/sessions/:id');
  const { principal, session } = isInSession
    ? await authenticator.enter(holder, params.id ?? '')
    : { principal: holder, session: undefined };
  if (session && req.method !== 'GET') await policies.checkNotPaused(principal, session);
  if (access === 'account') requireAccount(principal, isInSession);
  else requireRole(principal, access);
  if (session && req.method === 'POST' && !ALWAYS_POSSIBLE.test(path))
    await policies.checkNotFull(session);
  const { recording: id } = params;
  const recording = id ? await orNotFound(() => session?.workbench.recordings.get(id)) : undefined;
  return { principal, token, session, recording };
}

/** Stopping things and renewing links must work in an account that is full. */
const ALWAYS_POSSIBLE = /\/(stop|pause|take-over|cancel|:link)$/;

async function findClass(
  { classes, failures }: Authorities,
  context: Context,
  given: string,
  isHost = false,
): Promise<StoredClass> {
  const [address, code] = [addressOf(context), normalizeCode(given)];
  if (!isHost) failures.checkCode(address, code);
  const found = await classes.get(code).catch((error: Error) => {
    throw error instanceof NotFound ? failures.count(address, error) : error;
  });
  failures.noteCode(address, code);
  return found;
}
