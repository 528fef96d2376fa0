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

  /** Those whom only the server's own cap holds up. */
  get due(): Waiter[] {
    return this.all.filter((waiter) => !this.isCapped(waiter));
  }

  /** By share, how many wait for one of that share's own sandboxes. */
  get capped(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const { share } of this.all.filter((waiter) => this.isCapped(waiter)))
      if (share) counts.set(share.key, (counts.get(share.key) ?? 0) + 1);
    return counts;
  }

  /** The sessions in turn: students first, as they came, and then the shares that hold fewest. */
  get sessions(): Waiter[] {
    const rank = ({ share }: Waiter): number => (share?.isClass ? -1 : this.heldBy(share?.key));
    return this.due.filter(({ isLoan }) => !isLoan).sort((a, b) => rank(a) - rank(b));
  }

  isCapped({ share }: Waiter): boolean {
    return share !== undefined && this.heldBy(share.key) >= share.limit;
  }

  heldBy(key = ''): number {
    return this.held.get(key) ?? 0;
  }

  /** False if it had left already. */
  remove(waiter: Waiter): boolean {
    const at = this.all.indexOf(waiter);
    return at >= 0 && this.all.splice(at, 1).length > 0;
  }

  count({ share }: Waiter, change: 1 | -1): void {
    if (!share) return;
    const held = this.heldBy(share.key) + change;
    if (held) this.held.set(share.key, held);
    else this.held.delete(share.key);
  }
}
