import { randomBytes } from 'node:crypto';
import type { Membership } from '@/lib/contract/api';
import { Refusal } from '@/lib/refusal';
import { Forbidden, NotFound } from '@/server/1-core/errors';
import { OverLimit } from '@/server/1-core/limits';
import { newToken, type Principal } from '@/server/1-core/principal';
import type { Account, AccountStore, AccountToken } from '@/server/2-store/accounts';
import type { Access } from '../access/access';
import {
  ACCOUNT_TOKEN_PREFIX,
  actorOfAccount,
  hasExpired,
  hashOfToken,
} from '../access/account-tokens';
import { Unauthorized } from '../access/authenticator';
import type { Audit } from './audit';
import type { Identity } from './provider';

const DAY_MS = 24 * 60 * 60_000;
const INVITATION_DAYS = 7;
/** After this, the provider and the allow-list are asked again. */
const SIGN_IN_DAYS = 30;
const MAX_TOKENS_OF_A_KIND = 50;

const newId = (): string => randomBytes(6).toString('hex');

/** Who has an account, and the tokens by which they come in. */
export class Accounts {
  constructor(
    private readonly store: AccountStore,
    private readonly access: Access,
    private readonly audit: Audit,
  ) {}

  async get(id: string): Promise<Account> {
    const account = await this.store.find({ id });
    if (account && !account.isBlocked) return account;
    throw new NotFound('There is no such account. It may have been removed.');
  }

  /** The caller's own. */
  of({ accountId }: Principal): Promise<Account> {
    if (accountId) return this.get(accountId);
    throw new Refusal('The host key is no account. Make one under Accounts.');
  }

  /** By an id, a verified email, or a name that the host gave. Anyone can choose theirs at a provider. */
  async named(who: string): Promise<Account> {
    const isIt = ({ id, email, name, identity, isBlocked }: Account): boolean =>
      !isBlocked &&
      [id, identity ? email : name].some((each) => each?.toLowerCase() === who.toLowerCase());
    const [only, other] = (await this.store.list()).filter(isIt);
    if (only && !other) return only;
    throw new Refusal(
      `${only ? 'Several accounts go' : 'No account goes'} by "${who}". Ask them to sign in, and for the id on their account's page.`,
    );
  }

  async create(fields: Pick<Account, 'name'> & Partial<Identity>): Promise<Account> {
    const { name, email = null, identity = null } = fields;
    const account = {
      id: newId(),
      name,
      email,
      identity,
      quota: {},
      models: null,
      month: '',
      tokens: 0,
      cost: 0,
      isBlocked: false,
      createdAt: new Date().toISOString(),
    };
    await this.store.add(account);
    return account;
  }

  /** Someone whom the provider vouches for, and the allow-list lets in. */
  async signIn({ identity, name, email }: Identity): Promise<Membership> {
    const known = await this.store.find({ identity });
    if (known?.isBlocked) {
      await this.audit.record({ name, email }, 'Was refused, since their account has been removed');
      throw new Forbidden('Your account here has been removed. Ask the host.');
    }
    if (known) await this.store.update(known.id, { name, email });
    const account = known
      ? { ...known, name, email }
      : await this.create({ identity, name, email });
    await this.audit.record(account, known ? 'Signed in' : 'Signed in, and got an account');
    return this.admitBrowser(account);
  }

  async invite(account: Account): Promise<string> {
    if (account.identity) throw new Refusal('That account signs in at the provider, by no link.');
    return (await this.issue(account, 'invitation', '', INVITATION_DAYS)).token;
  }

  async redeem(invitation: string): Promise<Membership> {
    const found = await this.store.findToken(hashOfToken(invitation));
    const isGood = found?.kind === 'invitation' && !hasExpired(found);
    if (!isGood || !(await this.store.removeToken(found.id)))
      throw new Unauthorized(
        'This invitation has been used, or is over a week old. Ask the host for a new link.',
      );
    const account = await this.get(found.accountId);
    await this.audit.record(account, 'Signed in by a link');
    return this.admitBrowser(account);
  }

  /** The oldest sign-ins and invitations make room for new ones. An API token is never ended unasked. */
  async issue(
    { id: accountId }: Account,
    kind: AccountToken['kind'],
    label: string,
    days?: number,
  ): Promise<Pick<AccountToken, 'id' | 'label' | 'createdAt'> & { token: string }> {
    const others = await this.tokensOf(accountId, kind);
    if (kind === 'api' && others.length >= MAX_TOKENS_OF_A_KIND)
      throw new OverLimit(`An account can have ${MAX_TOKENS_OF_A_KIND} API tokens. Revoke one.`);
    for (const old of others.slice(0, 1 - MAX_TOKENS_OF_A_KIND)) await this.access.endToken(old);
    const token = ACCOUNT_TOKEN_PREFIX + newToken();
    const shown = { id: newId(), label, createdAt: new Date().toISOString() };
    const expiresAt = days ? new Date(Date.now() + days * DAY_MS).toISOString() : null;
    await this.store.addToken({ ...shown, hash: hashOfToken(token), accountId, kind, expiresAt });
    return { ...shown, token };
  }

  async tokensOf(accountId: string, kind: AccountToken['kind']): Promise<AccountToken[]> {
    return (await this.store.listTokens(accountId)).filter((token) => token.kind === kind);
  }

  private async admitBrowser(account: Account): Promise<Membership> {
    const days = account.identity ? SIGN_IN_DAYS : undefined;
    const { token } = await this.issue(account, 'browser', '', days);
    return { token, role: 'viewer', actor: actorOfAccount(account) };
  }
}
