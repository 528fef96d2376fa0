import { hasRole } from '@/lib/actors';
import { Refusal } from '@/lib/refusal';
import { KeyedMutex } from '@/server/1-core/async';
import { inBackground } from '@/server/1-core/log';
import type { Store, StoredClass, Student } from '@/server/2-store/store';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';
import type { Access } from '../access/access';

/** A fraction of the idle limit, by default 15 s: enough to reload the page or open a tab. */
const TEACHER_AWAY_FRACTION = 1 / 120;
const MAX_POLL_MS = 1000;

export interface ClassroomParts {
  store: Store;
  sessions: Sessions;
  access: Access;
  sandboxes: SandboxPool;
}

export interface Presentation {
  session: string;
  viewToken: string;
  author: Student;
}

/**
 * The session that each class is being shown, through a temporary view link. It covers every
 * student's screen, so it ends when the teacher leaves, the session is deleted or a single server
 * stops. The server that has the session is the one that watches for that.
 */
export class Presentations {
  private readonly watched = new Map<string, { session: Session; stop(): void }>();
  private readonly teacherSeenAt = new Map<string, number>();
  private readonly changedAt = new Map<string, number>();
  private readonly watching = new KeyedMutex();

  constructor(private readonly parts: ClassroomParts) {
    const { cluster } = parts.store;
    cluster.on('teacher-seen', ({ code }) => this.teacherSeenAt.set(code, Date.now()));
    cluster.on('presentation-changed', ({ code }) => {
      this.changedAt.set(code, Date.now());
      return this.watchIfHere(code);
    });
  }

  async of({ presenting: session }: StoredClass): Promise<Presentation | undefined> {
    if (!session) return undefined;
    const links = await this.parts.store.access.readLinks(session);
    const viewToken = links.find(({ role }) => role === 'viewer')?.token;
    const author = await this.authorOf(session);
    return viewToken && author ? { session, viewToken, author } : undefined;
  }

  /** Of one that has ended. */
  lastShownAt(code: string): number {
    return this.changedAt.get(code) ?? 0;
  }

  /** Called while the teacher has the dashboard open. */
  async noteTeacher({ code, presenting }: StoredClass): Promise<void> {
    if (presenting) await this.parts.store.cluster.announce({ type: 'teacher-seen', code });
  }

  begin(code: string, id: string): Promise<void> {
    const { store, sessions, access } = this.parts;
    return this.change(code, async () => {
      if ((await this.authorOf(id))?.code !== code)
        throw new Refusal('That session is not one of this class.');
      // Some server must have it, to watch it.
      if (!(await sessions.isElsewhere(id))) await sessions.read(id);
      await this.clear(code);
      // Stored first, so that the link can be revoked after a crash.
      await store.classes.update(code, { presenting: id });
      await access.renewLink(id, 'viewer');
    });
  }

  /** With `session`, only if that is still the one shown. */
  end(code: string, session?: string): Promise<void> {
    return this.change(code, () => this.clear(code, session));
  }

  /** At start-up, revokes the links of presentations that were left running. */
  async endAll(): Promise<void> {
    for (const { code, presenting } of await this.parts.store.classes.list())
      if (presenting) await this.end(code);
  }

  /** Watches the class's presentation if this server has its session, and no longer any other. */
  watchIfHere(code: string): Promise<void> {
    const { store, sessions } = this.parts;
    return this.watching.runExclusive(code, async () => {
      const { presenting } = (await store.classes.find(code)) ?? {};
      const session = sessions.inMemory.find(({ id }) => id === presenting);
      if (this.watched.get(code)?.session === session) return;
      this.watched.get(code)?.stop();
      if (session) this.watch(code, session);
    });
  }

  close(): void {
    for (const { stop } of this.watched.values()) stop();
  }

  /** Ends the presentation when the teacher leaves. */
  private watch(code: string, session: Session): void {
    const awayMs = this.parts.sandboxes.backend.limits.idleMinutes * 60_000 * TEACHER_AWAY_FRACTION;
    const end = (): void => inBackground(this.end(code, session.id), 'ending a presentation');
    const noteTeacher = (): void => void this.teacherSeenAt.set(code, Date.now());
    const poll = (): void => {
      // Keeps the session in memory, even with nobody in it.
      session.seenAt = Date.now();
      if (session.room.people.some(({ role }) => hasRole(role, 'owner'))) noteTeacher();
      else if (Date.now() - (this.teacherSeenAt.get(code) ?? 0) > awayMs) end();
    };
    const timer = setInterval(poll, Math.min(MAX_POLL_MS, awayMs));
    const stop = (): void => {
      clearInterval(timer);
      this.watched.delete(code);
      session.off('deleted', end).off('moved', stop);
      session.live.update({ isPresented: undefined });
    };
    noteTeacher();
    this.watched.set(code, { session, stop });
    session.once('deleted', end).once('moved', stop);
    session.live.update({ isPresented: true });
  }

  private change(code: string, work: () => Promise<void>): Promise<void> {
    const { cluster } = this.parts.store;
    return cluster.exclusively(`presentation/${code}`, async () => {
      await work();
      await cluster.announce({ type: 'presentation-changed', code });
    });
  }

  private async clear(code: string, only?: string): Promise<void> {
    const { store, access } = this.parts;
    const { presenting } = (await store.classes.find(code)) ?? {};
    if (!presenting || presenting !== (only ?? presenting)) return;
    await access.revokeLink(presenting, 'viewer');
    await store.classes.update(code, { presenting: null });
  }

  private async authorOf(session: string): Promise<Student | undefined> {
    const { store } = this.parts;
    const { studentId: id } = await store.session(session).origin();
    return id ? store.classes.findStudent({ id }) : undefined;
  }
}
