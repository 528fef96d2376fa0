import { randomBytes, randomInt } from 'node:crypto';
import { SYSTEM } from '@/lib/actors';
import { MAX_STUDENTS, normalizeCode } from '@/lib/classes';
import type { Actor } from '@/lib/contract/actor';
import type { Membership } from '@/lib/contract/api';
import type { ClassSettings } from '@/lib/contract/classes';
import { PERSON_COLOURS } from '@/lib/contract/constants';
import { formatCount } from '@/lib/text';
import { Conflict, Forbidden, NotFound } from '@/server/1-core/errors';
import { newToken } from '@/server/1-core/principal';
import type { Owner } from '@/server/2-store/accounts';
import type { AnnouncementOf } from '@/server/2-store/cluster';
import type { ClassStore, StoredClass, Student } from '@/server/2-store/store';
import type { Session } from '@/server/7-session/session';
import type { Identity } from '../accounts/provider';
import type { PuzzleLibrary } from '../puzzles/library';
import { latestOf } from './dashboard';
import { Presentations, type ClassroomParts } from './presentations';

/** No characters that look alike on a projector, and no vowels, so that no code spells a word. */
const CODE_LETTERS = 'CDFHJKMNPRTVWX3479';
const CODE_LENGTH = 7;

interface SessionEntry {
  id: string;
  membership: Membership;
}

function actorOf({ id, name, colour }: Student): Actor {
  return { kind: 'human', id, name, colour };
}

/** Classes, their students, and each student's own copy of each puzzle. */
export class Classes {
  readonly presentations: Presentations;
  private readonly store: ClassStore;
  private readonly resumedAt = new Map<string, number>();

  constructor(private readonly parts: ClassroomParts & { library: PuzzleLibrary }) {
    this.store = parts.store.classes;
    this.presentations = new Presentations(parts);
    parts.store.cluster.on('class-changed', (change) => this.followChange(change));
  }

  async create(settings: ClassSettings, owner: Owner): Promise<StoredClass> {
    const code = Array.from(
      { length: CODE_LENGTH },
      () => CODE_LETTERS[randomInt(CODE_LETTERS.length)],
    ).join('');
    const created = {
      code,
      settings,
      owner,
      presenting: null,
      createdAt: new Date().toISOString(),
    };
    await this.store.add(created);
    this.keepWarm(created);
    return created;
  }

  /** While the class is open, keeps a sandbox ready for each student who has not started. */
  keepWarm({ code, settings }: StoredClass): void {
    this.parts.sandboxes.expect(code, settings.size);
  }

  /** When students were last kept from working: by a pause or a presentation. */
  interruptedAt({ code, settings, presenting }: StoredClass): number {
    if (settings.isPaused || presenting) return Date.now();
    const resumedAt = this.resumedAt.get(code) ?? 0;
    return Math.max(resumedAt, this.presentations.lastShownAt(code));
  }

  /** Call this for each session that is loaded. */
  async follow({ studentId: id, live }: Session): Promise<void> {
    const student = id && (await this.store.findStudent({ id }));
    if (!student) return;
    // For a teacher who has several open.
    live.update({ inClass: { code: student.code, student: student.name } });
    await this.presentations.watchIfHere(student.code);
  }

  async get(code: string): Promise<StoredClass> {
    const found = await this.store.find(normalizeCode(code));
    if (found) return found;
    throw new NotFound(
      'There is no class with that code. Check it against the one that your teacher shows.',
    );
  }

  update(code: string, change: Partial<ClassSettings>): Promise<void> {
    return this.withLock(code, async () => {
      const { settings: before } = await this.get(code);
      const after = { ...before, ...change };
      await this.store.update(code, { settings: after });
      // After a pause, all the students start again at once.
      const expectsAnew = after.size !== before.size || (before.isPaused && !after.isPaused);
      const rulesChanged = after.agent !== before.agent || after.model !== before.model;
      const reason = change.isPaused
        ? 'The teacher paused the class.'
        : "The teacher changed the agent's role.";
      await this.parts.store.cluster.announce({
        type: 'class-changed',
        code,
        wasPaused: before.isPaused,
        expected: expectsAnew ? after.size : undefined,
        stopsRuns: change.isPaused || rulesChanged ? reason : undefined,
      });
    });
  }

  private async followChange(change: AnnouncementOf<'class-changed'>): Promise<void> {
    const { code, wasPaused, expected, stopsRuns: reason } = change;
    if (wasPaused) this.resumedAt.set(code, Date.now());
    if (expected !== undefined) this.parts.sandboxes.expect(code, expected, true);
    if (!reason) return;
    const work = await this.store.listWork(code);
    await Promise.all(
      work.map(async ({ id }) =>
        (await this.parts.sessions.ifLoaded(id))?.agent.stop({ actor: SYSTEM, reason }),
      ),
    );
  }

