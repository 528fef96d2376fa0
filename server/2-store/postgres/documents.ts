import { eq, sql } from 'drizzle-orm';
import { hashOfDocument, type SharedDocuments, type StoredDocument } from '../documents';
import { documents } from './cluster-schema';
import type { Client, Pool } from './pool';

export function documentsOn(pool: Pool): SharedDocuments {
  const { name, kind, hash, content } = documents;
  const isIn = (folder: string) => sql`starts_with(${name}, ${`${folder}/`})`;
  const put = async ({ db }: Client, document: StoredDocument): Promise<void> => {
    const row = { ...document, hash: hashOfDocument(document) };
    await db.insert(documents).values(row).onConflictDoUpdate({ target: name, set: row });
  };
  return {
    placeOf: (wanted) => `The row ${wanted} of the table "documents"`,
    async read(wanted) {
      const [row] = await pool.db.select({ content }).from(documents).where(eq(name, wanted));
      return row?.content;
    },
    write: (written, bytes) => put(pool, { name: written, kind: 'file', content: bytes }),
    list: (folder) => pool.db.select({ name, kind, hash }).from(documents).where(isIn(folder)),
    async versionOf(folder) {
      const version = sql<string>`md5(string_agg(${name} || ${hash}, '/' order by ${name}))`;
      const [row] = await pool.db.select({ version }).from(documents).where(isIn(folder));
      return row?.version ?? '';
    },
    change: (changed, removed) =>
      pool.transaction(async (client) => {
        for (const each of removed) await client.db.delete(documents).where(eq(name, each));
        for await (const document of changed) await put(client, document);
      }),
  };
}
