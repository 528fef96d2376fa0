import type { Context } from 'hono';
import type { Role } from '@/lib/contract/actor';
import type { NewSessionLinks, SessionLinks } from '@/lib/contract/api';
import { grantsOf } from '@/server/1-core/grants';
import { isInCharge, type Principal } from '@/server/1-core/principal';
import type { Session } from '@/server/7-session/session';
import type { Access } from '@/server/8-features/access/access';

interface Caller {
  principal: Principal;
  context: Context;
}

/** Makes the links in answers. A token goes in the fragment, which a browser sends to no server. */
export class Links {
  constructor(
    private readonly access: Access,
    /** Without it, links start with the address that the request came to. */
    private readonly fixedBase?: string,
  ) {}

  base({ req }: Context): string {
    if (this.fixedBase) return this.fixedBase;
    const { origin, host } = new URL(req.url);
    return req.header('X-Forwarded-Proto') === 'https' ? `https://${host}` : origin;
  }

  /** Those up to `role` that are not revoked. Only those in charge get any for a student's session. */
  async ofSession(
    { id, studentId }: Session,
    { principal, context }: Caller,
    role: Role = principal.role,
  ): Promise<SessionLinks> {
    const isWithheld = studentId !== undefined && !isInCharge(principal);
    const links = isWithheld ? [] : await this.access.linksFor(principal, id, role);
    const [ownerToken, token, viewToken] = ['owner', 'controller', 'viewer'].map(
      (wanted) => links.find((link) => link.role === wanted)?.token,
    );
    const urlOf = (secret?: string) => secret && `${this.base(context)}/s/${id}#token=${secret}`;
    return { id, token, url: urlOf(token), viewToken, viewUrl: urlOf(viewToken), ownerToken };
  }

  /** Whoever makes a session owns it, unless they are a student. A guest keeps their name and colour. */
  async ofNewSession(session: Session, caller: Caller): Promise<NewSessionLinks> {
    const { principal } = caller;
    const { actor, accountId } = principal;
    const isGuest = principal.sessionId !== null && !isInCharge(principal);
    const role = session.studentId ? 'controller' : 'owner';
    const membership =
      isGuest && (actor.kind === 'human' || accountId)
        ? await this.access.enrol(
            { role, sessionId: session.id, actor, accountId },
            grantsOf(principal),
          )
        : undefined;
    // Last, since it refuses someone who was removed while the session was being made.
    const links = (await this.ofSession(session, caller, 'owner')) as Required<SessionLinks>;
    return { ...links, membership };
  }
}
