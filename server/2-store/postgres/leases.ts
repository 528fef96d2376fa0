import { and, eq, gt, notExists, or, sql } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { KeyedMutex } from '@/server/1-core/async';
import type { Lease, Peer } from '../cluster';
import { leases, servers } from './cluster-schema';

interface Held {
  epoch: number;
  holds: number;
  lost: AbortController;
}

export const isAlive = gt(servers.expiresAt, sql`now()`);

/** The leases that one server holds. */
export class Leases {
  private readonly held = new Map<string, Held>();
  /** A key's row must not be deleted after it has been taken again. */
  private readonly locks = new KeyedMutex();
  private readonly holder;

  constructor(
    private readonly db: NodePgDatabase,
    private readonly server: string,
  ) {
    this.holder = db
      .select({ id: servers.id, report: servers.report })
      .from(leases)
      .innerJoin(servers, eq(servers.id, leases.server))
      .where(and(eq(leases.key, sql.placeholder('key')), isAlive))
      .prepare('holder');
  }

  take(key: string, byForce = false): Promise<Lease | undefined> {
    return this.locks.runExclusive(key, async () => {
      const held = this.held.get(key) ?? (await this.insert(key, byForce));
      return held && this.hold(key, held);
    });
  }

  async holderOf(key: string): Promise<Peer | undefined> {
    if (this.held.has(key)) return { id: this.server };
    const [row] = await this.holder.execute({ key });
    return row && { ...row.report, id: row.id };
  }

  /** Loses those that another server has taken, and deletes those whose release failed. */
  async reconcile(): Promise<void> {
    const before = [...this.held];
    const rows = await this.db.select().from(leases).where(eq(leases.server, this.server));
    const epochs = new Map(rows.map(({ key, epoch }) => [key, epoch]));
    for (const [key, held] of before) if (epochs.get(key) !== held.epoch) this.lose(key, held);
    for (const { key } of rows) if (!this.held.has(key)) void this.deleteUnlessHeld(key);
  }

  private async insert(key: string, byForce: boolean): Promise<Held | undefined> {
    const { db, server } = this;
    const liveHolder = db
      .select()
      .from(servers)
      .where(and(eq(servers.id, leases.server), isAlive));
    const [row] = await db
      .insert(leases)
      .values({ key, server })
      .onConflictDoUpdate({
        target: leases.key,
        set: { server, epoch: sql`excluded.epoch` },
        setWhere: byForce ? undefined : or(eq(leases.server, server), notExists(liveHolder)),
      })
      .returning();
    if (row) this.held.set(key, { epoch: row.epoch, holds: 0, lost: new AbortController() });
    return this.held.get(key);
  }

  private hold(key: string, held: Held): Lease {
    let isReleased = false;
    held.holds++;
    return {
      key,
      epoch: held.epoch,
      lost: held.lost.signal,
      lose: () => this.lose(key, held),
      release: async () => {
        if (isReleased) return;
        isReleased = true;
        if (--held.holds) return;
        if (this.held.get(key) === held) this.held.delete(key);
        await this.deleteUnlessHeld(key);
      },
    };
  }

  private lose(key: string, held: Held): void {
    if (this.held.get(key) !== held) return;
    this.held.delete(key);
    held.lost.abort();
    void this.deleteUnlessHeld(key);
  }

  /** If it fails, `reconcile` tries again. */
  private deleteUnlessHeld(key: string): Promise<void> {
    const isOurs = and(eq(leases.key, key), eq(leases.server, this.server));
    return this.locks
      .runExclusive(key, async () => {
        if (!this.held.has(key)) await this.db.delete(leases).where(isOurs);
      })
      .catch(() => {});
  }
}
