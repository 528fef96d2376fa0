import { Mutex } from 'async-mutex';
import { gt, lt, max, sql } from 'drizzle-orm';
import pg from 'pg';
import type { Announcement } from '../cluster';
import { announcements } from './cluster-schema';
import { clientOptions, type Pool } from './pool';

const CHANNEL = 'sidestep';

/** Carries announcements between servers. A table holds them, and NOTIFY says when to read it. */
export class Announcements {
  private lastRead = 0;
  private readonly reading = new Mutex();
  private listener?: pg.Client;

  constructor(
    private readonly url: string,
    private readonly pool: Pool,
    private readonly server: string,
    private readonly receive: (announcement: Announcement) => void,
  ) {}

  async skipEarlier(): Promise<void> {
    const [row] = await this.pool.db.select({ id: max(announcements.id) }).from(announcements);
    this.lastRead = row?.id ?? 0;
  }

  async send(body: Announcement): Promise<void> {
    // The lock makes them commit in the order of their ids, so that a reader skips none.
    await this.pool.db.execute(sql`
      insert into ${announcements} (server, body)
      select ${this.server}, ${JSON.stringify(body)}
      from pg_advisory_xact_lock(hashtext('sidestep announcements')), pg_notify(${CHANNEL}, '')`);
  }

  read(): Promise<void> {
    return this.reading.runExclusive(async () => {
      const rows = await this.pool.db
        .select()
        .from(announcements)
        .where(gt(announcements.id, this.lastRead))
        .orderBy(announcements.id);
      for (const { id, server, body } of rows) {
        this.lastRead = id;
        if (server !== this.server) this.receive(body);
      }
    });
  }

  /** Unless it listens already. A failure costs only time, since each beat reads the table too. */
  listen(): void {
    if (this.listener) return;
    const client = (this.listener = new pg.Client(clientOptions(this.url)));
    const stop = (): void => void (this.listener === client && this.stopListening());
    client.on('error', stop).on('end', stop);
    client.on('notification', () => void this.read().catch(() => {}));
    client
      .connect()
      .then(() => client.query(`listen ${CHANNEL}`))
      .catch(stop);
  }

  stopListening(): void {
    this.listener?.connection.stream.destroy();
    this.listener = undefined;
  }

  async deleteOld(): Promise<void> {
    await this.pool.db
      .delete(announcements)
      .where(lt(announcements.at, sql`now() - interval '1 day'`));
  }
}
