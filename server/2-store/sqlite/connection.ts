import { and, fillPlaceholders, sql as sqlText } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/sqlite-proxy';
import type Sqlite from 'libsql';
import { MB } from '@/server/1-core/limits';
import { pace } from '@/server/1-core/pace';
import { storageFault } from '../faults';
import {
  inAnyCase,
  PAGE_BYTES,
  PIECE_BYTES,
  piecesOf,
  placeholders,
  prepareBatch,
  type Batch,
  type Connection,
  type Values,
  type Writer,
} from '../sql/connection';
import { Checkpointer } from './checkpointer';
import { Disk } from './disk';
import { openDatabase } from './open';
import * as tables from './schema';

/** A longer statement inserts many rows and is seldom run twice, so it is not cached. */
const MAX_CACHED_SQL_CHARS = 1000;
const MAX_CACHED_STATEMENTS = 200;
/** A long write waits for a checkpoint this often, which keeps the log short. */
const CHECKPOINT_BYTES = 3 * MB;

const ROWS_PER_READ = 250;

/** Drizzle on `libsql`, with compiled statements cached: compiling costs more than storing a step. */
export async function connect(file: string): Promise<Connection> {
  const disk = new Disk(`${file}-reserve`);
  const sqlite = await disk.withReserve(() => openDatabase(file));
  const checkpointer = new Checkpointer(file);
  let isClosed = false;
  let loggedBytes = 0;
  const statements = new Map<string, Sqlite.Statement>();

  const execute = (sql: string, params: unknown[] = [], method = 'run'): { rows: unknown[] } => {
    if (isClosed) throw new Error('The database has been closed.');
    const statement =
      statements.get(sql) ??
      (method === 'run' ? sqlite.prepare(sql) : sqlite.prepare(sql).raw(true));
    if (method === 'run') checkpointer.written();
    // A statement that throws stays out of the cache.
    statements.delete(sql);
    const rows = method === 'run' ? [statement.run(params)] : statement.all(params);
    if (sql.length <= MAX_CACHED_SQL_CHARS && statements.size < MAX_CACHED_STATEMENTS)
      statements.set(sql, statement);
    return { rows: method === 'get' ? (rows[0] as unknown[]) : rows };
  };
  const withSpare = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      if (storageFault(error) && disk.releaseSpare()) return work();
      throw error;
    }
  };
  const inTransaction = <T>(work: () => T): T => {
    return withSpare(() => {
      execute('BEGIN IMMEDIATE');
      try {
        const result = work();
        execute('COMMIT');
        return result;
      } catch (error) {
        // After a full disk, SQLite may have rolled back by itself.
        if (sqlite.inTransaction) sqlite.exec('ROLLBACK');
        throw error;
      }
    });
  };
  const afterWriting = async (bytes: number): Promise<void> => {
    if ((loggedBytes += bytes) < CHECKPOINT_BYTES) return pace();
    loggedBytes = 0;
    await checkpointer.run();
  };
  const freePages = (): number => (execute('PRAGMA freelist_count', [], 'get').rows as [number])[0];

  const db = drizzle(async (sql, params, method) => withSpare(() => execute(sql, params, method)));
  const runAll = (batch: Batch, rows: Values[]): void =>
    inTransaction(() => {
      for (const row of rows)
        for (const { sql, params } of batch) execute(sql, fillPlaceholders(params, row));
    });
  const writer: Writer = {
    transaction: async (statements) => runAll(prepareBatch(...statements), [{}]),
    run: async (batch, values = {}) => runAll(batch, [values]),
    async inPieces(batch, rows, bytesOf) {
      for (const { piece, bytes } of piecesOf(rows, bytesOf)) {
        runAll(batch, piece);
        await afterWriting(bytes);
      }
    },
  };

  return {
    ...writer,
    db,
    tables,
    disk,
    writerFor: () => writer,
    listHas: (column, text) => sqlText`${text} in (select value from json_each(${column}))`,
    hasWord: (column, word) =>
      sqlText`${column} glob ${`*${inAnyCase(word, (each) => each.replace(/[*?[]/, '[$&]'))}*`}`,
    async deleteRows(table, largest, where) {
      // `where` is checked again, because SQLite may have reused a rowid since it was read.
      const isRow = and(sqlText`rowid = ${placeholders('row').row}`, where);
      const remove = prepareBatch(db.delete(table).where(isRow));
      const some = db
        .select({ row: sqlText<number>`rowid`, bytes: sqlText<number>`octet_length(${largest})` })
        .from(table)
        .where(where)
        .limit(ROWS_PER_READ)
        .prepare();
      for (let rows; (rows = await some.all()).length;)
        await writer.inPieces(remove, rows, ({ bytes }) => bytes);
    },
    async shrink() {
      const pages = PIECE_BYTES / PAGE_BYTES;
      const isLarge = freePages() >= pages;
      // Counted down, not read again: a database without incremental vacuum never frees any.
      for (let left = freePages(); left > 0; left -= pages) {
        inTransaction(() => sqlite.exec(`PRAGMA incremental_vacuum(${pages})`));
        await afterWriting(Math.min(left, pages) * PAGE_BYTES);
      }
      // Only a checkpoint shortens the file. The other thread does the long part of it.
      if (isLarge || disk.isLow)
        await checkpointer.run(() => execute('PRAGMA wal_checkpoint(TRUNCATE)', [], 'all'));
    },
    async close() {
      isClosed = true;
      await checkpointer.close();
      statements.clear();
      sqlite.close();
    },
  };
}
