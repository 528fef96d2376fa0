import { and, eq, getTableColumns, getTableName, type SQL } from 'drizzle-orm';
import type { NodePgDatabase } from 'drizzle-orm/node-postgres';
import { getTableConfig, type PgColumn, type PgTable } from 'drizzle-orm/pg-core';
import { Refusal } from '@/lib/refusal';
import { migratedRows } from '../postgres/cluster-schema';
import type { Values } from '../sql/connection';
import { hashOfRow, type SourceRow } from './source';

export const WAY_OUT =
  'Nothing was changed. Migrate to an empty database, or bring single sessions over with "sidestep export" and "sidestep import".';

interface Rules {
  /** Where both have a row and they differ, the database's stays. */
  yields?(values: Values): boolean;
  /** The database numbers its rows itself. */
  renumbers?: boolean;
}

/**
 * Copies one table of a data folder. It remembers what it has copied, so a later run carries over
 * only what has changed in the folder, and undoes nothing that was done in the database.
 */
export class TableCopy {
  /** The keys of the rows that it has added, changed or deleted. */
  readonly touched: unknown[][] = [];
  private readonly keyColumns: [field: string, PgColumn][];
  private readonly place: { folder: string; table: string };
  /** By key, the hashes from the last run. A row leaves it when it is met again. */
  private unseen = new Map<string, string>();

  constructor(
    private readonly db: NodePgDatabase,
    private readonly table: PgTable,
    folder: string,
    private readonly rules: Rules = {},
  ) {
    const names = getTableConfig(table).primaryKeys[0]?.columns.map(({ name }) => name) ?? [];
    this.keyColumns = Object.entries(getTableColumns(table)).filter(
      ([, { primary, name }]) => primary || names.includes(name),
    );
    this.place = { folder, table: getTableName(table) };
  }

  async copy(pages: AsyncIterable<SourceRow[]>): Promise<void> {
    const { db, table, place } = this;
    const earlier = await db.select().from(migratedRows).where(this.isNoted());
    this.unseen = new Map(earlier.map(({ key, hash }) => [key, hash]));
    for await (const page of pages) {
      const added = [];
      for (const { values, hash } of page) {
        const key = this.keyOf(values);
        const before = this.unseen.get(key);
        this.unseen.delete(key);
        if (before === hash) continue;
        this.touched.push(JSON.parse(key) as unknown[]);
        if (before === undefined) added.push({ values, hash, key });
        else {
          await db.update(table).set(values).where(this.isRow(key));
          await db.update(migratedRows).set({ hash }).where(this.isNoted(key));
        }
      }
      if (!added.length) continue;
      await this.insert(added);
      await db.insert(migratedRows).values(added.map(({ key, hash }) => ({ ...place, key, hash })));
    }
  }

  /** Those that an earlier run copied, and the folder no longer has. */
  async deleteRemoved(): Promise<void> {
    for (const key of this.unseen.keys()) {
      await this.db.delete(this.table).where(this.isRow(key));
      await this.db.delete(migratedRows).where(this.isNoted(key));
      this.touched.push(JSON.parse(key) as unknown[]);
    }
  }

  private async insert(rows: (SourceRow & { key: string })[]): Promise<void> {
    const { db, table, rules } = this;
    const all = rows.map(({ values }) => (rules.renumbers ? { ...values, id: undefined } : values));
    const { rowCount } = await db.insert(table).values(all).onConflictDoNothing();
    for (const { values, hash, key } of rowCount === rows.length ? [] : rows) {
      const [theirs] = await db.select().from(table).where(this.isRow(key));
      if (rules.yields?.(values) || (theirs && hashOfRow(theirs) === hash)) continue;
      const isSecret = this.keyColumns.some(([field]) => ['token', 'hash'].includes(field));
      throw new Refusal(
        `The folder and the database have each been used, and now disagree on ${this.place.table}${isSecret ? '' : ` ${key}`}. ${WAY_OUT}`,
      );
    }
  }

  private keyOf(values: Values): string {
    return JSON.stringify(this.keyColumns.map(([field]) => values[field]));
  }

  private isRow(key: string): SQL | undefined {
    const parts = JSON.parse(key) as unknown[];
    return and(...this.keyColumns.map(([, column], at) => eq(column, parts[at])));
  }

  private isNoted(key?: string): SQL | undefined {
    const { folder, table } = this.place;
    const isKey = key === undefined ? undefined : eq(migratedRows.key, key);
    return and(eq(migratedRows.folder, folder), eq(migratedRows.table, table), isKey);
  }
}
