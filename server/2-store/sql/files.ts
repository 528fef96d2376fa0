import { and, eq, inArray, lte } from 'drizzle-orm';
import { changeBetween, withChanges, type ManifestChange } from '@/lib/files/manifest';
import { spliceBetween } from '@/lib/files/splice';
import { pace } from '@/server/1-core/pace';
import type { FileReader, SessionWriter } from '../contents';
import { firstOf, placeholders, prepareBatch, type Connection, type Writer } from './connection';

// A longer chain of changes would be slow to read, so at these depths a new chain starts.
const MAX_BLOB_DEPTH = 64;
const MAX_REVISION_DEPTH = 256;
const HASHES_PER_QUERY = 500;

type Files = FileReader & Pick<SessionWriter, 'addRevision' | 'addBlobs'>;

/** Revisions and blobs, each stored as a change to an earlier one where that is smaller. */
export function fileStores(connection: Connection): (sessionId: string, writer: Writer) => Files {
  const { db, disk } = connection;
  const { blobs, lineage, revisions } = connection.tables;
  const given = placeholders('sessionId', 'key');
  const reaches = (table: typeof blobs | typeof revisions) =>
    and(
      eq(lineage.sessionId, given.sessionId),
      eq(table.sessionId, lineage.source),
      lte(table.step, lineage.lastStep),
    );
  const isBlob = and(reaches(blobs), eq(blobs.hash, given.key));
  const isRevision = and(reaches(revisions), eq(revisions.id, given.key));
  // A cross join makes SQLite start from the session's few sources.
  const findBlob = firstOf(
    db
      .select({ step: blobs.step, depth: blobs.depth })
      .from(lineage)
      .crossJoin(blobs)
      .where(isBlob),
  );
  const wholeBlob = firstOf(
    db
      .select({ base: blobs.base, head: blobs.head, tail: blobs.tail, content: blobs.content })
      .from(lineage)
      .crossJoin(blobs)
      .where(isBlob),
  );
  const findRevision = firstOf(
    db
      .select({ base: revisions.base, depth: revisions.depth })
      .from(lineage)
      .crossJoin(revisions)
      .where(isRevision),
  );
  const wholeRevision = firstOf(
    db
      .select({ base: revisions.base, changed: revisions.changed, removed: revisions.removed })
      .from(lineage)
      .crossJoin(revisions)
      .where(isRevision),
  );
  const insertRevision = prepareBatch(
    db
      .insert(revisions)
      .values(placeholders('sessionId', 'id', 'step', 'base', 'depth', 'changed', 'removed'))
      .onConflictDoNothing(),
  );
  const insertBlob = prepareBatch(
    db
      .insert(blobs)
      .values(placeholders('sessionId', 'hash', 'step', 'base', 'depth', 'head', 'tail', 'content'))
      .onConflictDoNothing(),
  );

  return (sessionId, writer) => {
    const storedAmong = async (hashes: string[]): Promise<Set<string>> => {
      const stored = new Set<string>();
      for (let at = 0; at < hashes.length; at += HASHES_PER_QUERY) {
        await pace();
        const isAmong = inArray(blobs.hash, hashes.slice(at, at + HASHES_PER_QUERY));
        const rows = await db
          .select({ hash: blobs.hash })
          .from(lineage)
          .crossJoin(blobs)
          .where(and(reaches(blobs), isAmong))
          .prepare()
          .execute({ sessionId });
        for (const { hash } of rows) stored.add(hash);
      }
      return stored;
    };
    const readBlob = async (key: string): Promise<Buffer | undefined> => {
      await pace();
      const row = await wholeBlob({ sessionId, key });
      if (!row?.base) return row?.content;
      const old = await readBlob(row.base);
      if (!old) return undefined;
      const [head, tail] = [old.subarray(0, row.head), old.subarray(old.length - row.tail)];
      return Buffer.concat([head, row.content, tail]);
    };
    const readManifest: Files['readManifest'] = async (id) => {
      const changes: ManifestChange[] = [];
      for (let key: string | null = id; key !== null;) {
        const row = await files.readChange(key);
        if (!row) return undefined;
        changes.unshift(row);
        key = row.base;
      }
      return withChanges([], changes);
    };
    const rootOf = async (key: string): Promise<string> => {
      const earlier = (await findRevision({ sessionId, key }))?.base;
      return earlier ? rootOf(earlier) : key;
    };

    const files: Files = {
      readBlob,
      readManifest,
      readChange: (key) => wholeRevision({ sessionId, key }),

      async addRevision({ id, manifest }, step, parent) {
        if (await findRevision({ sessionId, key: id })) return;
        const found = parent && (await findRevision({ sessionId, key: parent.id }));
        let [from, depth] = found ? [parent, found.depth + 1] : [undefined, 0];
        if (from && depth > MAX_REVISION_DEPTH) {
          const root = await rootOf(from.id);
          [from, depth] = [{ id: root, manifest: (await readManifest(root)) ?? [] }, 1];
        }
        const change = changeBetween(from?.manifest ?? [], manifest);
        await writer.run(insertRevision, {
          sessionId,
          id,
          step,
          base: from?.id ?? null,
          depth,
          ...change,
        });
      },

      async addBlobs(added) {
        const rows = [];
        const stored = await storedAmong(added.map(({ hash }) => hash));
        for (const { hash, content, like, step } of added) {
          await pace();
          if (stored.has(hash)) continue;
          const whole = { sessionId, hash, step, base: null, depth: 0, head: 0, tail: 0, content };
          const found = like && (await findBlob({ sessionId, key: like }));
          // A fork that has this blob must have its base too, so the base cannot be from a later step.
          const old =
            found && found.step <= step && found.depth < MAX_BLOB_DEPTH && (await readBlob(like));
          const splice = old && spliceBetween(old, content);
          if (splice) {
            const middle = content.subarray(splice.head, content.length - splice.tail);
            rows.push({ ...whole, ...splice, base: like, depth: found.depth + 1, content: middle });
          } else rows.push(whole);
        }
        disk.checkRoomFor(rows.map((row) => row.content.length));
        await writer.inPieces(insertBlob, rows, (row) => row.content.length);
      },
    };
    return files;
  };
}
