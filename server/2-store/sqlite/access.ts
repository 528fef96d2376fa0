import { and, eq, getTableColumns, sql } from 'drizzle-orm';
import type { Role } from '@/lib/contract/actor';
import { linkGrant, personGrant } from '@/server/1-core/grants';
import type { Grant } from '@/server/1-core/principal';
import type { AccessStore } from '../store';
import type { Database } from './connection';
import { credentials, guestSpending, links, sessions, students } from './schema';

export function deleteAllThrough(db: Database, grant: Grant) {
  return [links, credentials].map((table) =>
    db.delete(table).where(sql`${grant} in (select value from json_each(${table.through}))`),
  );
}

export function accessStore(db: Database): AccessStore {
  const deleteLink = (sessionId: string, role: Role) =>
    db.delete(links).where(and(eq(links.sessionId, sessionId), eq(links.role, role)));
  const deleteCredentials = (sessionId: string, which: ReturnType<typeof eq>) =>
    db.delete(credentials).where(and(eq(credentials.sessionId, sessionId), which));
  const { sessionId: spentIn, ...spending } = getTableColumns(guestSpending);
  // Each request runs these.
  const link = db
    .select({ ...getTableColumns(links), isClosed: sessions.isClosed })
    .from(links)
    .innerJoin(sessions, eq(sessions.id, links.sessionId))
    .where(eq(links.token, sql.placeholder('token')))
    .prepare();
  const credential = db
    .select()
    .from(credentials)
    .where(eq(credentials.hash, sql.placeholder('hash')))
    .prepare();
  return {
    findLink: (token) => link.get({ token }),
    readLinks: (sessionId) => db.select().from(links).where(eq(links.sessionId, sessionId)),
    addLink: async (link) => void (await db.insert(links).values(link)),
    async replaceLink(link) {
      await db.batch([deleteLink(link.sessionId, link.role), db.insert(links).values(link)]);
    },
    async revokeRole(sessionId, role) {
      await db.batch([
        deleteLink(sessionId, role),
        deleteCredentials(sessionId, eq(credentials.role, role)),
        ...deleteAllThrough(db, linkGrant(sessionId, role)),
      ]);
    },

    addCredential: async (credential) => void (await db.insert(credentials).values(credential)),
    findCredential: (hash) => credential.get({ hash }),
    readCredentials: (sessionId) =>
      db.select().from(credentials).where(eq(credentials.sessionId, sessionId)),
    async setActor(hash, actor) {
      await db.update(credentials).set({ actor }).where(eq(credentials.hash, hash));
    },
    async removeCredential(sessionId, actorId) {
      await db.batch([
        deleteCredentials(sessionId, sql`${credentials.actor} ->> 'id' = ${actorId}`),
        ...deleteAllThrough(db, personGrant(sessionId, actorId)),
      ]);
    },

    readSpending: (sessionId) =>
      db.select(spending).from(guestSpending).where(eq(spentIn, sessionId)).get(),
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
      db
        .select({ owner: sessions.owner, classCode: students.code })
        .from(sessions)
        .leftJoin(students, eq(students.id, sessions.studentId))
        .where(eq(sessions.id, sessionId))
        .get(),

    isClosed: async (sessionId) =>
      (await db.$count(sessions, and(eq(sessions.id, sessionId), eq(sessions.isClosed, true)))) > 0,
    async setClosed(sessionId, isClosed) {
      await db.update(sessions).set({ isClosed }).where(eq(sessions.id, sessionId));
    },
  };
}
