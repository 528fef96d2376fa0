import { drizzle, type NodePgDatabase } from 'drizzle-orm/node-postgres';
import pg from 'pg';
import { messageOf } from '@/lib/refusal';
import { Unavailable } from '@/server/1-core/errors';

const CONNECT_MS = 5000;
/** A server that froze in a transaction must not keep the others waiting. */
const IDLE_IN_TRANSACTION_MS = 5000;
/** A longer statement writes many rows and is seldom run twice, so it is not kept prepared. */
const MAX_PREPARED_CHARS = 1000;
const MAX_PREPARED_STATEMENTS = 200;
/** The classes of SQLSTATE for a lost connection, a shutdown, too many clients and a read-only standby. */
const OUTAGE_CODES = /^(08|28|57|533|25006|25P03|3D000)/;

export class DatabaseAway extends Unavailable {
  constructor(cause?: unknown) {
    super(
      'database_unavailable',
      'Sidestep cannot reach its database. All that was stored is safe, and it recovers by itself: try again in a moment.',
      cause,
    );
  }
}

export interface Client {
  db: NodePgDatabase;
  query(text: string, values?: unknown[]): Promise<pg.QueryResult>;
}

/** Connections to PostgreSQL. Whatever means that it is out of reach is thrown as `DatabaseAway`. */
export class Pool implements Client {
  readonly db: NodePgDatabase;
  readonly query: Client['query'];
  /** While set, queries fail at once. */
  isAway = false;
  private readonly pool: pg.Pool;
  private readonly clients = new Set<pg.Client>();
  private readonly names = new Map<string, string>();

  constructor(url: string, options: pg.PoolConfig) {
    this.pool = new pg.Pool({
      ...clientOptions(url),
      idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
      idleTimeoutMillis: 60_000,
      ...options,
    });
    // A broken connection fails its query, if it has one, and leaves the pool.
    this.pool.on('error', () => {});
    this.pool.on('connect', (client) => this.clients.add(client.on('error', () => {})));
    this.pool.on('remove', (client) => this.clients.delete(client));
    ({ db: this.db, query: this.query } = this.clientOn(this.pool));
  }

  async transaction<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const connection = await this.guard(() => this.pool.connect());
    const client = this.clientOn(connection);
    try {
      await client.query('begin');
      const result = await work(client);
      await client.query('commit');
      connection.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, and cannot hang.
      connection.release(true);
      throw error;
    }
  }

  /** Fails the queries that wait on a network which has gone silent. */
  dropConnections(): void {
    for (const client of this.clients) client.connection.stream.destroy();
  }

  close(): Promise<void> {
    this.isAway = true;
    return this.pool.end();
  }

  private clientOn(target: pg.Pool | pg.PoolClient): Client {
    const run = (config: pg.QueryConfig, values: unknown[] = []): Promise<pg.QueryResult> =>
      this.guard(() =>
        target.query({ ...config, name: this.nameOf(config.text), values: values.map(withoutNul) }),
      );
    return {
      db: drizzle({ client: { query: run } as pg.Pool }),
      query: (text, values) => run({ text }, values),
    };
  }

  private async guard<T>(work: () => Promise<T>): Promise<T> {
    if (this.isAway) throw new DatabaseAway();
    try {
      return await work();
    } catch (error) {
      const isAnswer = error instanceof pg.DatabaseError && !OUTAGE_CODES.test(error.code ?? '');
      throw isAnswer ? error : new DatabaseAway(error);
    }
  }

  private nameOf(text: string): string | undefined {
    const hasRoom = text.length <= MAX_PREPARED_CHARS && this.names.size < MAX_PREPARED_STATEMENTS;
    if (hasRoom && !this.names.has(text)) this.names.set(text, `s${this.names.size}`);
    return this.names.get(text);
  }
}

export function clientOptions(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    application_name: 'sidestep',
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/** A name with several addresses fails with an error for each, and no message of its own. */
export function causeOf(error: unknown): string {
  return error instanceof AggregateError ? causeOf(error.errors[0]) : messageOf(error);
}

/** PostgreSQL's text cannot hold a NUL. In JSON it is escaped, so only titles and names can have one. */
function withoutNul(value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;
}
