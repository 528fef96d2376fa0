import { blob, index, integer, primaryKey, real, sqliteTable, text } from 'drizzle-orm/sqlite-core';
import type { Quota } from '@/lib/contract/accounts';
import type { Actor, Role } from '@/lib/contract/actor';
import type { ClassSettings, StaffRole } from '@/lib/contract/classes';
import type { SessionEvent } from '@/lib/contract/events';
import type { Progress } from '@/lib/contract/session-state';
import type { SolveStatus } from '@/lib/contract/test-results';
import type { Manifest } from '@/lib/files/manifest';
import type { Environment } from '@/server/1-core/environment';
import type { Grant } from '@/server/1-core/principal';
import type { AccountToken } from '../accounts';

export const accounts = sqliteTable('accounts', {
  id: text('id').primaryKey(),
  name: text('name').notNull(),
  email: text('email'),
  identity: text('identity').unique(),
  quota: text('quota', { mode: 'json' }).$type<Partial<Quota>>().notNull(),
  models: text('models'),
  month: text('month').notNull(),
  tokens: integer('tokens').notNull(),
  cost: real('cost').notNull(),
  isBlocked: integer('blocked', { mode: 'boolean' }).notNull(),
  createdAt: text('created_at').notNull(),
});

const accountId = () =>
  text('account_id')
    .notNull()
    .references(() => accounts.id, { onDelete: 'cascade' });

export const accountTokens = sqliteTable(
  'account_tokens',
  {
    id: text('id').primaryKey(),
    hash: text('hash').notNull().unique(),
    accountId: accountId(),
    kind: text('kind').$type<AccountToken['kind']>().notNull(),
    label: text('label').notNull(),
    createdAt: text('created_at').notNull(),
    expiresAt: text('expires_at'),
  },
  (table) => [index('account_tokens_account').on(table.accountId)],
);

/** A puzzle with no row is the host's, as is a session or a class with no `owner`. */
export const puzzleOwners = sqliteTable('puzzle_owners', {
  puzzle: text('puzzle').primaryKey(),
  accountId: accountId(),
});

export const auditEntries = sqliteTable('audit_entries', {
  id: integer('id').primaryKey(),
  at: text('at').notNull(),
  by: text('by').notNull(),
  text: text('text').notNull(),
});

export const classes = sqliteTable('classes', {
  code: text('code').primaryKey(),
  settings: text('settings', { mode: 'json' }).$type<ClassSettings>().notNull(),
  presenting: text('presenting'),
  createdAt: text('created_at').notNull(),
  owner: text('owner'),
});

export const classStaff = sqliteTable(
  'class_staff',
  {
    code: text('class_code')
      .notNull()
      .references(() => classes.code, { onDelete: 'cascade' }),
    accountId: accountId(),
    role: text('role').$type<StaffRole>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.code, table.accountId] })],
);

export const students = sqliteTable(
  'students',
  {
    id: text('id').primaryKey(),
    code: text('class_code')
      .notNull()
      .references(() => classes.code),
    name: text('name').notNull(),
    colour: integer('colour').notNull(),
    token: text('token').notNull().unique(),
    handRaisedAt: text('hand_raised_at'),
    tokens: integer('tokens').notNull(),
    cost: real('cost').notNull(),
    identity: text('identity'),
    email: text('email'),
  },
  (table) => [index('students_class').on(table.code)],
);

export const sessions = sqliteTable(
  'sessions',
  {
    id: text('id').primaryKey(),
    eventFormat: integer('event_format').notNull(),
    // These seven repeat what the events say, so that a list of sessions needs no folding.
    title: text('title').notNull(),
    updatedAt: text('updated_at').notNull(),
    steps: integer('steps').notNull(),
    solved: integer('solved', { mode: 'boolean' }).notNull(),
    status: text('status').$type<SolveStatus>(),
    puzzle: text('puzzle'),
    progress: text('progress', { mode: 'json' }).$type<Progress>().notNull(),
    environment: text('environment', { mode: 'json' }).$type<Environment>(),
    studentId: text('student_id').references(() => students.id, { onDelete: 'cascade' }),
    guest: text('guest'),
    // No foreign key: a fork outlives the session that it came from.
    parent: text('parent'),
    forkedAt: integer('forked_at'),
    forkedBy: text('forked_by'),
    family: text('family').notNull(),
    importedSteps: integer('imported_steps').notNull().default(0),
    isClosed: integer('closed', { mode: 'boolean' }).notNull().default(false),
    owner: text('owner'),
  },
  (table) => [
    index('sessions_owner').on(table.owner, table.updatedAt),
    index('sessions_family').on(table.family),
    index('sessions_guest').on(table.guest),
    index('sessions_student').on(table.studentId),
  ],
);

