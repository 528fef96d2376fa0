import { randomBytes } from 'node:crypto';
import type { Person } from '@/lib/contract/presence';

/**
 * A way into a session that can be revoked: one of its links, or one person's place in it. A token
 * for a fork lists the grants that it came `through`, and ends with any of them.
 */
export type Grant = string;

/** Whoever holds a token, and what it lets them do. */
export interface Principal extends Person {
  /** Null for the host, and for an account outside any session. */
  sessionId: string | null;
  accountId?: string | null;
  /** An account in a session that it owns, or of a class whose staff it is on. */
  isOwnerOrStaff?: boolean;
  /** What else it ends with: its account, its API token, or its place in a class. */
  restsOn?: Grant[];
  /** Of a personal credential. A link's token and the host key have none. */
  hash?: string;
  through: Grant[];
  /** The count of changes to access when the token was checked. After another, it is checked again. */
  checkedAt: number;
}

/** They came by no link, and no class's rules bind them. */
export function isInCharge({ role, isOwnerOrStaff }: Principal): boolean {
  return role === 'host' || isOwnerOrStaff === true;
}

/** Whose it is, if they make something. Null is the host's. */
export function ownerOf({ accountId }: Principal): string | null {
  return accountId ?? null;
}

export function newToken(): string {
  return randomBytes(24).toString('base64url');
}
