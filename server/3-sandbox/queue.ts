import type { ShareUse } from '@/server/2-store/cluster';

/** The sandboxes that count together: an account's own, or those of its students. */
export interface Share {
  key: string;
  limit: number;
  isClass: boolean;
}

export interface Queued {
  isLoan: boolean;
  share?: Share;
}

/** Who waits for a sandbox, and whose turn it is. */
export class FairQueue<Waiter extends Queued> {
  readonly all: Waiter[] = [];
  private readonly held = new Map<string, number>();

  /** `elsewhere` gives what the other servers hold, and who waits there. */
  constructor(private readonly elsewhere: () => ShareUse[] = () => []) {}

  /** On this server. */
  get uses(): ShareUse[] {
    const uses = new Map<string, ShareUse>();
    for (const [key, held] of this.held) uses.set(key, { key, held, queued: 0, limit: null });
    for (const { key, limit } of this.all.flatMap(({ share }) => share ?? [])) {
      const { held = 0, queued = 0 } = uses.get(key) ?? {};
      uses.set(key, { key, held, queued: queued + 1, limit: limit === Infinity ? null : limit });
    }
    return [...uses.values()];
  }

  /** On all servers: the sandboxes that sessions hold, and the sessions that their share would allow one. */
  get totals(): { held: number; due: number } {
    const uses = [...this.uses, ...this.elsewhere()];
    return {
      held: uses.reduce((sum, { held }) => sum + held, 0),
      due: uses.reduce((sum, use) => sum + (this.isFull(use) ? 0 : use.queued), 0),
    };
  }

  /** Those whom only the server's own cap holds up. */
  get due(): Waiter[] {
    return this.all.filter((waiter) => !this.isCapped(waiter));
  }

  /** By share, how many wait for one of that share's own sandboxes. */
  get capped(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const use of [...this.uses, ...this.elsewhere()])
      if (this.isFull(use)) counts.set(use.key, (counts.get(use.key) ?? 0) + use.queued);
    return counts;
  }

  /** The sessions in turn: students first, as they came, and then the shares that hold fewest. */
  get sessions(): Waiter[] {
    const rank = ({ share }: Waiter): number => (share?.isClass ? -1 : this.heldBy(share?.key));
    return this.due.filter(({ isLoan }) => !isLoan).sort((a, b) => rank(a) - rank(b));
  }

  isCapped({ share }: Waiter): boolean {
    return share !== undefined && this.isFull(share);
  }

  /** On all servers. */
  heldBy(key = ''): number {
    return this.elsewhere().reduce(
      (sum, use) => sum + (use.key === key ? use.held : 0),
      this.held.get(key) ?? 0,
    );
  }

  /** False if it had left already. */
  remove(waiter: Waiter): boolean {
    const at = this.all.indexOf(waiter);
    return at >= 0 && this.all.splice(at, 1).length > 0;
  }

  count({ share }: Waiter, change: 1 | -1): void {
    if (!share) return;
    const held = (this.held.get(share.key) ?? 0) + change;
    if (held) this.held.set(share.key, held);
    else this.held.delete(share.key);
  }

  private isFull({ key, limit }: Pick<ShareUse, 'key' | 'limit'>): boolean {
    return limit !== null && this.heldBy(key) >= limit;
  }
}
