import { and, count, desc, eq, inArray, isNull, or } from 'drizzle-orm';
import type { SessionPage, SessionQuery } from '../store';
import type { Connection, Tables } from './connection';

export const summaryColumns = ({ sessions }: Tables) => ({
  id: sessions.id,
  title: sessions.title,
  updatedAt: sessions.updatedAt,
  steps: sessions.steps,
  solved: sessions.solved,
  status: sessions.status,
  parent: sessions.parent,
  forkedAt: sessions.forkedAt,
  forkedBy: sessions.forkedBy,
});

export async function listSessions(
  { db, tables, hasWord }: Connection,
  { owner = null, search = '', offset = 0, limit }: SessionQuery,
): Promise<SessionPage> {
  const { credentials, sessions } = tables;
  const joined = db
    .select({ id: credentials.sessionId })
    .from(credentials)
    .where(eq(credentials.accountId, owner ?? ''));
  const isWanted = and(
    isNull(sessions.studentId),
    owner ? or(eq(sessions.owner, owner), inArray(sessions.id, joined)) : isNull(sessions.owner),
    ...search.split(/\s+/).map((word) => hasWord(sessions.title, word)),
  );
  const [{ total = 0 } = {}] = await db.select({ total: count() }).from(sessions).where(isWanted);
  const rows = await db
    .select({ ...summaryColumns(tables), owner: sessions.owner })
    .from(sessions)
    .where(isWanted)
    .orderBy(desc(sessions.updatedAt))
    .limit(limit)
    .offset(offset);
  return { sessions: rows, total };
}
