import { sql, type Column, type Query, type SQL } from 'drizzle-orm';
import type { SQLiteTable } from 'drizzle-orm/sqlite-core';
import type { SqliteRemoteDatabase } from 'drizzle-orm/sqlite-proxy';
import { MB } from '@/server/1-core/limits';
import type { Lease } from '../cluster';
import type * as schema from '../sqlite/schema';

// The queries in this folder are written once, in what drizzle's two dialects have in common, and
// are typed as SQLite's. So they call `execute`, never `get` or `all`.

export type Database = Pick<
  SqliteRemoteDatabase,
  'select' | 'selectDistinct' | 'insert' | 'update' | 'delete' | '$count'
>;
export type Tables = typeof schema;
export type Values = Record<string, unknown>;

interface Statement {
  toSQL(): Query;
}

/** Writes that succeed or fail together. None may depend on what another of them does. */
export type Batch = Query[];

/** A long write is split into transactions of this size, so that other work can run between them. */
export const PIECE_BYTES = MB;
export const PAGE_BYTES = 4096;

/** SQLite's own column. On PostgreSQL, a migration adds it to the tables that are read in this order. */
export const INSERTION_ORDER = sql`rowid`;

export interface Writer {
  /** Each statement sees what those before it did. */
  transaction(statements: Statement[]): Promise<void>;
  run(batch: Batch, values?: Values): Promise<void>;
  /** Runs the batch for each row, in transactions that are short enough to hold nobody up. */
  inPieces<Row extends Values>(
    batch: Batch,
    rows: Row[],
    bytesOf: (row: Row) => number,
  ): Promise<void>;
}

/** Whether the database can take a write. */
export interface Room {
  /** Throws as a write would. */
  checkRoom(): void;
  /** Call it before writing rows that may be large. */
  checkRoomFor(sizes: number[]): void;
  /** For work that must succeed on a full disk. */
  withReserve<T>(work: () => Promise<T>): Promise<T>;
}

/** All that differs between the databases. */
export interface Connection extends Writer {
  db: Database;
  tables: Tables;
  disk: Room;
  /** Its writes are refused once another server has the lease. */
  writerFor(lease?: Lease): Writer;
  /** For a column that holds a JSON list of texts. */
  listHas(column: Column, text: string): SQL;
  /** In any case. */
  hasWord(column: Column, word: string): SQL;
  /** For many rows, or large ones. */
  deleteRows(table: SQLiteTable, largest: Column, where?: SQL): Promise<void>;
  /** Gives the room that deleted rows had back to the disk. */
  shrink(): Promise<void>;
  close(): Promise<void>;
}

// Typed as `never`, because drizzle accepts a placeholder in an update but its types do not.
export function placeholders<Name extends string>(...names: Name[]): Record<Name, never> {
  const entries = names.map((name) => [name, sql.placeholder(name)]);
  return Object.fromEntries(entries) as Record<Name, never>;
}

export function prepareBatch(...statements: Statement[]): Batch {
  return statements.map((statement) => statement.toSQL());
}

export async function first<Row>(query: PromiseLike<Row[]>): Promise<Row | undefined> {
  return (await query)[0];
}

/** Builds the query once, which costs more than running it. */
export function firstOf<Row>(query: {
  prepare(): { execute(values?: Values): Promise<Row[]> };
}): (values: Values) => Promise<Row | undefined> {
  const prepared = query.prepare();
  return (values) => first(prepared.execute(values));
}

export function lesser(column: Column, value: number): SQL<number> {
  return sql`case when ${column} < ${value} then ${column} else ${value} end`;
}

export function* piecesOf<Row>(
  rows: Row[],
  bytesOf: (row: Row) => number,
): Generator<{ piece: Row[]; bytes: number }> {
  let [piece, bytes] = [[] as Row[], 0];
  for (const [at, row] of rows.entries()) {
    piece.push(row);
    // Each row also changes a page of an index.
    bytes += bytesOf(row) + PAGE_BYTES;
    if (bytes < PIECE_BYTES && at < rows.length - 1) continue;
    yield { piece, bytes };
    [piece, bytes] = [[], 0];
  }
}

/** Each letter as a set of its cases, since a database may know the cases of ASCII alone. */
export function inAnyCase(word: string, escape: (character: string) => string): string {
  const casesOf = (letter: string): string[] =>
    [letter, letter.toLowerCase(), letter.toUpperCase()].filter((one) => [...one].length === 1);
  return [...word]
    .map((each) => (/\p{L}/u.test(each) ? `[${casesOf(each).join('')}]` : escape(each)))
    .join('');
}
