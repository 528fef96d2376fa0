import { fillPlaceholders, sql } from 'drizzle-orm';
import pg from 'pg';
import { SessionMoved } from '@/server/1-core/errors';
import type { Cluster, Lease } from '../cluster';
import {
  inAnyCase,
  piecesOf,
  type Batch,
  type Connection,
  type Database,
  type Tables,
  type Values,
  type Writer,
} from '../sql/connection';
import { DatabaseAway, type Pool } from './pool';
import * as schema from './schema';

/** What the function `check_lease` raises. */
const LEASE_LOST = 'SS001';

export function connectionOn(pool: Pool, cluster: Cluster): Connection {
  const db = pool.db as unknown as Database;

  const writerFor = (lease?: Lease): Writer => {
    const check = lease
      ? {
          sql: 'select check_lease($1, $2, $3)',
          params: [lease.key, cluster.serverId, lease.epoch],
        }
      : { sql: 'select', params: [] };
    const fenced = async (write: () => Promise<unknown>): Promise<void> => {
      if (lease?.lost.aborted) throw new SessionMoved();
      await write().catch((error: unknown) => {
        if (!(error instanceof pg.DatabaseError && error.code === LEASE_LOST)) throw error;
        lease?.lose();
        throw new SessionMoved();
      });
    };
    // One statement is one round trip, and leaves no transaction open in a server that freezes.
    const runAll = (batch: Batch, rows: Values[]): Promise<void> => {
      const values: unknown[] = [...check.params];
      const writes = rows
        .flatMap((row) => batch.map((query) => ({ ...query, row })))
        .map(({ sql: text, params, row }, at) => {
          const before = values.length;
          values.push(...fillPlaceholders(params, row));
          return `w${at} as (${text.replace(/\$(\d+)/g, (_, n) => `$${before + Number(n)}`)})`;
        });
      return fenced(() => pool.query(`with ${writes.join(', ')} ${check.sql}`, values));
    };
    return {
      transaction: (statements) =>
        fenced(() =>
          pool.transaction(async ({ query }) => {
            const queries = statements.map((statement) => statement.toSQL());
            for (const each of lease ? [check, ...queries] : queries)
              await query(each.sql, each.params);
          }),
        ),
      run: (batch, values = {}) => runAll(batch, [values]),
      async inPieces(batch, rows, bytesOf) {
        for (const { piece } of piecesOf(rows, bytesOf)) await runAll(batch, piece);
      },
    };
  };

  return {
    ...writerFor(),
    db,
    tables: schema as unknown as Tables,
    writerFor,
    disk: {
      checkRoom() {
        if (pool.isAway) throw new DatabaseAway();
      },
      checkRoomFor: () => {},
      withReserve: (work) => work(),
    },
    listHas: (column, text) => sql`${column}::jsonb ? ${text}`,
    hasWord: (column, word) =>
      sql`${column} ~ ${inAnyCase(word, (each) => each.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'))}`,
    deleteRows: async (table, _largest, where) => void (await db.delete(table).where(where)),
    // Autovacuum makes the room of deleted rows free for new ones.
    shrink: async () => {},
    close: () => pool.close(),
  };
}
