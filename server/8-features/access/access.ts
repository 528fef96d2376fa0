import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { canAct, hasRole } from '@/lib/actors';
import type { Actor, Role } from '@/lib/contract/actor';
import type { Membership } from '@/lib/contract/api';
import { PERSON_COLOURS, ROLES } from '@/lib/contract/constants';
import type { Person } from '@/lib/contract/presence';
import { Forbidden } from '@/server/1-core/errors';
import {
  accountGrant,
  grantsLeadingTo,
  grantsOf,
  linkGrant,
  personGrant,
  staffGrant,
  tokenGrant,
} from '@/server/1-core/grants';
import { newToken, type Grant, type Principal } from '@/server/1-core/principal';
import type { Account, AccountStore, AccountToken } from '@/server/2-store/accounts';
import type { Cluster } from '@/server/2-store/cluster';
import type { AccessStore, Credential, Link } from '@/server/2-store/store';
import { newLink } from '@/server/7-session/links';
import {
  ACCOUNT_TOKEN_PREFIX,
  actorOfAccount,
  hashOfToken,
  HOST_COLOUR,
  principalOfAccountToken,
} from './account-tokens';

export const REVOKED = 'Whoever started this run has been removed, or their link revoked.';

/** A script that uses the host key or a link's token as it is, without trading it for its own. */
const API_CLIENT: Actor = { kind: 'agent', name: 'API client', id: 'api' };
const ANY_ACCOUNT_TOKEN = new RegExp(`${ACCOUNT_TOKEN_PREFIX}[\\w-]{32}`, 'g');

/** What renewing a link revokes: its own token, and not the credentials that were traded for it. */
function renewalOf(sessionId: string, role: Role): Grant {
  return `${linkGrant(sessionId, role)}/token`;
}

