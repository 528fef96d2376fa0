import { count, eq, lt } from 'drizzle-orm';
import { EVENT_FORMAT } from '@/lib/contract/constants';
import { logger } from '@/server/1-core/log';
import type { Cluster, Lease } from '../cluster';
import type { Store } from '../store';
import { accessStore } from './access';
import { accountStore } from './accounts';
import { classStore } from './classes';
import { INSERTION_ORDER, type Connection } from './connection';
import { Histories } from './histories';
import { listSessions, summaryColumns } from './listing';
import { recordingStores } from './recordings';
import { sessionStores } from './session';

export async function storeOn(connection: Connection, cluster: Cluster): Promise<Store> {
  const { db, disk, tables } = connection;
  const { links, sessions } = tables;
  const recordingsOf = recordingStores(connection);
  const histories = new Histories(connection, cluster, recordingsOf);
  const storeOf = sessionStores(connection, recordingsOf);
  // A failed sweep does not fail a delete: the session is gone, and the next sweep frees its rows.
  const sweep = (): Promise<void> =>
    histories
      .sweep()
      .catch((error: unknown) => logger.error({ err: error }, 'freeing space failed'));
  const deleteSession = (id: string): Promise<void> =>
    disk.withReserve(async () => {
      histories.end(id);
      // Whichever server has the session can write no more.
      const lease = await cluster.seize(id);
      await db.delete(sessions).where(eq(sessions.id, id)).then(sweep).finally(lease.release);
    });
  await disk.withReserve(sweep);

  return {
    async beginSession(id, from) {
      disk.checkRoom();
      const lease = await cluster.seize(id);
      const discard = (): Promise<void> => deleteSession(id).finally(lease.release);
      await histories.begin(id, from).catch(async (error: unknown) => {
        await discard();
        throw error;
      });
      return {
        ...storeOf(id, lease).unfinished,
        async finish(summary, newLinks) {
          await connection
            .writerFor(lease)
            .transaction([
              db.insert(sessions).values({ id, family: id, ...summary, eventFormat: EVENT_FORMAT }),
              ...newLinks.map((link) => db.insert(links).values(link)),
            ]);
          histories.end(id);
          await lease.release();
        },
        discard,
      };
    },
    countSessionsOf: (guest) => db.$count(sessions, eq(sessions.guest, guest)),
    async countSessionsByPuzzle() {
      const rows = await db
        .select({ puzzle: sessions.puzzle, sessions: count() })
        .from(sessions)
        .groupBy(sessions.puzzle);
      return new Map(rows.flatMap((row) => (row.puzzle ? [[row.puzzle, row.sessions]] : [])));
    },
    hasSession: (id) => histories.hasSession(id),
    listSessions: (query) => listSessions(connection, query),
    async listSessionsIdleSince(time) {
      const rows = await db
        .select({ id: sessions.id })
        .from(sessions)
        .where(lt(sessions.updatedAt, time));
      return rows.map(({ id }) => id);
    },
    async listFamily(id) {
      const { family = id } = await storeOf(id).live.origin();
      return db
        .select(summaryColumns(tables))
        .from(sessions)
        .where(eq(sessions.family, family))
        .orderBy(INSERTION_ORDER);
    },
    deleteSession,
    session: (id, lease?: Lease) => storeOf(id, lease).live,
    checkRoom: async () => disk.checkRoom(),
    access: accessStore(connection),
    accounts: accountStore(connection),
    classes: classStore(connection),
    cluster,
    close: () => cluster.close().finally(connection.close),
  };
}