const sessionId = () => text('session_id').references(() => sessions.id, { onDelete: 'cascade' });
const bytes = (name: string) => blob(name, { mode: 'buffer' }).notNull();

/** Has the id of the session that wrote it, and stays for as long as a fork shares some of it. */
export const histories = sqliteTable('histories', { id: text('id').primaryKey() });

const history = (name = 'session_id') =>
  text(name)
    .notNull()
    .references(() => histories.id, { onDelete: 'cascade' });
/** The first step that can name the row. A fork from before then does not have it. */
const firstStep = () => integer('step').notNull().default(1);

/** A session has the events, revisions and blobs of each source, up to that step. */
export const lineage = sqliteTable(
  'lineage',
  { sessionId: history(), source: history('source'), lastStep: integer('last_step').notNull() },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.source] }),
    index('lineage_source').on(table.source),
  ],
);

export const events = sqliteTable(
  'events',
  {
    sessionId: history(),
    step: integer('step').notNull(),
    event: text('event', { mode: 'json' }).$type<SessionEvent>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.step] })],
);

/** With a `base`, `content` goes between that blob's first `head` and last `tail` bytes. */
export const blobs = sqliteTable(
  'blobs',
  {
    sessionId: history(),
    hash: text('hash').notNull(),
    step: firstStep(),
    base: text('base'),
    depth: integer('depth').notNull().default(0),
    head: integer('head').notNull().default(0),
    tail: integer('tail').notNull().default(0),
    content: bytes('content'),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.hash] }),
    index('blobs_step').on(table.sessionId, table.step),
  ],
);

/** Each is a change to the revision `base`, or else to no files. */
export const revisions = sqliteTable(
  'revisions',
  {
    sessionId: history(),
    id: text('id').notNull(),
    step: firstStep(),
    base: text('base'),
    depth: integer('depth').notNull().default(0),
    removed: text('removed', { mode: 'json' }).$type<string[]>().notNull().default([]),
    changed: text('manifest', { mode: 'json' }).$type<Manifest>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.id] })],
);

export const drafts = sqliteTable(
  'drafts',
  {
    sessionId: sessionId().notNull(),
    path: text('path').notNull(),
    state: bytes('state'),
    savedState: bytes('saved_state'),
    editor: text('editor', { mode: 'json' }).$type<Actor>(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.path] })],
);

export const terminalOutput = sqliteTable(
  'terminal_output',
  {
    sessionId: history(),
    terminal: text('terminal').notNull(),
    offset: integer('offset').notNull(),
    cols: integer('cols').notNull(),
    rows: integer('rows').notNull(),
    content: bytes('content'),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.terminal, table.offset] })],
);

export const recordings = sqliteTable(
  'recordings',
  {
    sessionId: history(),
    id: text('id').notNull(),
    part: integer('part').notNull(),
    content: bytes('content'),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.id, table.part] })],
);

/** The parts of recordings that a session has, whichever history they were written in. */
export const keptParts = sqliteTable(
  'kept_parts',
  {
    sessionId: history(),
    id: text('id').notNull(),
    part: integer('part').notNull(),
    writer: history('writer'),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.id, table.part] }),
    index('kept_parts_writer').on(table.writer, table.id, table.part),
  ],
);

const through = () => text('through', { mode: 'json' }).$type<Grant[]>().notNull().default([]);

/** Kept readable, because the share dialog shows them again. */
export const links = sqliteTable(
  'links',
  {
    token: text('token').primaryKey(),
    sessionId: sessionId().notNull(),
    role: text('role').$type<Role>().notNull(),
    through: through(),
  },
  (table) => [index('links_session').on(table.sessionId)],
);

/** One person's, kept as a hash. The host's have no session. */
export const credentials = sqliteTable(
  'credentials',
  {
    hash: text('hash').primaryKey(),
    sessionId: sessionId(),
    role: text('role').$type<Role>().notNull(),
    actor: text('actor', { mode: 'json' }).$type<Actor>().notNull(),
    through: through(),
    accountId: text('account_id'),
  },
  (table) => [
    index('credentials_session').on(table.sessionId),
    index('credentials_account').on(table.accountId),
  ],
);

/** No foreign key: a session's limits go on binding the guests' forks after it is deleted. */
export const guestSpending = sqliteTable('guest_spending', {
  sessionId: text('session_id').primaryKey(),
  allowed: integer('allowed', { mode: 'boolean' }).notNull().default(true),
  maxTokens: integer('max_tokens'),
  tokens: integer('tokens').notNull().default(0),
  cost: real('cost').notNull().default(0),
});
