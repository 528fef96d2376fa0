import { and, eq, inArray, max, ne, notExists, sql } from 'drizzle-orm';
import { pace } from '@/server/1-core/pace';
import type { SessionStore } from '../store';
import {
  firstOf,
  INSERTION_ORDER,
  placeholders,
  prepareBatch,
  type Connection,
  type Writer,
} from './connection';

/** Writing a large recording in one piece would hold up every other session. */
const PART_BYTES = 256 * 1024;

export interface Recordings extends Pick<
  SessionStore,
  'addRecording' | 'extendRecording' | 'readRecording' | 'recordingSizes'
> {
  /** Keeps these of another session's recordings too, as they are now. */
  share(from: string, ids: string[]): Promise<void>;
  /** Gives up all of them, or these, and deletes the parts that no other session keeps. */
  drop(ids?: string[]): Promise<void>;
}

export type RecordingsOf = (sessionId: string, writer: Writer) => Recordings;

export function recordingStores({ db, disk, tables }: Connection): RecordingsOf {
  const { keptParts, recordings } = tables;
  const given = placeholders('sessionId', 'id', 'part', 'writer');
  const isPart = and(
    eq(recordings.sessionId, given.writer),
    eq(recordings.id, given.id),
    eq(recordings.part, given.part),
  );
  const keepsPart = and(
    eq(keptParts.writer, given.writer),
    eq(keptParts.id, given.id),
    eq(keptParts.part, given.part),
  );
  const isKeptPart = and(
    eq(recordings.sessionId, keptParts.writer),
    eq(recordings.id, keptParts.id),
    eq(recordings.part, keptParts.part),
  );
  const insert = prepareBatch(
    db.insert(recordings).values(placeholders('sessionId', 'id', 'part', 'content')),
    db.insert(keptParts).values({ ...given, writer: given.sessionId }),
  );
  const othersKeepPart = and(keepsPart, ne(keptParts.sessionId, given.sessionId));
  const release = prepareBatch(
    db.delete(keptParts).where(and(keepsPart, eq(keptParts.sessionId, given.sessionId))),
    db
      .delete(recordings)
      .where(and(isPart, notExists(db.select().from(keptParts).where(othersKeepPart)))),
  );
  const readPart = firstOf(db.select().from(recordings).where(isPart));

  return (sessionId, { run, inPieces }) => {
    const ours = eq(keptParts.sessionId, sessionId);
    const { id, part, writer } = keptParts;
    const bytes = sql<number>`length(${recordings.content})`;
    /** Oldest first. */
    const list = (ids?: string[]) =>
      db
        .select({ id, part, writer, bytes })
        .from(keptParts)
        .innerJoin(recordings, isKeptPart)
        .where(and(ours, ids && inArray(id, ids)))
        .orderBy(sql`${keptParts}.${INSERTION_ORDER}`);

    const store: Recordings = {
      // A crash halfway leaves parts that no event names. They are dropped later, like any old recording.
      async addRecording(added, content, keptBytes) {
        const older = [...(await store.recordingSizes())].reverse();
        const rows = Array.from({ length: Math.ceil(content.length / PART_BYTES) }, (_, at) => ({
          sessionId,
          id: added,
          part: at,
          content: content.subarray(at * PART_BYTES, (at + 1) * PART_BYTES),
        }));
        disk.checkRoomFor(rows.map((row) => row.content.length));
        // A transaction for each part, so that typing in other sessions is not delayed.
        for (const row of rows) await inPieces(insert, [row], () => row.content.length);
        let total = content.length;
        const dropped = older.flatMap(([old, size]) => ((total += size) > keptBytes ? old : []));
        if (dropped.length) await store.drop(dropped);
      },
      // In one row, so that a crash leaves all of it or none.
      async extendRecording(extended, content) {
        const [found] = await db
          .select({ last: max(part) })
          .from(keptParts)
          .where(and(ours, eq(id, extended)));
        if (typeof found?.last === 'number')
          await run(insert, { sessionId, id: extended, part: found.last + 1, content });
      },
      async readRecording(wanted) {
        const contents = [];
        for (const each of await list([wanted])) {
          await pace();
          const row = await readPart(each);
          if (!row) return undefined;
          contents.push(row.content);
        }
        return contents.length ? Buffer.concat(contents) : undefined;
      },
      async recordingSizes() {
        const sizes = new Map<string, number>();
        for (const each of await list()) sizes.set(each.id, (sizes.get(each.id) ?? 0) + each.bytes);
        return sizes;
      },
      async share(from, ids) {
        await db.insert(keptParts).select(
          db
            .select({ sessionId: sql<string>`${sessionId}`.as('session_id'), id, part, writer })
            .from(keptParts)
            .where(and(eq(keptParts.sessionId, from), inArray(id, ids)))
            .orderBy(INSERTION_ORDER),
        );
      },
      async drop(ids) {
        const parts = (await list(ids)).map((row) => ({ sessionId, ...row }));
        await inPieces(release, parts, (row) => row.bytes);
      },
    };
    return store;
  };
}
