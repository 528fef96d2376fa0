import { and, eq, gt, max, ne, notExists, sql } from 'drizzle-orm';
import { Refusal } from '@/lib/refusal';
import type { Cluster } from '../cluster';
import type { ForkPoint } from '../contents';
import { lesser, type Connection } from './connection';
import type { RecordingsOf } from './recordings';

/** As a `lastStep`, it gives a session the whole of its own history. */
const EVERY_STEP = 2 ** 31 - 1;

/**
 * Which stored rows each session has. A fork has its own and, up to a step, those of the sessions
 * before it. So a history can outlive its session, as far as the last fork of it.
 */
export class Histories {
  /** Histories that this server is writing. They have no session yet, and a sweep must keep them. */
  private readonly unfinished = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly cluster: Cluster,
    private readonly recordingsOf: RecordingsOf,
  ) {}

  async begin(id: string, from?: ForkPoint): Promise<void> {
    const { db, tables, transaction } = this.connection;
    const { histories, lineage } = tables;
    const own = [
      db.insert(histories).values({ id }),
      db.insert(lineage).values({ sessionId: id, source: id, lastStep: EVERY_STEP }),
    ];
    this.unfinished.add(id);
    if (!from) return transaction(own);

    const inherited = db
      .select({
        sessionId: sql<string>`${id}`.as('session_id'),
        source: lineage.source,
        lastStep: lesser(lineage.lastStep, from.step).as('last_step'),
      })
      .from(lineage)
      .where(eq(lineage.sessionId, from.session));
    await transaction([...own, db.insert(lineage).select(inherited)]);
    await this.recordingsOf(id, this.connection).share(from.session, from.recordings);
    // Checked last: if the original still exists now, no sweep has deleted any of the shared rows.
    if (!this.unfinished.has(from.session) && !(await this.hasSession(from.session)))
      throw new Refusal('This session has been deleted.');
  }

  /** From now on, it is kept only if it has a session. */
  end(id: string): void {
    this.unfinished.delete(id);
  }

  /** Deletes all that no session has any more. If a crash interrupts it, the next sweep finishes the job. */
  sweep(): Promise<void> {
    const { db, tables, shrink } = this.connection;
    const { lineage, sessions } = tables;
    return this.cluster.exclusively('sweep', async () => {
      const gone = await db
        .selectDistinct({ id: lineage.sessionId })
        .from(lineage)
        .where(notExists(db.select().from(sessions).where(eq(sessions.id, lineage.sessionId))));
      for (const { id } of gone) {
        // Another server holds the lease on a history that it is writing.
        const lease = !this.unfinished.has(id) && (await this.cluster.lease(id));
        if (!lease) continue;
        try {
          if (!(await this.hasSession(id))) await this.release(id);
        } finally {
          await lease.release();
        }
      }
      await shrink();
    });
  }

  async hasSession(id: string): Promise<boolean> {
    const { db, tables } = this.connection;
    return (await db.$count(tables.sessions, eq(tables.sessions.id, id))) > 0;
  }

  private async release(id: string): Promise<void> {
    const { db, tables, transaction, deleteRows } = this.connection;
    const { blobs, events, histories, lineage, revisions, terminalOutput } = tables;
    await this.recordingsOf(id, this.connection).drop();
    await deleteRows(terminalOutput, terminalOutput.content, eq(terminalOutput.sessionId, id));
    const sources = await db.select().from(lineage).where(eq(lineage.sessionId, id));
    for (const { source } of sources) {
      const [others] = await db
        .select({ lastStep: max(lineage.lastStep) })
        .from(lineage)
        .where(and(eq(lineage.source, source), ne(lineage.sessionId, id)));
      const isUnshared = (table: typeof blobs | typeof revisions | typeof events) =>
        and(eq(table.sessionId, source), gt(table.step, others?.lastStep ?? -1));
      await deleteRows(blobs, blobs.content, isUnshared(blobs));
      await deleteRows(revisions, revisions.changed, isUnshared(revisions));
      await deleteRows(events, events.event, isUnshared(events));
    }
    const isNamed = db.select().from(lineage).where(eq(lineage.source, histories.id));
    await transaction([
      db.delete(lineage).where(eq(lineage.sessionId, id)),
      ...sources.map(({ source }) =>
        db.delete(histories).where(and(eq(histories.id, source), notExists(isNamed))),
      ),
    ]);
  }
}
