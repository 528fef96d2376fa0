import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { and, eq, inArray, lt, ne, sql, type SQL } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { Refusal } from '@/lib/refusal';
import { inBackground, logger } from '@/server/1-core/log';
import type { Seal } from '@/server/1-core/seal';
import type { Announcement, Lease, Peer, Report } from '../cluster';
import { SingleServer } from '../single-server';
import { Announcements } from './announcements';
import { servers } from './cluster-schema';
import { isAlive, Leases } from './leases';
import { DatabaseAway, Pool } from './pool';

/** A server that has not renewed its leases for this long loses them to whoever asks. */
export const LEASE_MS = 8000;
const BEAT_MS = 1000;
const RETRY_MS = 250;
/** After the database has been away, the other servers have this long to find it again. */
const GRACE_MS = 3000;
const BEATS_PER_CLEANUP = 3600;
const LOCK_POLL_MS = 20;
const KEY_CHECK = 'the servers of a cluster';

const fromNow = (ms: number): SQL => sql`now() + ${ms} * interval '1 millisecond'`;

/** This server's membership of the cluster, which it renews with a beat every second. */
export class PostgresCluster extends SingleServer {
  override readonly isShared = true;
  id?: string;
  /** Its own connections, so that large writes never delay a beat. */
  private readonly control: Pool;
  private readonly leases: Leases;
  private readonly announcements: Announcements;
  private readonly reportParts: (() => Report)[] = [];
  private readonly beatListeners: (() => void)[] = [];
  /** An older report must not overwrite a newer one. */
  private readonly reporting = new Mutex();
  private readonly closing = new AbortController();
  private beating?: Promise<void>;
  private renewedAt = -Infinity;
  private failures = 0;

  constructor(
    url: string,
    private readonly data: Pool,
    private readonly seal: Seal,
  ) {
    super();
    // A lease that a crash of the database undoes is only lost, which is always safe.
    const options = '-c synchronous_commit=off';
    this.control = new Pool(url, { max: 4, query_timeout: LEASE_MS - BEAT_MS, options });
    this.leases = new Leases(this.control.db, this.serverId);
    this.announcements = new Announcements(url, this.control, this.serverId, (announcement) =>
      inBackground(super.announce(announcement), 'following an announcement'),
    );
  }

  async join(): Promise<void> {
    const others = await this.control.db.select().from(servers).where(isAlive);
    if (others.some(({ keyCheck }) => !this.seal.open(KEY_CHECK, keyCheck)))
      throw new Refusal(
        'The servers that use this database have another host key. Give all of them the same SIDESTEP_HOST_KEY. To change it, stop them all first.',
      );
    // With the database's own number, a copy that was restored beside it has another id.
    const { rows } = await this.control.query(
      "select id || ' ' || oid as id from installation, pg_database where datname = current_database()",
    );
    this.id = rows[0].id as string;
    await this.announcements.skipEarlier();
    await this.beat();
    this.beating = this.keepBeating();
  }

  override get isInTouch(): boolean {
    return !this.failures && performance.now() - this.renewedAt < LEASE_MS;
  }

  override async lease(key: string): Promise<Lease | undefined> {
    if (this.failures) throw new DatabaseAway();
    return this.leases.take(key);
  }

  override async seize(key: string): Promise<Lease> {
    return (await this.leases.take(key, true)) as Lease;
  }

  override async holderOf(key: string): Promise<Peer | undefined> {
    if (this.failures) throw new DatabaseAway();
    return this.leases.holderOf(key);
  }

  override exclusively<T>(key: string, work: () => Promise<T>): Promise<T> {
    return super.exclusively(key, async () => {
      let lease;
      while (!(lease = await this.lease(`lock/${key}`))) await sleep(Math.random() * LOCK_POLL_MS);
      // What the last holder announced applies first.
      return this.announcements.read().then(work).finally(lease.release);
    });
  }

  override async announce(announcement: Announcement): Promise<void> {
    await Promise.all([super.announce(announcement), this.announcements.send(announcement)]);
  }

  override report(part: () => Report): void {
    this.reportParts.push(part);
  }

  override takeTurn(decide?: () => void): Promise<void> {
    return this.reporting.runExclusive(() =>
      this.control.transaction(async ({ db, query }) => {
        await query("select pg_advisory_xact_lock(hashtext('sidestep turn'))");
        await this.readPeers(db);
        decide?.();
        await this.renew(db);
      }),
    );
  }

  override onBeat(listener: () => void): void {
    this.beatListeners.push(listener);
  }

  /** Deleting its row frees all its leases at once. */
  override async close(): Promise<void> {
    this.closing.abort();
    await this.beating;
    this.announcements.stopListening();
    await this.reporting.runExclusive(async () => {
      const leave = this.control.db.delete(servers).where(eq(servers.id, this.serverId));
      if (!this.failures) await leave.catch(() => {});
      await this.control.close();
    });
  }

  private async keepBeating(): Promise<void> {
    const { signal } = this.closing;
    const wait = () =>
      sleep(this.failures ? RETRY_MS : BEAT_MS, true, { signal }).catch(() => false);
    for (let beats = 0; await wait(); beats++) {
      try {
        await this.beat();
        if (beats % BEATS_PER_CLEANUP === 0) await this.deleteOld();
      } catch (error) {
        this.noteFailure(error);
      }
      for (const listener of this.beatListeners) listener();
    }
  }

  private async beat(): Promise<void> {
    const [{ db }, startedAt] = [this.control, performance.now()];
    await this.reporting.runExclusive(async () => {
      await this.renew(db);
      if (this.failures) await this.giveGrace();
      await this.readPeers(db);
    });
    await this.leases.reconcile();
    // Revocations that were missed apply before the next request does.
    this.data.isAway = false;
    await this.announcements.read();
    this.announcements.listen();
    if (this.failures) logger.warn('the database is back');
    [this.renewedAt, this.failures] = [startedAt, 0];
  }

  private async renew(db: NodePgDatabase): Promise<void> {
    const report: Report = Object.assign({}, ...this.reportParts.map((part) => part()));
    const renewed = { expiresAt: fromNow(LEASE_MS), report };
    await db
      .insert(servers)
      .values({ id: this.serverId, keyCheck: this.seal.close(KEY_CHECK, true), ...renewed })
      .onConflictDoUpdate({ target: servers.id, set: renewed });
  }

  private async readPeers(db: NodePgDatabase): Promise<void> {
    const isOther = and(ne(servers.id, this.serverId), isAlive);
    const rows = await db.select().from(servers).where(isOther).orderBy(servers.id);
    this.peers = rows.map(({ id, report }) => ({ ...report, id }));
  }

  /** They could not renew either, and taking their sessions would end every paused program. */
  private async giveGrace(): Promise<void> {
    const ids = this.peers.map(({ id }) => id);
    await this.control.db
      .update(servers)
      .set({ expiresAt: fromNow(GRACE_MS) })
      .where(and(inArray(servers.id, ids), lt(servers.expiresAt, fromNow(GRACE_MS))));
  }

  private noteFailure(error: unknown): void {
    if (!this.failures++) logger.error({ err: error }, 'the database is away');
    this.data.isAway = true;
    this.announcements.stopListening();
    // One failure may only be a timer that ran out while this process was held up.
    if (this.failures !== 2) return;
    this.data.dropConnections();
    this.control.dropConnections();
  }

  private async deleteOld(): Promise<void> {
    await this.control.db.delete(servers).where(lt(servers.expiresAt, fromNow(-3_600_000)));
    await this.announcements.deleteOld();
  }
}
