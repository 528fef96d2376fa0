import { setImmediate } from 'node:timers/promises';
import { and, eq, max, sql } from 'drizzle-orm';
import type { Database } from './connection';
import { recordings } from './schema';
import type { SessionStore } from './store';

/** Writing a large recording in one piece would hold up every other session. */
const PART_BYTES = 256 * 1024;

export function recordingRows(
  sessionId: string,
  id: string,
  whole: Buffer,
): (typeof recordings.$inferInsert)[] {
  return Array.from({ length: Math.ceil(whole.length / PART_BYTES) }, (_, part) => ({
    sessionId,
    id,
    part,
    content: whole.subarray(part * PART_BYTES, (part + 1) * PART_BYTES),
  }));
}

export function recordingStore(
  db: Database,
  sessionId: string,
): Pick<SessionStore, 'addRecording' | 'extendRecording' | 'readRecording'> {
  const ours = eq(recordings.sessionId, sessionId);
  const partsOf = (id: string) => and(ours, eq(recordings.id, id));
  return {
    // A crash halfway leaves parts that no event names. They make room like any old recording.
    async addRecording(id, content, keptBytes) {
      const older = await db
        .select({ id: recordings.id, bytes: sql<number>`sum(length(${recordings.content}))` })
        .from(recordings)
        .where(ours)
        .groupBy(recordings.id)
        .orderBy(sql`min(rowid) desc`);
      for (const row of recordingRows(sessionId, id, content)) {
        await db.insert(recordings).values(row);
        await setImmediate();
      }
      let total = content.length;
      for (const old of older)
        if ((total += old.bytes) > keptBytes) await db.delete(recordings).where(partsOf(old.id));
    },
    // In one row, so that a crash leaves all of it or none.
    async extendRecording(id, content) {
      const [found] = await db
        .select({ last: max(recordings.part) })
        .from(recordings)
        .where(partsOf(id));
      if (typeof found?.last === 'number')
        await db.insert(recordings).values({ sessionId, id, part: found.last + 1, content });
    },
    async readRecording(id) {
      const parts = await db.select().from(recordings).where(partsOf(id)).orderBy(recordings.part);
      return parts.length ? Buffer.concat(parts.map(({ content }) => content)) : undefined;
    },
  };
}
