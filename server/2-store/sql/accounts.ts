import { and, desc, eq, inArray, lt, sql } from 'drizzle-orm';
import { personGrant } from '@/server/1-core/grants';
import type { AccountStore } from '../accounts';
import { deleteAllThrough } from './access';
import { first, firstOf, INSERTION_ORDER, type Connection } from './connection';

export function accountStore(connection: Connection): AccountStore {
  const { db, tables, transaction } = connection;
  const { accounts, accountTokens, auditEntries, classes, classStaff, credentials } = tables;
  const { lineage, puzzleOwners, sessions, students } = tables;
  const largeColumns = [
    [tables.events, tables.events.event],
    [tables.blobs, tables.blobs.content],
    [tables.revisions, tables.revisions.changed],
    [tables.recordings, tables.recordings.content],
    [tables.terminalOutput, tables.terminalOutput.content],
  ] as const;
  // Each request of an account runs these.
  const key = sql.placeholder('key');
  const byId = firstOf(db.select().from(accounts).where(eq(accounts.id, key)));
  const tokenByHash = firstOf(db.select().from(accountTokens).where(eq(accountTokens.hash, key)));
  const sessionsOf = (id: string) =>
    db.select({ id: sessions.id }).from(sessions).where(eq(sessions.owner, id));
  const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id);

  return {
    add: async (account) => void (await db.insert(accounts).values(account)),
    find: (by) =>
      'id' in by
        ? byId({ key: by.id })
        : first(db.select().from(accounts).where(eq(accounts.identity, by.identity))),
    list: () => db.select().from(accounts).orderBy(INSERTION_ORDER),
    update: async (id, change) =>
      void (await db.update(accounts).set(change).where(eq(accounts.id, id))),
    async addSpending(id, month, tokens, cost) {
      const plus = (column: typeof accounts.tokens | typeof accounts.cost, amount: number) =>
        sql`case when ${accounts.month} = ${month} then ${column} else 0 end + ${amount}`;
      const sums = {
        month,
        tokens: plus(accounts.tokens, tokens),
        cost: plus(accounts.cost, cost),
      };
      await db.update(accounts).set(sums).where(eq(accounts.id, id));
    },
    async revokeAll(id) {
      const isOwn = eq(credentials.accountId, id);
      const places = await db.select().from(credentials).where(isOwn);
      await transaction([
        db.delete(accountTokens).where(eq(accountTokens.accountId, id)),
        db.delete(classStaff).where(eq(classStaff.accountId, id)),
        db.delete(credentials).where(isOwn),
        ...places.flatMap(({ sessionId }) =>
          deleteAllThrough(connection, personGrant(sessionId ?? '', id)),
        ),
      ]);
    },
    remove: async (id) => void (await db.delete(accounts).where(eq(accounts.id, id))),

    addToken: async (token) => void (await db.insert(accountTokens).values(token)),
    findToken: (hash) => tokenByHash({ key: hash }),
    listTokens: (accountId) =>
      db
        .select()
        .from(accountTokens)
        .where(eq(accountTokens.accountId, accountId))
        .orderBy(INSERTION_ORDER),
    removeToken: async (id) =>
      (await db.delete(accountTokens).where(eq(accountTokens.id, id)).returning()).length > 0,

    holdingsOf: async (id) => ({
      sessions: idsOf(await sessionsOf(id)),
      classes: idsOf(
        await db.select({ id: classes.code }).from(classes).where(eq(classes.owner, id)),
      ),
      puzzles: idsOf(
        await db
          .select({ id: puzzleOwners.puzzle })
          .from(puzzleOwners)
          .where(eq(puzzleOwners.accountId, id)),
      ),
    }),
    async handOver(from, owner) {
      const isTheirs = eq(puzzleOwners.accountId, from);
      await transaction([
        db.update(sessions).set({ owner }).where(eq(sessions.owner, from)),
        db.update(classes).set({ owner }).where(eq(classes.owner, from)),
        owner
          ? db.update(puzzleOwners).set({ accountId: owner }).where(isTheirs)
          : db.delete(puzzleOwners).where(isTheirs),
      ]);
    },
    async handOverClass(code, owner) {
      const inClass = db.select({ id: students.id }).from(students).where(eq(students.code, code));
      await transaction([
        db.update(sessions).set({ owner }).where(inArray(sessions.studentId, inClass)),
        db.update(classes).set({ owner }).where(eq(classes.code, code)),
      ]);
    },
    puzzleOwners: async () =>
      new Map((await db.select().from(puzzleOwners)).map((row) => [row.puzzle, row.accountId])),
    setPuzzleOwner: async (puzzle, accountId) =>
      void (await db
        .insert(puzzleOwners)
        .values({ puzzle, accountId })
        .onConflictDoUpdate({ target: puzzleOwners.puzzle, set: { accountId } })),

    listHistories: (id) =>
      db
        .selectDistinct({ id: lineage.source, steps: sessions.steps })
        .from(lineage)
        .leftJoin(sessions, eq(sessions.id, lineage.source))
        .where(inArray(lineage.sessionId, sessionsOf(id))),
    async historyBytes(id) {
      let total = 0;
      for (const [table, column] of largeColumns) {
        const [row] = await db
          .select({ bytes: sql`sum(octet_length(${column}))`.mapWith(Number) })
          .from(table)
          .where(eq(table.sessionId, id));
        total += row?.bytes ?? 0;
      }
      return total;
    },

    addAuditEntry: async (entry) => void (await db.insert(auditEntries).values(entry)),
    listAuditEntries: (limit, before) =>
      db
        .select()
        .from(auditEntries)
        .where(and(before === undefined ? undefined : lt(auditEntries.id, before)))
        .orderBy(desc(auditEntries.id))
        .limit(limit),
  };
}
