import type { Actor, Role } from '@/lib/contract/actor';
import type { GuestSpending, SessionSummary, SpendingLimits } from '@/lib/contract/api';
import type { ClassSettings, StaffRole } from '@/lib/contract/classes';
import type { SessionEvent } from '@/lib/contract/events';
import type { TerminalChunk, TerminalName } from '@/lib/contract/protocol';
import type { Progress } from '@/lib/contract/session-state';
import type { Environment } from '@/server/1-core/environment';
import type { Grant } from '@/server/1-core/principal';
import type { AccountStore, Owner } from './accounts';
import type { Cluster, Lease } from './cluster';
import type { FileReader, ForkPoint, ListedFiles, NewRevision, SessionWriter } from './contents';

export interface StoredDraft {
  path: string;
  /** Yjs updates: the draft, and the draft as it was when it last matched the file. */
  state: Buffer;
  savedState: Buffer;
  editor: Actor | null;
}

export interface Link {
  token: string;
  sessionId: string;
  role: Role;
  through: Grant[];
}

export interface Credential {
  hash: string;
  sessionId: string | null;
  role: Role;
  actor: Actor;
  through: Grant[];
  /** The account that has this place in a session, if it is one's. */
  accountId?: string | null;
}

/** What a session's history does not say of it. A fork inherits all but `importedSteps` and `guest`. */
export interface Origin {
  /** The id of the session at the root of its tree of forks. */
  family?: string;
  importedSteps?: number;
  environment?: Environment | null;
  studentId?: string | null;
  guest?: string | null;
  /** A student's session has the owner of its class. */
  owner?: Owner;
}

/** Those that `owner` owns, and for an account those that it has joined too. */
export interface SessionQuery {
  owner?: Owner;
  /** The title has each of its words, in any case. */
  search?: string;
  offset?: number;
  limit: number;
}

export interface SessionPage {
  sessions: (SessionSummary & { owner: Owner })[];
  total: number;
}

export interface StaffMember {
  code: string;
  accountId: string;
  role: StaffRole;
}

/** What is kept beside a session's events, so that a list or a dashboard needs no folding. */
export interface Digest extends Omit<SessionSummary, 'id'> {
  puzzle?: string;
  progress: Progress;
}

export interface StoredClass {
  code: string;
  settings: ClassSettings;
  /** The session that the class is watching. */
  presenting: string | null;
  owner?: Owner;
  createdAt: string;
}

export interface Student {
  id: string;
  code: string;
  name: string;
  colour: number;
  /** In their personal link. Kept readable, so that the teacher can give it to them again. */
  token: string;
  /** If they signed in: as an account has them. */
  identity?: string | null;
  email?: string | null;
  handRaisedAt: string | null;
  /** Spent on models, over all their sessions. */
  tokens: number;
  cost: number;
}

/** One of a student's sessions. */
export interface StudentSession {
  id: string;
  studentId: string | null;
  puzzle: string | null;
  progress: Progress;
  forkedBy: string | null;
}

export interface ClassStore {
  add(row: StoredClass): Promise<void>;
  find(code: string): Promise<StoredClass | undefined>;
  list(): Promise<StoredClass[]>;
  update(code: string, change: Partial<StoredClass>): Promise<void>;
  remove(code: string): Promise<void>;

  /** In the order in which they were added. */
  listStaff(code: string): Promise<StaffMember[]>;
  setStaff(member: StaffMember): Promise<void>;
  removeStaff(code: string, accountId: string): Promise<void>;

  addStudent(row: Student): Promise<void>;
  findStudent(by: { id: string } | { token: string }): Promise<Student | undefined>;
  listStudents(code: string): Promise<Student[]>;
  countStudents(code: string): Promise<number>;
  setHand(student: string, raisedAt: string | null): Promise<void>;
  addSpending(student: string, tokens: number, cost: number): Promise<void>;
  removeStudent(student: string): Promise<void>;

  /** The students' copies and their own forks, oldest first. */
  listWork(code: string, student?: string): Promise<StudentSession[]>;
  listTeacherForks(code: string, student?: string): Promise<StudentSession[]>;
}

