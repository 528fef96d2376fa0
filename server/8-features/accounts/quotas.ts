import type { AccountView, Quota } from '@/lib/contract/accounts';
import { formatBytes } from '@/lib/text';
import { Forbidden } from '@/server/1-core/errors';
import { MB, OverLimit, type Limits } from '@/server/1-core/limits';
import { inBackground } from '@/server/1-core/log';
import { pace } from '@/server/1-core/pace';
import type { Account, AccountStore, Owner } from '@/server/2-store/accounts';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import type { Share } from '@/server/3-sandbox/queue';
import type { Session } from '@/server/7-session/session';

/** How old a measure of storage may be, for a command that must not wait for a new one. */
const MAX_AGE_MS = 20_000;

interface Measure {
  at: number;
  bytes: number;
  /** So that only the histories that have grown are read again. */
  byHistory: Map<string, { steps: number | null; bytes: number }>;
}

export function thisMonth(): string {
  return new Date().toISOString().slice(0, 7);
}

export function spentThisMonth({ month, tokens, cost }: Account): Pick<Account, 'tokens' | 'cost'> {
  return month === thisMonth() ? { tokens, cost } : { tokens: 0, cost: 0 };
}

const shareKey = (owner: Owner, isClass: boolean): string =>
  `${owner ?? 'host'}${isClass ? '/class' : ''}`;

/** What each account may use of the server, and what it does. The host has no quota. */
export class Quotas {
  private readonly measures = new Map<string, Measure>();

  constructor(
    private readonly store: AccountStore,
    private readonly sandboxes: SandboxPool,
    private readonly limits: Limits,
  ) {}

  of(account?: Account): Quota {
    const { accountSandboxes, accountClassSandboxes, accountStorageMb, accountTokens } =
      this.limits;
    return {
      sandboxes: accountSandboxes,
      classSandboxes: accountClassSandboxes,
      storageMb: accountStorageMb,
      tokens: accountTokens,
      mayInstall: false,
      ...account?.quota,
    };
  }

  async usageOf(account: Account): Promise<AccountView['usage']> {
    const { id } = account;
    const { sessions, classes } = await this.store.holdingsOf(id);
    return {
      sandboxes: this.sandboxes.heldBy(shareKey(id, false)),
      classSandboxes: this.sandboxes.heldBy(shareKey(id, true)),
      bytes: await this.measure(id),
      ...spentThisMonth(account),
      sessions: sessions.length,
      classes: classes.length,
    };
  }

  /** Call this for each session that is loaded. */
  follow(session: Session): void {
    session.workbench.lazySandbox.findShare = () => this.shareOf(session);
    session.once('deleted', () => this.forget(session.owner));
  }

  /** Before something is stored that takes about `coming` bytes. */
  async checkRoom(owner: Owner, coming = 0): Promise<void> {
    if (!owner) return;
    const { storageMb } = this.of(await this.store.find({ id: owner }));
    const used = await this.measure(owner);
    if (used + coming >= storageMb * MB)
      throw new OverLimit(
        `The account that owns this has used ${formatBytes(used)} of its ${formatBytes(storageMb * MB)}${coming ? `, and this takes ${formatBytes(coming)}` : ''}. Delete some of its sessions, or ask the host for more room.`,
      );
  }

  /** The same for a command in a session, by the last measure unless that would refuse it. */
  async checkNotFull(owner: Owner): Promise<void> {
    if (!owner) return;
    const known = this.measures.get(owner);
    const { storageMb } = this.of(await this.store.find({ id: owner }));
    if (!known || known.bytes >= storageMb * MB) return this.checkRoom(owner);
    if (Date.now() - known.at < MAX_AGE_MS) return;
    known.at = Date.now();
    inBackground(this.measure(owner), "measuring an account's storage");
  }

  async checkMayInstall(owner: Owner): Promise<void> {
    if (owner && !this.of(await this.store.find({ id: owner })).mayInstall)
      throw new Forbidden(
        'The host has not let your account install packages, since an install has a network. Ask them to allow it, under Accounts.',
      );
  }

  forget(owner: Owner): void {
    Object.assign(this.measures.get(owner ?? '') ?? {}, { at: 0 });
  }

  private async shareOf({ owner, studentId }: Session): Promise<Share> {
    const isClass = studentId !== undefined;
    const key = shareKey(owner, isClass);
    if (!owner) return { key, isClass, limit: Infinity };
    const { sandboxes, classSandboxes } = this.of(await this.store.find({ id: owner }));
    // Whatever its quota, one account's own work leaves half of the server to others.
    const limit = isClass
      ? classSandboxes
      : Math.min(sandboxes, Math.ceil(this.limits.sandboxes / 2));
    return { key, isClass, limit };
  }

  private async measure(id: string): Promise<number> {
    const next: Measure = { at: Date.now(), bytes: 0, byHistory: new Map() };
    for (const { id: history, steps } of await this.store.listHistories(id)) {
      const known = this.measures.get(id)?.byHistory.get(history);
      // What is left of a deleted session shrinks as its forks go.
      const isCurrent = known && steps !== null && known.steps === steps;
      const bytes = isCurrent ? known.bytes : await this.store.historyBytes(history);
      next.byHistory.set(history, { steps, bytes });
      next.bytes += bytes;
      await pace();
    }
    this.measures.set(id, next);
    return next.bytes;
  }
}
