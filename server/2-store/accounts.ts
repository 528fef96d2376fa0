import type { AuditEntry, Quota } from '@/lib/contract/accounts';

/** An account's id. Null is the host. */
export type Owner = string | null;

export interface Account {
  id: string;
  name: string;
  /** Only one that the provider has verified. */
  email: string | null;
  /** The provider's issuer and subject, with a space between. */
  identity: string | null;
  /** Where it differs from the server's defaults. */
  quota: Partial<Quota>;
  /** Its own model settings and keys, sealed. */
  models: string | null;
  /** Of the host's models, in `month`, such as "2027-01". */
  month: string;
  tokens: number;
  cost: number;
  isBlocked: boolean;
  createdAt: string;
}

export interface AccountToken {
  id: string;
  hash: string;
  accountId: string;
  kind: 'browser' | 'api' | 'invitation';
  label: string;
  createdAt: string;
  expiresAt: string | null;
}

export interface Holdings {
  sessions: string[];
  classes: string[];
  puzzles: string[];
}

export interface AccountStore {
  add(account: Account): Promise<void>;
  find(by: { id: string } | { identity: string }): Promise<Account | undefined>;
  /** Oldest first. */
  list(): Promise<Account[]>;
  update(id: string, change: Partial<Account>): Promise<void>;
  /** Another month starts from nothing. */
  addSpending(id: string, month: string, tokens: number, cost: number): Promise<void>;
  /** Its tokens, its places in classes and in others' sessions, and all that came through those. */
  revokeAll(id: string): Promise<void>;
  remove(id: string): Promise<void>;

  addToken(token: AccountToken): Promise<void>;
  findToken(hash: string): Promise<AccountToken | undefined>;
  listTokens(accountId: string): Promise<AccountToken[]>;
  /** False if it is gone already. */
  removeToken(id: string): Promise<boolean>;

  /** Its students' sessions are among them. */
  holdingsOf(id: string): Promise<Holdings>;
  handOver(from: string, to: Owner): Promise<void>;
  /** With its students' sessions. */
  handOverClass(code: string, to: Owner): Promise<void>;
  /** By id, the puzzles that are not the host's. */
  puzzleOwners(): Promise<Map<string, string>>;
  setPuzzleOwner(puzzle: string, accountId: string): Promise<void>;

  /** The histories that its sessions are made of. `steps` changes when one grows. */
  listHistories(id: string): Promise<{ id: string; steps: number | null }[]>;
  historyBytes(id: string): Promise<number>;

  addAuditEntry(entry: Omit<AuditEntry, 'id'>): Promise<void>;
  /** Newest first. */
  listAuditEntries(limit: number, before?: number): Promise<AuditEntry[]>;
}
