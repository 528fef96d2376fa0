import { Mutex } from 'async-mutex';
import { hasRole } from '@/lib/actors';
import { Refusal } from '@/lib/refusal';
import { inBackground } from '@/server/1-core/log';
import type { Store, Student } from '@/server/2-store/store';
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

interface ActivePresentation extends Presentation {
  teacherSeenAt: number;
  stop(): void;
}

/**
 * The session that each class is being shown, through a temporary view link. It covers every
 * student's screen, so it ends when the teacher leaves, the session is deleted or the server stops.
 */
export class Presentations {
  private readonly active = new Map<string, ActivePresentation>();
  private readonly endedAt = new Map<string, number>();
  private readonly lock = new Mutex();

  constructor(private readonly parts: ClassroomParts) {}

  of(code: string): Presentation | undefined {
    return this.active.get(code);
  }

  lastShownAt(code: string): number {
    return this.active.has(code) ? Date.now() : (this.endedAt.get(code) ?? 0);
  }

  /** Called while the teacher has the dashboard open. */
  noteTeacher(code: string): void {
    Object.assign(this.active.get(code) ?? {}, { teacherSeenAt: Date.now() });
  }

  begin(code: string, id: string): Promise<void> {
    const { store, sessions, access } = this.parts;
    return this.lock.runExclusive(async () => {
      const session = await sessions.get(id);
      const author =
        session?.studentId && (await store.classes.findStudent({ id: session.studentId }));
      if (!author || author.code !== code)
        throw new Refusal('That session is not one of this class.');
      await this.clear(code);
      // Stored first, so that the link can be revoked after a crash.
      await store.classes.update(code, { presenting: id });
      await access.renewLink(id, 'viewer');
      const links = await store.access.readLinks(id);
      this.active.set(code, {
        session: id,
        viewToken: links.find(({ role }) => role === 'viewer')?.token ?? '',
        author,
        teacherSeenAt: Date.now(),
        stop: this.watch(code, session),
      });
    });
  }

  end(code: string): Promise<void> {
    return this.lock.runExclusive(() => this.clear(code));
  }

  /** At start-up, revokes the links of presentations that were left running. */
  async endAll(): Promise<void> {
    for (const { code } of await this.parts.store.classes.list()) await this.end(code);
  }

  close(): void {
    for (const { stop } of this.active.values()) stop();
  }

  /** Ends the presentation when the teacher leaves. Returns a function that stops watching. */
  private watch(code: string, session: Session): () => void {
    const awayMs = this.parts.sandboxes.backend.limits.idleMinutes * 60_000 * TEACHER_AWAY_FRACTION;
    const end = (): void => {
      const endIfStill = async (): Promise<void> =>
        this.active.get(code)?.session === session.id ? this.clear(code) : undefined;
      inBackground(this.lock.runExclusive(endIfStill), 'ending a presentation');
    };
    const poll = (): void => {
      // Keeps the session in memory, even with nobody in it.
      session.seenAt = Date.now();
      if (session.room.people.some(({ role }) => hasRole(role, 'owner'))) this.noteTeacher(code);
      else if (Date.now() - (this.active.get(code)?.teacherSeenAt ?? 0) > awayMs) end();
    };
    const timer = setInterval(poll, Math.min(MAX_POLL_MS, awayMs));
    session.once('deleted', end);
    session.live.update({ isPresented: true });
    return () => {
      clearInterval(timer);
      session.off('deleted', end);
      session.live.update({ isPresented: undefined });
    };
  }

  private async clear(code: string): Promise<void> {
    const { store, access } = this.parts;
    this.active.get(code)?.stop();
    if (this.active.delete(code)) this.endedAt.set(code, Date.now());
    const { presenting } = (await store.classes.find(code)) ?? {};
    if (!presenting) return;
    await access.revokeLink(presenting, 'viewer');
    await store.classes.update(code, { presenting: null });
  }
}
