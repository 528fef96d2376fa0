import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { inArray } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { Refusal } from '@/lib/refusal';
import { Seal } from '@/server/1-core/seal';
import { DATABASE_FILE } from '../data-folder';
import { documentsIn, MODELS_FILE } from '../documents';
import { migrateSchema } from '../postgres';
import { documents, leases } from '../postgres/cluster-schema';
import { causeOf, Pool } from '../postgres/pool';
import * as target from '../postgres/schema';
import type { Connection, Tables } from '../sql/connection';
import { connect } from '../sqlite/connection';
import { documentsOf, rowsOf } from './source';
import { TableCopy, WAY_OUT } from './table-copy';

const ID_FILE = 'folder-id';
const FOREIGN_KEY_VIOLATION = '23503';

/** Each comes after those that it refers to. */
export const OWNED_TABLES = [
  ...(['accounts', 'accountTokens', 'puzzleOwners', 'classes', 'classStaff', 'students'] as const),
  ...(['sessions', 'drafts', 'links', 'credentials', 'guestSpending'] as const),
];
/** Nothing is deleted from these: a fork in the database may share it, and a sweep takes the rest. */
export const HISTORY_TABLES = [
  ...(['histories', 'lineage', 'events', 'blobs', 'revisions', 'terminalOutput'] as const),
  ...(['recordings', 'keptParts', 'auditEntries'] as const),
];

/**
 * Copies a data folder into PostgreSQL, all of it or nothing. The caller holds the folder's lock.
 * Returns how many rows of each table it added, changed or deleted.
 */
export async function migrateFolder(
  dataDir: string,
  { url, hostKey }: { url: string; hostKey: string },
  progress: (message: string) => void,
): Promise<Map<string, number>> {
  await migrateSchema(url);
  const source = await connect(join(dataDir, DATABASE_FILE));
  const pool = new Pool(url, { max: 1, idle_in_transaction_session_timeout: undefined });
  try {
    const folder = await idOf(dataDir);
    return await pool.transaction(async ({ db }) => {
      const copies = await copyTables(source, db, folder, progress);
      progress('Copying puzzles and settings');
      const files = new TableCopy(db, documents, folder, {
        yields: ({ name }) => name === MODELS_FILE,
      });
      await files.copy(documentsOf(dataDir, new Seal(hostKey)));
      await files.deleteRemoved();
      return new Map(
        [...copies.set('documents', files)].map(([name, { touched }]) => [name, touched.length]),
      );
    });
  } catch (error) {
    if (error instanceof Refusal) throw error;
    // Drizzle's own message lists the values, which may be tokens.
    const cause: unknown = (error as Error).cause ?? error;
    throw new Refusal(
      Object(cause).code === FOREIGN_KEY_VIOLATION
        ? `The folder and the database have each been used, and one has deleted what the other went on with. ${WAY_OUT}`
        : `The migration broke off (${causeOf(Object(cause).cause ?? cause)}). Nothing was changed, and it can be run again.`,
    );
  } finally {
    await Promise.all([source.close(), pool.close()]);
  }
}

async function copyTables(
  source: Connection,
  db: NodePgDatabase,
  folder: string,
  progress: (message: string) => void,
): Promise<Map<string, TableCopy>> {
  const copies = new Map<string, TableCopy>();
  for (const name of [...OWNED_TABLES, ...HISTORY_TABLES] satisfies (keyof Tables)[]) {
    progress(`Copying ${name}`);
    // Opening a session adds a few control codes to its terminals.
    const rules = { renumbers: name === 'auditEntries', yields: () => name === 'terminalOutput' };
    const copy = new TableCopy(db, target[name], folder, rules);
    await copy.copy(rowsOf(source, source.tables[name]));
    copies.set(name, copy);
  }
  for (const name of OWNED_TABLES.toReversed()) await copies.get(name)?.deleteRemoved();
  // A server that has one of these in memory then reads it again.
  for (const key of copies.get('sessions')?.touched ?? [])
    await db.delete(leases).where(inArray(leases.key, key as string[]));
  return copies;
}

/** Kept in the folder, so that it is known again after it has been moved. */
async function idOf(dataDir: string): Promise<string> {
  const files = documentsIn(dataDir);
  const id = (await files.read(ID_FILE))?.toString() ?? randomUUID();
  await files.write(ID_FILE, Buffer.from(id));
  return id;
}
