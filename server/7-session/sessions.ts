import type { Actor } from '@/lib/contract/actor';
import type { Setup } from '@/lib/contract/setup';
import type { Environment } from '@/server/1-core/environment';
import { NotFound, SessionMoved, Stopping } from '@/server/1-core/errors';
import { inBackground, logger } from '@/server/1-core/log';
import type { Grant } from '@/server/1-core/principal';
import type { Lease } from '@/server/2-store/cluster';
import type { ForkPoint } from '@/server/2-store/contents';
import type { Origin, Store } from '@/server/2-store/store';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import { splitGitHistory } from '@/server/4-workbench/files/git-history';
import { recordingsIn, type Archive } from './archive';
import { newLinks } from './links';
import {
  asFork,
  digestOf,
  fromFiles,
  newSessionId,
  type HistoryWriter,
  type InitialFiles,
} from './new-history';
import { Session } from './session';

export interface NewSession extends InitialFiles {
  setup: Setup;
  environment?: Environment;
  /** The files of `.git`, for the shell. */
  history?: ReadonlyMap<string, Buffer>;
  studentId?: string;
  owner?: Origin['owner'];
}

export interface ForkCreator {
  actor: Actor;
  /** Whose quota the fork counts against. */
  guest?: string;
  /** Revoking any of these grants also revokes the fork's links. */
  through?: Grant[];
}

/** The sessions in memory. A stored one is loaded when it is first asked for, unless another server has it. */
export class Sessions {
  private readonly loaded = new Map<string, Promise<Session>>();
  private readonly open = new Map<Session, Lease>();
  private readonly unloading = new Map<string, Promise<void>>();
  private readonly deleting = new Set<string>();
  private closed = false;

  constructor(
    private readonly store: Store,
    private readonly sandboxes: SandboxPool,
    private readonly onLoad: (session: Session) => void = () => {},
  ) {
    store.cluster.on('session-deleted', async ({ sessionId }) => {
      const session = this.inMemory.find(({ id }) => id === sessionId);
      session?.emit('deleted');
      if (session) await this.unload(session);
    });
    store.cluster.report(() => ({ waiting: this.waiting }));
  }

  /** The ids of those that are queued for a sandbox. */
  get waiting(): string[] {
    return this.inMemory.flatMap(({ id, live }) => (live.current.line ? id : []));
  }

  get inMemory(): Session[] {
    return [...this.open.keys()];
  }

  async create(actor: Actor, wanted: NewSession): Promise<Session> {
    const { setup, files, executable, history: gitFiles, ...origin } = wanted;
    const { history, blobs } = await splitGitHistory(gitFiles);
    if (history.length) origin.environment = { ...origin.environment, history };
    const fill: HistoryWriter = async (store) => {
      await store.addBlobs(blobs);
      return fromFiles(actor, setup, { files, executable })(store);
    };
    return this.add(fill, origin);
  }

  /** `archive` has the original's history up to the step to fork at. */
  async fork(
    { actor, guest, through }: ForkCreator,
    { id: from, store }: Session,
    archive: Archive,
  ): Promise<Session> {
    const { events } = archive;
    const origin = {
      parent: from,
      forkedAt: events.length,
      forkedBy: actor.name,
      ...(await store.origin()),
      importedSteps: 0,
      guest,
    };
    const point = { session: from, step: events.length, recordings: recordingsIn(events) };
    return this.add(asFork(actor, from, archive), origin, through, point);
  }

  async get(id: string): Promise<Session | undefined> {
    const exists = this.loaded.has(id) || (await this.store.hasSession(id));
    if (!exists || this.deleting.has(id)) return undefined;
    return Object.assign(await this.load(id), { seenAt: Date.now() });
  }

  /** Only to be read: if another server has it, this is a copy. */
  read(id: string): Promise<Session | undefined> {
    return this.get(id).catch((error: unknown) => {
      if (!(error instanceof SessionMoved)) throw error;
      return Session.copyOf(id, this.store.session(id), this.sandboxes);
    });
  }