export interface UnfinishedSession extends SessionWriter {
  /** Makes it a session, at once and whole. */
  finish(summary: Digest & Origin, links: Link[]): Promise<void>;
}

/**
 * What a method writes is durable when it resolves, and `testing/contract.ts` tests what else callers
 * rely on. Each write is atomic, except that a crash can leave the start of a new recording.
 */
export interface Store {
  beginSession(id: string, from?: ForkPoint): Promise<UnfinishedSession>;
  countSessionsOf(guest: string): Promise<number>;
  /** Includes students' sessions. */
  countSessionsByPuzzle(): Promise<Map<string, number>>;
  hasSession(id: string): Promise<boolean>;
  /** Most recently active first. Students' sessions are listed by their class. */
  listSessions(query: SessionQuery): Promise<SessionPage>;
  /** The ids of all whose last step was before that time. */
  listSessionsIdleSince(time: string): Promise<string[]>;
  /** The sessions that share their first step with this one by forking, oldest first. */
  listFamily(id: string): Promise<SessionSummary[]>;
  /** Also frees the space of all that no fork shares. It works on a full disk. */
  deleteSession(id: string): Promise<void>;
  /** Rejects while there is no room for more, or the database is away. */
  checkRoom(): Promise<void>;
  /** With a lease, its writes are refused once another server has the session. */
  session(id: string, lease?: Lease): SessionStore;

  access: AccessStore;
  accounts: AccountStore;
  classes: ClassStore;
  cluster: Cluster;
  close(): Promise<void>;
}

export interface AccessStore {
  findLink(token: string): Promise<(Link & { isClosed: boolean }) | undefined>;
  readLinks(sessionId: string): Promise<Link[]>;
  addLink(link: Link): Promise<void>;
  /** In place of all the session's links of that role. */
  replaceLink(link: Link): Promise<void>;
  /** Removes the role's links and credentials, and all that came through them. */
  revokeRole(sessionId: string, role: Role): Promise<void>;

  addCredential(credential: Credential): Promise<void>;
  findCredential(hash: string): Promise<Credential | undefined>;
  readCredentials(sessionId: string): Promise<Credential[]>;
  setActor(hash: string, actor: Actor): Promise<void>;
  /** Also removes all that came through it. */
  removeCredential(sessionId: string, actorId: string): Promise<void>;

  readSpending(sessionId: string): Promise<GuestSpending | undefined>;
  limitSpending(sessionId: string, limits: SpendingLimits): Promise<void>;
  addSpending(sessionId: string, tokens: number, cost: number): Promise<void>;

  /** Undefined if there is no such session. */
  readOwnership(sessionId: string): Promise<{ owner: Owner; classCode: string | null } | undefined>;

  isClosed(sessionId: string): Promise<boolean>;
  setClosed(sessionId: string, isClosed: boolean): Promise<void>;
}

export interface SessionStore extends FileReader, Pick<Store, 'checkRoom'> {
  origin(): Promise<Origin>;
  setEnvironment(environment: Environment): Promise<void>;
  appendEvent(event: SessionEvent, summary: Digest): Promise<void>;
  readEvents(after: number, limit: number): Promise<SessionEvent[]>;

  /** It takes little room if it differs little from `parent`, which is stored. */
  addRevision(revision: NewRevision, parent?: ListedFiles): Promise<void>;

  saveDraft(draft: StoredDraft): Promise<void>;
  readDrafts(): Promise<StoredDraft[]>;

  /** Also drops the chunks that start before `keepFrom`. */
  appendOutput(terminal: TerminalName, chunk: TerminalChunk, keepFrom: number): Promise<void>;
  /** The chunks that start within the range. */
  readOutput(terminal: TerminalName, from?: number, to?: number): Promise<TerminalChunk[]>;

  /** Also drops the oldest of the others, until all fit in `keptBytes`. */
  addRecording(id: string, content: Buffer, keptBytes: number): Promise<void>;
  /** Adds to its end, unless it is no longer kept. */
  extendRecording(id: string, content: Buffer): Promise<void>;
  readRecording(id: string): Promise<Buffer | undefined>;
  /** In bytes by id, oldest first. */
  recordingSizes(): Promise<Map<string, number>>;
}
