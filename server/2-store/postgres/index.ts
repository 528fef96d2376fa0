import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import pg from 'pg';
import { Refusal } from '@/lib/refusal';
import { packagePath } from '@/server/1-core/package';
import { Seal } from '@/server/1-core/seal';
import { describeDatabase } from '../database-url';
import type { SharedDocuments } from '../documents';
import { storeOn } from '../sql/store';
import type { Store } from '../store';
import { PostgresCluster } from './cluster';
import { connectionOn } from './connection';
import { documentsOn } from './documents';
import { causeOf, clientOptions, Pool } from './pool';

const CONNECTIONS = 10;
/** Only a connection that has gone silent takes this long. */
const QUERY_MS = 120_000;

export async function openPostgresStore(
  url: string,
  hostKey: string,
): Promise<Store & { documents: SharedDocuments }> {
  await migrateSchema(url);
  const pool = new Pool(url, {
    max: CONNECTIONS,
    query_timeout: QUERY_MS,
    // It also covers the wait for a free connection, which is no outage. A beat finds those.
    connectionTimeoutMillis: 30_000,
  });
  const seal = new Seal(hostKey);
  const cluster = new PostgresCluster(url, pool, seal);
  try {
    await cluster.join();
    const store = await storeOn(connectionOn(pool, cluster), cluster);
    return { ...store, documents: documentsOn(pool) };
  } catch (error) {
    await Promise.all([cluster.close(), pool.close()]);
    throw error;
  }
}

/** Servers that start together take turns, and the later ones find nothing left to do. */
export async function migrateSchema(url: string): Promise<void> {
  const client = new pg.Client(clientOptions(url)).on('error', () => {});
  try {
    await client.connect();
    const { rows } = await client.query('show server_encoding');
    if (rows[0].server_encoding !== 'UTF8')
      throw new Error(`its encoding is ${rows[0].server_encoding}, and must be UTF8`);
    await client.query("select pg_advisory_lock(hashtext('sidestep schema'))");
    await migrate(drizzle({ client }), { migrationsFolder: packagePath('drizzle', 'postgres') });
  } catch (error) {
    const cause = causeOf((error as Error).cause ?? error);
    throw new Refusal(`${describeDatabase(url)} cannot be used: ${cause}.`);
  } finally {
    await client.end();
  }
}
