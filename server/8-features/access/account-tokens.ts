import { createHash } from 'node:crypto';
import type { Actor } from '@/lib/contract/actor';
import { accountGrant, tokenGrant } from '@/server/1-core/grants';
import type { Principal } from '@/server/1-core/principal';
import type { Account, AccountStore, AccountToken } from '@/server/2-store/accounts';

/** It lets one be recognised, in a chat message or by a scanner for leaked secrets. */
export const ACCOUNT_TOKEN_PREFIX = 'sidestep_';
export const HOST_COLOUR = 0;

export function hashOfToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

export function actorOfAccount({ id, name }: Account): Actor {
  return { kind: 'human', id, name, colour: HOST_COLOUR };
}

export function hasExpired({ expiresAt }: AccountToken): boolean {
  return expiresAt !== null && Date.parse(expiresAt) <= Date.now();
}

/** By itself it has the least role, and no session. `Authenticator.enter` finds its role in one. */
export async function principalOfAccountToken(
  store: AccountStore,
  token: string,
): Promise<Omit<Principal, 'checkedAt'> | undefined> {
  const found = await store.findToken(hashOfToken(token));
  if (!found || found.kind === 'invitation' || hasExpired(found)) return undefined;
  const account = await store.find({ id: found.accountId });
  if (!account || account.isBlocked) return undefined;
  const { id, name } = account;
  const isScript = found.kind === 'api';
  return {
    role: 'viewer',
    sessionId: null,
    accountId: id,
    hash: found.hash,
    actor: isScript ? { kind: 'agent', id, name: `${name}'s script` } : actorOfAccount(account),
    through: [],
    // A run goes on after its starter has signed out.
    restsOn: [accountGrant(id), ...(isScript ? [tokenGrant(found.id)] : [])],
  };
}