function digest(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

/**
 * Links, personal credentials and accounts' tokens. On `changed`, a session's open connections check
 * their tokens again; with no session, all do.
 */
export class Access extends EventEmitter<{ changed: [sessionId: string | null] }> {
  /** Counts changes, so that one which falls in the middle of a handshake is noticed. */
  changes = 0;
  /** The change that last revoked each grant. A run keeps no token, so it is checked against this. */
  private readonly revokedAt = new Map<Grant, number>();

  constructor(
    private readonly store: AccessStore,
    private readonly accounts: AccountStore,
    private readonly cluster: Cluster,
    private readonly hostKey: string,
  ) {
    super();
    cluster.on('access-changed', ({ sessionId, revoked }) => {
      this.changes++;
      if (revoked) this.revokedAt.set(revoked, this.changes);
      this.emit('changed', sessionId);
    });
    this.setMaxListeners(0);
  }

  async identify(token: string): Promise<Principal | undefined> {
    const [hash, checkedAt] = [digest(token), this.changes];
    if (timingSafeEqual(hash, digest(this.hostKey)))
      return { role: 'host', sessionId: null, actor: API_CLIENT, through: [], checkedAt };
    const ofAccount =
      token.startsWith(ACCOUNT_TOKEN_PREFIX) &&
      (await principalOfAccountToken(this.accounts, token));
    if (ofAccount) return { ...ofAccount, checkedAt };
    const link = token.isWellFormed() ? await this.store.findLink(token) : undefined;
    if (link?.isClosed && !hasRole(link.role, 'owner'))
      throw new Forbidden('This session is closed to newcomers. Its owner can open it again.');
    if (link) {
      const { role, sessionId, through } = link;
      return { role, sessionId, through, actor: API_CLIENT, checkedAt };
    }
    const credential =
      (await this.store.findCredential(hash.toString('hex'))) ??
      (await this.store.findCredential(this.hostHash(token)));
    return credential && { ...credential, checkedAt };
  }

  /** Whether their access has been revoked since their token was checked. */
  isRevoked(principal: Principal): boolean {
    const { sessionId, role, hash, accountId, restsOn = [] } = principal;
    const ofAccount = accountId ? [accountGrant(accountId), ...restsOn] : [];
    const ownLink = sessionId && !hash ? [renewalOf(sessionId, role)] : [];
    return [...grantsOf(principal), ...ownLink, ...ofAccount].some(
      (grant) => (this.revokedAt.get(grant) ?? 0) > principal.checkedAt,
    );
  }

  /**
   * A session's links up to `role`, as this person may have them. Someone who came by way of
   * another session gets copies, which end when their access to that one does.
   */
  linksFor(principal: Principal, sessionId: string, role: Role): Promise<Link[]> {
    return this.exclusively(async () => {
      if (this.isRevoked(principal)) throw new Forbidden('Your access has just been revoked.');
      const all = await this.store.readLinks(sessionId);
      // Originals first: a copy has its original's grants, and more.
      all.sort((a, b) => a.through.length - b.through.length);
      const given: Link[] = [];
      for (const original of all) {
        if (!hasRole(role, original.role) || given.some((link) => link.role === original.role))
          continue;
        const through = [
          ...new Set([...original.through, ...grantsLeadingTo(sessionId, principal)]),
        ];
        const known = all.find(
          (link) => link.role === original.role && link.through.join() === through.join(),
        );
        const link = known ?? newLink(sessionId, original.role, through);
        if (!known) await this.store.addLink(link);
        given.push(link);
      }
      return given;
    });
  }

  /** Trades a link's token, or the host key, for a credential of one named person. */
  admit(token: string, name: string): Promise<Membership> {
    return this.exclusively(async () => {
      const principal = await this.identify(token);
      // A person who could make more credentials could not be removed.
      if (!principal || principal.hash)
        throw new Forbidden(
          "Only a link's token, or the host key, can be traded for a credential.",
        );
      const { role, sessionId, through } = principal;
      const colour = sessionId ? await this.freeColour(sessionId, role) : HOST_COLOUR;
      const actor: Actor = { kind: 'human', name, id: randomBytes(6).toString('hex'), colour };
      return this.enrol({ role, sessionId, actor }, through);
    });
  }

  /** Gives an account the place that a link leads to, unless it has one as good. Its own token opens it. */
  admitAccount(
    token: string,
    account: Account,
  ): Promise<Person & { sessionId: string; isNew: boolean }> {
    return this.exclusively(async () => {
      const link = await this.identify(token);
      if (!link?.sessionId || link.hash) throw new Forbidden("That is no link's token.");
      const { role, sessionId, through } = link;
      const own = actorOfAccount(account);
      if ((await this.store.readOwnership(sessionId))?.owner === account.id)
        return { role: 'owner', actor: own, sessionId, isNew: false };
      const known = await this.placeOf(account.id, sessionId);
      if (known && hasRole(known.role, role)) return { ...known, sessionId, isNew: false };
      const actor = { ...own, colour: await this.freeColour(sessionId, role) };
      await this.enrol({ role, sessionId, actor, accountId: account.id }, through);
      return { role, actor, sessionId, isNew: true };
    });
  }

  /** The best of those that an account has come to by links. */
  async placeOf(accountId: string, sessionId: string): Promise<Credential | undefined> {
    const all = await this.store.readCredentials(sessionId);
    const rank = ({ role }: Credential): number => ROLES.indexOf(role);
    return all.filter((each) => each.accountId === accountId).sort((a, b) => rank(b) - rank(a))[0];
  }

  async enrol(
    {
      role,
      sessionId,
      actor,
      accountId,
    }: Pick<Principal, 'role' | 'sessionId' | 'actor' | 'accountId'>,
    through: Grant[] = [],
  ): Promise<Membership> {
    const token = newToken();
    const hash = role === 'host' ? this.hostHash(token) : hashOfToken(token);
    await this.store.addCredential({ hash, sessionId, role, actor, through, accountId });
    return { token, role, actor };
  }

  async rename({ hash, sessionId, actor, accountId }: Principal, name: string): Promise<Actor> {
    if (accountId)
      throw new Forbidden("An account's name comes from the host, or from its sign-in.");
    if (!hash) throw new Forbidden('Only a personal credential has a name to change.');
    await this.change(sessionId, () => this.store.setActor(hash, { ...actor, name }));
    return { ...actor, name };
  }

  async members(sessionId: string): Promise<Person[]> {
    const all = await this.store.readCredentials(sessionId);
    // A student gets a credential for each browser.
    return [...new Map(all.map(({ actor, role }) => [actor.id, { actor, role }])).values()];
  }

  /** The old link stops working, and those who came by it stay. */
  renewLink(sessionId: string, role: Role, through: Grant[] = []): Promise<void> {
    const link = newLink(sessionId, role, through);
    return this.change(sessionId, () => this.store.replaceLink(link), renewalOf(sessionId, role));
  }

  /** The link stops working, and all who came by it are removed, from their forks too. */
  revokeLink(sessionId: string, role: Role): Promise<void> {
    const grant = linkGrant(sessionId, role);
    return this.change(sessionId, () => this.store.revokeRole(sessionId, role), grant);
  }

  remove(sessionId: string, actorId: string): Promise<void> {
    const grant = personGrant(sessionId, actorId);
    return this.change(sessionId, () => this.store.removeCredential(sessionId, actorId), grant);
  }

  /** For a session whose owner has left, and still knows its links. Those who came by them stay. */
  async renewAllLinks(sessionId: string): Promise<void> {
    const all = await this.store.readLinks(sessionId);
    for (const role of new Set(all.map((link) => link.role))) {
      // The original has the fewest grants.
      const [through = []] = all
        .flatMap((link) => (link.role === role ? [link.through] : []))
        .sort((a, b) => a.length - b.length);
      // Only a guest's fork has an owner other than the leaver.
      if (role === 'owner' && !through.length) await this.revokeLink(sessionId, role);
      await this.renewLink(sessionId, role, through);
    }
  }

  endToken({ id }: AccountToken): Promise<void> {
    const write = async () => void (await this.accounts.removeToken(id));
    return this.change(null, write, tokenGrant(id));
  }

  /** Blocks it, and ends all its tokens and places. */
  endAccount(id: string): Promise<void> {
    const write = async (): Promise<void> => {
      await this.accounts.update(id, { isBlocked: true, models: null });
      await this.accounts.revokeAll(id);
    };
    return this.change(null, write, accountGrant(id));
  }

  changeStaff(code: string, accountId: string, write: () => Promise<void>): Promise<void> {
    return this.change(null, write, staffGrant(code, accountId));
  }

  setClosed(sessionId: string, isClosed: boolean): Promise<void> {
    return this.change(sessionId, () => this.store.setClosed(sessionId, isClosed));
  }

  /** For text that viewers will read, since people paste their own links into the chat. */
  async withoutSecrets(sessionId: string, text: string): Promise<string> {
    const links = (await this.store.readLinks(sessionId)).filter(({ role }) => canAct(role));
    const secrets = [
      this.hostKey,
      encodeURIComponent(this.hostKey),
      ...links.map(({ token }) => token),
    ];
    return secrets
      .filter((secret) => secret.length >= 8)
      .reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text)
      .replace(ANY_ACCOUNT_TOKEN, '[secret]');
  }

  private async change(
    sessionId: string | null,
    write: () => Promise<void>,
    revoked?: Grant,
  ): Promise<void> {
    await this.exclusively(async () => {
      await write();
      await this.cluster.announce({ type: 'access-changed', sessionId, revoked });
    });
  }

  /** Nobody may come in by a link while it is being revoked. */
  private exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.cluster.exclusively('access', work);
  }

  /** The least used colour. Viewers do not use up the colours of those who can act. */
  private async freeColour(sessionId: string, role: Role): Promise<number> {
    const others = (await this.members(sessionId)).filter(
      (each) => canAct(each.role) || !canAct(role),
    );
    const colours = Array.from({ length: PERSON_COLOURS - 1 }, (_, at) => HOST_COLOUR + 1 + at);
    const uses = (colour: number): number =>
      others.filter(({ actor }) => actor.colour === colour).length;
    if (!canAct(role)) colours.reverse();
    return colours.reduce((best, colour) => (uses(colour) < uses(best) ? colour : best));
  }

  /** Bound to the host key, so that a new key signs out every browser that had the old one. */
  private hostHash(token: string): string {
    return createHash('sha256').update(digest(this.hostKey)).update(token).digest('hex');
  }
}
