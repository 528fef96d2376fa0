import type { Actor } from '@/lib/contract/actor';
import type { Setup } from '@/lib/contract/setup';
import { Refusal } from '@/lib/refusal';
import type { Environment } from '@/server/1-core/environment';
import { logger } from '@/server/1-core/log';
import type { Grant } from '@/server/1-core/principal';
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

/** The sessions in memory. Any stored one is loaded when it is first asked for. */
export class Sessions {
  private readonly loaded = new Map<string, Promise<Session>>();
  private readonly open = new Set<Session>();
  private readonly unloading = new Map<string, Promise<void>>();
  private readonly deleting = new Set<string>();
  private closed = false;

  constructor(
    private readonly store: Store,
    private readonly sandboxes: SandboxPool,
    private readonly onLoad: (session: Session) => void = () => {},
  ) {}

  get inMemory(): Session[] {
    return [...this.open];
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

  ifLoaded(id: string): Promise<Session> | undefined {
    return this.loaded.get(id);
  }

  async delete(session: Session): Promise<void> {
    this.deleting.add(session.id);
    this.open.delete(session);
    try {
      session.emit('deleted');
      await session.close();
      await this.store.deleteSession(session.id);
      logger.info({ session: session.id }, 'session deleted');
    } finally {
      this.loaded.delete(session.id);
      this.deleting.delete(session.id);
    }
  }

  /** Without loading it. */
  async deleteById(id: string): Promise<void> {
    const open = await this.loaded.get(id);
    if (open) return this.delete(open);
    this.deleting.add(id);
    await Promise.resolve(this.unloading.get(id))
      .then(() => this.store.deleteSession(id))
      .finally(() => this.deleting.delete(id));
  }

  /** Frees all that a session holds in memory. It stays in the store. */
  async unload(session: Session): Promise<void> {
    this.loaded.delete(session.id);
    this.open.delete(session);
    const closing = session.close().finally(() => this.unloading.delete(session.id));
    this.unloading.set(session.id, closing);
    await closing;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled(
      [...this.loaded.values()].map(async (session) => (await session).close()),
    );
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
    if (this.closed) throw new Refusal('The server is shutting down.');
    let session = this.loaded.get(id);
    if (!session) {
      // Two copies of one session would both append to its history.
      session = Promise.resolve(this.unloading.get(id)).then(async () => {
        const fresh = await Session.load(id, this.store.session(id), this.sandboxes);
        this.open.add(fresh);
        this.onLoad(fresh);
        return fresh;
      });
      this.loaded.set(id, session);
      session.catch(() => this.loaded.delete(id));
    }
    return session;
  }
}
