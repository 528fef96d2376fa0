import { and, eq, getTableColumns, inArray, sql } from 'drizzle-orm';
import type { Role } from '@/lib/contract/actor';
import { linkGrant, personGrant } from '@/server/1-core/grants';
import type { Grant } from '@/server/1-core/principal';
import type { AccessStore } from '../store';
import { first, firstOf, type Connection } from './connection';

export function deleteAllThrough({ db, tables, listHas }: Connection, grant: Grant) {
  return [tables.links, tables.credentials].map((table) =>
    db.delete(table).where(listHas(table.through, grant)),
  );
}

export function accessStore(connection: Connection): AccessStore {
  const { db, transaction } = connection;
  const { credentials, guestSpending, links, sessions, students } = connection.tables;
  const deleteLink = (sessionId: string, role: Role) =>
    db.delete(links).where(and(eq(links.sessionId, sessionId), eq(links.role, role)));
  const deleteCredentials = (sessionId: string, which: ReturnType<typeof eq>) =>
    db.delete(credentials).where(and(eq(credentials.sessionId, sessionId), which));
  const { sessionId: spentIn, ...spending } = getTableColumns(guestSpending);
  // Each request runs these.
  const link = firstOf(
    db
      .select({ ...getTableColumns(links), isClosed: sessions.isClosed })
      .from(links)
      .innerJoin(sessions, eq(sessions.id, links.sessionId))
      .where(eq(links.token, sql.placeholder('token'))),
  );
  const credential = firstOf(
    db
      .select()
      .from(credentials)
      .where(eq(credentials.hash, sql.placeholder('hash'))),
  );
  return {
    findLink: (token) => link({ token }),
    readLinks: (sessionId) => db.select().from(links).where(eq(links.sessionId, sessionId)),
    addLink: async (link) => void (await db.insert(links).values(link)),
    async replaceLink(link) {
      await transaction([deleteLink(link.sessionId, link.role), db.insert(links).values(link)]);
    },
    async revokeRole(sessionId, role) {
      await transaction([
        deleteLink(sessionId, role),
        deleteCredentials(sessionId, eq(credentials.role, role)),
        ...deleteAllThrough(connection, linkGrant(sessionId, role)),
      ]);
    },

    addCredential: async (credential) => void (await db.insert(credentials).values(credential)),
    findCredential: (hash) => credential({ hash }),
    readCredentials: (sessionId) =>
      db.select().from(credentials).where(eq(credentials.sessionId, sessionId)),
    async setActor(hash, actor) {
      await db.update(credentials).set({ actor }).where(eq(credentials.hash, hash));
    },
    async removeCredential(sessionId, actorId) {
      const all = await db.select().from(credentials).where(eq(credentials.sessionId, sessionId));
      const hashes = all.flatMap(({ hash, actor }) => (actor.id === actorId ? hash : []));
      await transaction([
        deleteCredentials(sessionId, inArray(credentials.hash, hashes)),
        ...deleteAllThrough(connection, personGrant(sessionId, actorId)),
      ]);
    },

    readSpending: (sessionId) =>
      first(db.select(spending).from(guestSpending).where(eq(spentIn, sessionId))),
    async limitSpending(sessionId, limits) {
      await db
        .insert(guestSpending)
        .values({ sessionId, ...limits })
        .onConflictDoUpdate({ target: spentIn, set: { sessionId, ...limits } });
    },
    async addSpending(sessionId, tokens, cost) {
      const sums = {
        tokens: sql`${spending.tokens} + ${tokens}`,
        cost: sql`${spending.cost} + ${cost}`,
      };
      await db
        .insert(guestSpending)
        .values({ sessionId, tokens, cost })
        .onConflictDoUpdate({ target: spentIn, set: sums });
    },

    readOwnership: (sessionId) =>
      first(
        db
          .select({ owner: sessions.owner, classCode: students.code })
          .from(sessions)
          .leftJoin(students, eq(students.id, sessions.studentId))
          .where(eq(sessions.id, sessionId)),
      ),

    isClosed: async (sessionId) =>
      (await db.$count(sessions, and(eq(sessions.id, sessionId), eq(sessions.isClosed, true)))) > 0,
    async setClosed(sessionId, isClosed) {
      await db.update(sessions).set({ isClosed }).where(eq(sessions.id, sessionId));
    },
  };
}
