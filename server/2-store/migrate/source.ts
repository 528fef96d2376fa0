import { createHash } from 'node:crypto';
import { getTableColumns, sql } from 'drizzle-orm';
import type { Seal } from '@/server/1-core/seal';
import {
  documentsIn,
  hashOfDocument,
  MODELS_FILE,
  PUZZLES_FOLDER,
  sealDocument,
  TASKS_FOLDER,
} from '../documents';
import { entriesIn, readDocument } from '../folder-copy';
import { INSERTION_ORDER, type Connection, type Tables, type Values } from '../sql/connection';

/** A row can be a file of many megabytes. */
const ROWS_PER_PAGE = 50;

export interface SourceRow {
  values: Values;
  /** It differs after any change to the row. */
  hash: string;
}

export function hashOfRow(values: Values): string {
  const hash = createHash('sha256');
  for (const value of Object.values(values))
    hash.update(Buffer.isBuffer(value) ? value : JSON.stringify(value)).update('\n');
  return hash.digest('base64');
}

/** In pages, in the order in which they were added. */
export async function* rowsOf(
  { db }: Connection,
  table: Tables[keyof Tables],
): AsyncGenerator<SourceRow[]> {
  for (let after = 0; ;) {
    const page = await db
      .select({ position: sql<number>`${INSERTION_ORDER}`, values: getTableColumns(table) })
      .from(table)
      .where(sql`${INSERTION_ORDER} > ${after}`)
      .orderBy(INSERTION_ORDER)
      .limit(ROWS_PER_PAGE);
    if (!page.length) return;
    after = page.at(-1)?.position ?? 0;
    yield page.map(({ values }) => ({ values, hash: hashOfRow(values) }));
  }
}

/** A data folder's puzzles, benchmark tasks and model settings, as rows of the table of documents. */
export async function* documentsOf(dataDir: string, seal: Seal): AsyncGenerator<SourceRow[]> {
  for (const folder of [PUZZLES_FOLDER, TASKS_FOLDER])
    for await (const [path] of entriesIn(dataDir, folder)) {
      const { name, kind, content } = await readDocument(dataDir, path);
      const values = { name, kind, hash: hashOfDocument({ kind, content }), content };
      yield [{ values, hash: hashOfRow(values) }];
    }
  const plain = await documentsIn(dataDir).read(MODELS_FILE);
  if (!plain) return;
  const content = sealDocument(seal, MODELS_FILE, plain);
  const values = {
    name: MODELS_FILE,
    kind: 'file',
    hash: hashOfDocument({ kind: 'file', content }),
    content,
  };
  // Sealing gives other bytes each time.
  yield [{ values, hash: seal.sign(MODELS_FILE, plain) }];
}