  async isElsewhere(id: string): Promise<boolean> {
    const { cluster } = this.store;
    const { id: holder = cluster.serverId } = (await cluster.holderOf(id)) ?? {};
    return holder !== cluster.serverId;
  }

  ifLoaded(id: string): Promise<Session> | undefined {
    return this.loaded.get(id);
  }

  async delete(session: Session): Promise<void> {
    this.deleting.add(session.id);
    const lease = this.open.get(session);
    this.open.delete(session);
    try {
      session.emit('deleted');
      await session.close();
      await this.store.deleteSession(session.id);
      logger.info({ session: session.id }, 'session deleted');
    } finally {
      this.loaded.delete(session.id);
      this.deleting.delete(session.id);
      await lease?.release();
    }
  }

  /** Without loading it, and whichever server has it. */
  async deleteById(id: string): Promise<void> {
    const open = await this.loaded.get(id);
    if (open) return this.delete(open);
    this.deleting.add(id);
    await Promise.resolve(this.unloading.get(id))
      .then(async () => {
        if (await this.isElsewhere(id))
          await this.store.cluster.announce({ type: 'session-deleted', sessionId: id });
        await this.store.deleteSession(id);
      })
      .finally(() => this.deleting.delete(id));
  }

  /** Frees all that a session holds in memory. It stays in the store. */
  async unload(session: Session): Promise<void> {
    const lease = this.open.get(session);
    if (!lease) return;
    this.loaded.delete(session.id);
    this.open.delete(session);
    const closing = session
      .close()
      .finally(lease.release)
      .finally(() => this.unloading.delete(session.id));
    this.unloading.set(session.id, closing);
    await closing;
  }

  /** Sends its pages away and unloads it, so that any server can take it. */
  async handOver(session: Session): Promise<void> {
    const lease = this.open.get(session);
    if (!lease) return;
    session.hasMoved = true;
    session.emit('moved');
    await this.unload(session);
    lease.lose();
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled([
      ...this.unloading.values(),
      ...[...this.loaded.values()].map(async (session) => this.unload(await session)),
    ]);
  }

  private async add(
    fill: HistoryWriter,
    origin: Origin,
    through?: Grant[],
    from?: ForkPoint,
  ): Promise<Session> {
    const id = newSessionId();
    const unfinished = await this.store.beginSession(id, from);
    try {
      const summary = await digestOf(await fill(unfinished));
      // A student's copy has no share links, so that they cannot pass it to a classmate.
      const links = origin.studentId ? [] : newLinks(id, through);
      await unfinished.finish({ ...summary, ...origin }, links);
      logger.info({ session: id, puzzle: summary.puzzle }, 'session created');
    } catch (error) {
      await unfinished.discard();
      throw error;
    }
    const session = await this.load(id);
    session.warmUp();
    return session;
  }

  private load(id: string): Promise<Session> {
    if (this.closed) throw new Stopping();
    let session = this.loaded.get(id);
    if (!session) {
      // Two copies of one session would both append to its history.
      session = Promise.resolve(this.unloading.get(id)).then(() => this.takeOver(id));
      this.loaded.set(id, session);
      session.catch(() => this.loaded.delete(id));
    }
    return session;
  }

  private async takeOver(id: string): Promise<Session> {
    const lease = await this.store.cluster.lease(id);
    if (!lease) throw new SessionMoved();
    try {
      if (!(await this.store.hasSession(id))) throw new NotFound('This session has been deleted.');
      const cause = this.store.cluster.isShared
        ? 'This session moved between servers'
        : 'The server restarted';
      const session = await Session.load(id, this.store.session(id, lease), this.sandboxes, cause);
      if (lease.lost.aborted) throw new SessionMoved();
      lease.lost.addEventListener('abort', () => {
        if (this.open.has(session)) logger.warn({ session: id }, 'a session was lost');
        inBackground(this.handOver(session), 'giving up a session');
      });
      this.open.set(session, lease);
      this.onLoad(session);
      return session;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }
}
