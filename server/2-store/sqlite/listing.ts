import { and, count, desc, eq, inArray, isNull, or, sql } from 'drizzle-orm';
import type { SessionPage, SessionQuery } from '../store';
import type { Database } from './connection';
import { credentials, sessions } from './schema';

export const SUMMARY = {
  id: sessions.id,
  title: sessions.title,
  updatedAt: sessions.updatedAt,
  steps: sessions.steps,
  solved: sessions.solved,
  status: sessions.status,
  parent: sessions.parent,
  forkedAt: sessions.forkedAt,
  forkedBy: sessions.forkedBy,
};

export async function listSessions(
  db: Database,
  { owner = null, search = '', offset = 0, limit }: SessionQuery,
): Promise<SessionPage> {
  const joined = db
    .select({ id: credentials.sessionId })
    .from(credentials)
    .where(eq(credentials.accountId, owner ?? ''));
  const isWanted = and(
    isNull(sessions.studentId),
    owner ? or(eq(sessions.owner, owner), inArray(sessions.id, joined)) : isNull(sessions.owner),
    ...search.split(/\s+/).map((word) => sql`${sessions.title} glob ${anyCase(word)}`),
  );
  const [{ total = 0 } = {}] = await db.select({ total: count() }).from(sessions).where(isWanted);
  const rows = await db
    .select({ ...SUMMARY, owner: sessions.owner })
    .from(sessions)
    .where(isWanted)
    .orderBy(desc(sessions.updatedAt))
    .limit(limit)
    .offset(offset);
  return { sessions: rows, total };
}

/** A pattern for a text that has the word. SQLite's `like` knows the cases of ASCII alone. */
function anyCase(word: string): string {
  const letters = [...word].map((each) => {
    const cases = [each.toLowerCase(), each.toUpperCase()].filter((one) => [...one].length === 1);
    return /[\p{L}*?[]/u.test(each) ? `[${each}${cases.join('')}]` : each;
  });
  return `*${letters.join('')}*`;
}
