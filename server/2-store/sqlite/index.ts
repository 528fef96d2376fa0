import { count, eq, lt, sql } from 'drizzle-orm';
import { EVENT_FORMAT } from '@/lib/contract/constants';
import { logger } from '@/server/1-core/log';
import type { Store } from '../store';
import { accessStore } from './access';
import { accountStore } from './accounts';
import { classStore } from './classes';
import { connect } from './connection';
import { Histories } from './histories';
import { listSessions, SUMMARY } from './listing';
import { recordingStores } from './recordings';
import { links, sessions } from './schema';
import { sessionStores } from './session';

export async function openSqliteStore(file: string): Promise<Store> {
  const connection = await connect(file);
  const { db, disk } = connection;
  const recordingsOf = recordingStores(connection);
  const histories = new Histories(connection, recordingsOf);
  const storeOf = sessionStores(connection, recordingsOf);
  // A failed sweep does not fail a delete: the session is gone, and the next sweep frees its rows.
  const sweep = (): Promise<void> =>
    histories
      .sweep()
      .catch((error: unknown) => logger.error({ err: error }, 'freeing space failed'));
  const deleteSession = (id: string): Promise<void> =>
    disk.withReserve(async () => {
      histories.end(id);
      await db.delete(sessions).where(eq(sessions.id, id));
      await sweep();
    });
  await disk.withReserve(sweep);

  return {
    async beginSession(id, from) {
      disk.checkRoom();
      await histories.begin(id, from).catch(async (error: unknown) => {
        await deleteSession(id);
        throw error;
      });
      return {
        ...storeOf(id).unfinished,
        async finish(summary, newLinks) {
          await db.batch([
            db.insert(sessions).values({ id, family: id, ...summary, eventFormat: EVENT_FORMAT }),
            ...newLinks.map((link) => db.insert(links).values(link)),
          ]);
          histories.end(id);
        },
        discard: () => deleteSession(id),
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
    listSessions: (query) => listSessions(db, query),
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
        .select(SUMMARY)
        .from(sessions)
        .where(eq(sessions.family, family))
        .orderBy(sql`rowid`);
    },
    deleteSession,
    session: (id) => storeOf(id).live,
    checkRoom: async () => disk.checkRoom(),
    access: accessStore(db),
    accounts: accountStore(db),
    classes: classStore(db),
    close: connection.close,
  };
}