  join(code: string, name: string): Promise<Student> {
    return this.withLock(code, async () => {
      if ((await this.get(code)).settings.needsSignIn)
        throw new Forbidden('This class asks its students to sign in. Open its link again.');
      return this.addStudent(code, { name });
    });
  }

  /** Someone who has signed in before is the same student again. */
  joinSignedIn(code: string, person: Identity): Promise<Student> {
    return this.withLock(code, async () => {
      const others = await this.store.listStudents(code);
      const known = others.find(({ identity }) => identity === person.identity);
      return known ?? this.addStudent(code, person);
    });
  }

  private async addStudent(code: string, person: Identity | { name: string }): Promise<Student> {
    const { settings } = await this.get(code);
    const others = await this.store.listStudents(code);
    if (settings.isClosed)
      throw new Forbidden('This class is closed to newcomers. Ask your teacher.');
    if (others.length >= MAX_STUDENTS)
      throw new Forbidden(`This class is full: it has ${formatCount(MAX_STUDENTS)} students.`);
    const hasNamesake = others.some(({ name }) => name.toLowerCase() === person.name.toLowerCase());
    if (hasNamesake && !('identity' in person))
      throw new Conflict(
        'Someone in this class has that name. If it is you, open your personal link, which your teacher can give you. If not, add an initial.',
      );
    const student = {
      id: randomBytes(6).toString('hex'),
      code,
      ...person,
      colour: 1 + (others.length % (PERSON_COLOURS - 1)),
      token: newToken(),
      handRaisedAt: null,
      tokens: 0,
      cost: 0,
    };
    await this.store.addStudent(student);
    return student;
  }

  /** Opens the student's latest session for a puzzle, creating it on first use. */
  open(student: Student, puzzle: string): Promise<SessionEntry> {
    return this.withLock(student.id, async () => {
      const work = await this.store.listWork(student.code, student.id);
      const latest = latestOf(work.filter((each) => each.puzzle === puzzle));
      if (latest) return this.grantAccess(student, latest.id);
      const { settings, owner } = await this.get(student.code);
      if (!settings.puzzles.includes(puzzle))
        throw new NotFound('That puzzle is not part of this class.');
      if (settings.isPaused) throw new Forbidden('The teacher has paused the class.');
      const creating = this.createCopy(student, puzzle, owner);
      const sandboxReady = creating.then(({ workbench }) => workbench.lazySandbox.get());
      this.parts.sandboxes.arrived(student.code, sandboxReady);
      return this.grantAccess(student, (await creating).id);
    });
  }

  private async createCopy(student: Student, puzzle: string, owner?: Owner): Promise<Session> {
    const wanted = await this.parts.library.getEvenIfRemoved(puzzle);
    const copy = await wanted.session(wanted.summary.hasTour);
    return this.parts.sessions.create(actorOf(student), { ...copy, studentId: student.id, owner });
  }

  /** Lets a student into one of their own sessions from a new browser. */
  async enter(student: Student, session: string): Promise<SessionEntry> {
    const work = await this.store.listWork(student.code, student.id);
    if (work.some(({ id }) => id === session)) return this.grantAccess(student, session);
    throw new Forbidden('That session is not one of yours.');
  }

  removeStudent(student: Student): Promise<void> {
    return this.withLock(student.id, async () => {
      const { code } = student;
      const shown = await this.presentations.of(await this.get(code));
      if (shown?.author.id === student.id) await this.presentations.end(code);
      const work = await this.store.listWork(code, student.id);
      for (const { id } of [...work, ...(await this.store.listTeacherForks(code, student.id))])
        await this.parts.sessions.deleteById(id);
      await this.store.removeStudent(student.id);
    });
  }

  remove(code: string): Promise<void> {
    return this.withLock(code, async () => {
      for (const student of await this.store.listStudents(code)) await this.removeStudent(student);
      await this.store.remove(code);
      this.resumedAt.delete(code);
      await this.parts.store.cluster.announce({ type: 'class-changed', code, expected: 0 });
    });
  }

  private async grantAccess(student: Student, id: string): Promise<SessionEntry> {
    const principal = { role: 'controller', sessionId: id, actor: actorOf(student) } as const;
    return { id, membership: await this.parts.access.enrol(principal) };
  }

  /** By class or by student, so that two clicks make one student and one copy. */
  private withLock<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.parts.store.cluster.exclusively(`classroom/${key}`, work);
  }
}
