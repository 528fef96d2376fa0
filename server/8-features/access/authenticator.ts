import { hasRole } from '@/lib/actors';
import type { Role } from '@/lib/contract/actor';
import type { Dashboard, StaffRole } from '@/lib/contract/classes';
import { Forbidden, NotFound } from '@/server/1-core/errors';
import { staffGrant } from '@/server/1-core/grants';
import { isInCharge, type Principal } from '@/server/1-core/principal';
import type { Store, StoredClass, Student } from '@/server/2-store/store';
import type { Attachment } from '@/server/6-agents/outside/attachment';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';
import type { Access } from './access';
import type { RateLimiter } from './rate-limiter';

/** The token is missing, or is not known. */
export class Unauthorized extends Error {}

export const ROLE_NEEDED = {
  controller: 'This link can only watch. Ask for the control link to take part.',
  owner: "Only the session's owner, or the host, may do this.",
  host: 'This needs the host key, which the server prints when it starts.',
};

export function requireRole({ role }: Principal, needed: Role): void {
  if (needed !== 'viewer' && !hasRole(role, needed)) throw new Forbidden(ROLE_NEEDED[needed]);
}

/** The host or an account. In a session, one that owns it or teaches its class. */
export function requireAccount(principal: Principal, isInSession = false): void {
  if (principal.sessionId === null) return;
  if (isInSession && isInCharge(principal) && hasRole(principal.role, 'owner')) return;
  throw new Forbidden(
    `This needs the host key, which the server prints when it starts, or ${isInSession ? 'the account that owns this session' : 'an account'}.`,
  );
}

export type ClassRole = Dashboard['yourRole'];

interface AttachedAgent {
  attachment: Attachment;
  session: Session;
}

/** Finds who holds each kind of token, and counts the request against their rate limit. */
export class Authenticator {
  private readonly attachedByToken = new Map<string, AttachedAgent>();

  constructor(
    private readonly access: Access,
    private readonly rateLimiter: RateLimiter,
    private readonly sessions: Sessions,
    private readonly store: Store,
  ) {}

  /** For the host key, a link's token, a personal credential or an account's token. */
  async principal(token: string): Promise<Principal> {
    if (!token) throw new Unauthorized('This needs a token: send "Authorization: Bearer TOKEN".');
    const principal = await this.access.identify(token);
    if (!principal)
      throw new Unauthorized(
        'This token is not valid. The link may have been revoked or cut short, or its session deleted.',
      );
    this.rateLimiter.count(principal);
    return principal;
  }

  /** The session, and who the holder of a token is in it. */
  async enter(holder: Principal, id: string): Promise<{ principal: Principal; session: Session }> {
    const principal = await this.inSession(holder, id);
    const session = principal && (await this.sessions.get(id));
    if (principal && session) return { principal, session };
    if (principal || (!(await this.store.hasSession(id)) && holder.sessionId === null))
      throw new NotFound('There is no such session. It may have been deleted.');
    throw new Forbidden(
      holder.sessionId
        ? 'This token belongs to another session.'
        : 'This session is not yours, and has not been shared with you. Ask for its link.',
    );
  }

  /** Undefined if they have no place there. */
  async inSession(holder: Principal, id: string): Promise<Principal | undefined> {
    const { role, sessionId, accountId, restsOn = [] } = holder;
    if (role === 'host' || sessionId === id) return holder;
    const ownership =
      sessionId === null && accountId && (await this.store.access.readOwnership(id));
    if (!ownership) return undefined;
    const { owner, classCode: code } = ownership;
    const standing = code
      ? await this.roleInClass(holder, { code, owner })
      : owner === accountId && 'owner';
    if (standing)
      return {
        ...holder,
        role: standing === 'assistant' ? 'controller' : 'owner',
        sessionId: id,
        isOwnerOrStaff: true,
        restsOn: code ? [...restsOn, staffGrant(code, accountId)] : restsOn,
      };
    const place = await this.access.placeOf(accountId, id);
    if (!place) return undefined;
    const actor = { ...holder.actor, colour: place.actor.colour };
    return { ...holder, role: place.role, sessionId: id, through: place.through, actor };
  }

  async roleInClass(
    { role, accountId }: Principal,
    { code, owner }: Pick<StoredClass, 'code' | 'owner'>,
  ): Promise<ClassRole | undefined> {
    if (role === 'host' || (accountId && owner === accountId)) return 'owner';
    const staff = await this.store.classes.listStaff(code);
    return staff.find((each) => each.accountId === accountId)?.role;
  }

  async requireStanding(holder: Principal, of: StoredClass, needed: StaffRole): Promise<ClassRole> {
    const standing = await this.roleInClass(holder, of);
    if (!standing) throw new Forbidden('This class is not yours. Its teacher can add you to it.');
    if (standing === 'assistant' && needed === 'teacher')
      throw new Forbidden("Only the class's teachers may do this, and you are an assistant.");
    return standing;
  }

  async student(token: string): Promise<Student> {
    const student = token && (await this.store.classes.findStudent({ token }));
    if (!student)
      throw new Unauthorized(
        "This needs a student's personal link. The teacher may have removed you, or ended the class.",
      );
    this.rateLimiter.countFor(student.id);
    return student;
  }

  /** Its token is good until its run ends. */
  addAttachedAgent(attachment: Attachment, session: Session): void {
    this.attachedByToken.set(attachment.token, { attachment, session });
    attachment.outsideAgent.signal.addEventListener('abort', () =>
      this.attachedByToken.delete(attachment.token),
    );
  }

  attachedAgent(token: string): AttachedAgent {
    const attached = this.attachedByToken.get(token);
    if (attached) return attached;
    throw new Unauthorized(
      'This agent is no longer attached: its run was stopped, or Sidestep has restarted.',
    );
  }
}
