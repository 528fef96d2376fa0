// What only PostgreSQL holds: the servers, and the files that a single server keeps in its data folder.
import { bigserial, index, pgTable, primaryKey, text, timestamp } from 'drizzle-orm/pg-core';
import type { Announcement, Report } from '../cluster';
import type { StoredDocument } from '../documents';
import { bytes, json } from './columns';

export const servers = pgTable('servers', {
  id: text('id').primaryKey(),
  /** By the database's clock, so that the servers' own clocks need not agree. */
  expiresAt: timestamp('expires_at', { withTimezone: true }).notNull(),
  report: json<Report>('report').notNull(),
  /** Something sealed, by which a newcomer finds out whether it has the same host key. */
  keyCheck: text('key_check').notNull(),
});

/** A lease lasts as long as its server, so one write renews all of that server's. */
export const leases = pgTable(
  'leases',
  {
    key: text('key').primaryKey(),
    server: text('server')
      .notNull()
      .references(() => servers.id, { onDelete: 'cascade' }),
    epoch: bigserial('epoch', { mode: 'number' }),
  },
  (table) => [index('leases_server').on(table.server)],
);

/** Kept for a day, since a server that was cut off has missed the notifications. */
export const announcements = pgTable('announcements', {
  id: bigserial('id', { mode: 'number' }).primaryKey(),
  at: timestamp('at', { withTimezone: true }).notNull().defaultNow(),
  server: text('server').notNull(),
  body: json<Announcement>('body').notNull(),
});

export const documents = pgTable('documents', {
  name: text('name').primaryKey(),
  kind: text('kind').$type<StoredDocument['kind']>().notNull(),
  hash: text('hash').notNull(),
  content: bytes('content'),
});

/** What `sidestep migrate` has copied from each data folder, so that it can copy only what has changed. */
export const migratedRows = pgTable(
  'migrated_rows',
  {
    folder: text('folder').notNull(),
    table: text('table').notNull(),
    key: text('key').notNull(),
    hash: text('hash').notNull(),
  },
  (table) => [primaryKey({ columns: [table.folder, table.table, table.key] })],
);
