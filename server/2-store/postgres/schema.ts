// The tables of `sqlite/schema.ts`, which explains them. A test keeps the two in step.
import { sql } from 'drizzle-orm';
import { boolean, doublePrecision, index, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { bytes, integer, json } from './columns';

export const accounts = pgTable('accounts', {
  id: text('id').primaryKey(),
  name: text('name').notNull(),
  email: text('email'),
  identity: text('identity').unique(),
  quota: json('quota').notNull(),
  models: text('models'),
  month: text('month').notNull(),
  tokens: integer('tokens').notNull(),
  cost: doublePrecision('cost').notNull(),
  isBlocked: boolean('blocked').notNull(),
  createdAt: text('created_at').notNull(),
});

const accountId = () =>
  text('account_id')
    .notNull()
    .references(() => accounts.id, { onDelete: 'cascade' });

export const accountTokens = pgTable(
  'account_tokens',
  {
    id: text('id').primaryKey(),
    hash: text('hash').notNull().unique(),
    accountId: accountId(),
    kind: text('kind').notNull(),
    label: text('label').notNull(),
    createdAt: text('created_at').notNull(),
    expiresAt: text('expires_at'),
  },
  (table) => [index('account_tokens_account').on(table.accountId)],
);

export const puzzleOwners = pgTable('puzzle_owners', {
  puzzle: text('puzzle').primaryKey(),
  accountId: accountId(),
});

export const auditEntries = pgTable('audit_entries', {
  id: integer('id').primaryKey().generatedByDefaultAsIdentity(),
  at: text('at').notNull(),
  by: text('by').notNull(),
  text: text('text').notNull(),
});

export const classes = pgTable('classes', {
  code: text('code').primaryKey(),
  settings: json('settings').notNull(),
  presenting: text('presenting'),
  createdAt: text('created_at').notNull(),
  owner: text('owner'),
});

export const classStaff = pgTable(
  'class_staff',
  {
    code: text('class_code')
      .notNull()
      .references(() => classes.code, { onDelete: 'cascade' }),
    accountId: accountId(),
    role: text('role').notNull(),
  },
  (table) => [primaryKey({ columns: [table.code, table.accountId] })],
);

export const students = pgTable(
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
    cost: doublePrecision('cost').notNull(),
    identity: text('identity'),
    email: text('email'),
  },
  (table) => [index('students_class').on(table.code)],
);

export const sessions = pgTable(
  'sessions',
  {
    id: text('id').primaryKey(),
    eventFormat: integer('event_format').notNull(),
    title: text('title').notNull(),
    updatedAt: text('updated_at').notNull(),
    steps: integer('steps').notNull(),
    solved: boolean('solved').notNull(),
    status: text('status'),
    puzzle: text('puzzle'),
    progress: json('progress').notNull(),
    environment: json('environment'),
    studentId: text('student_id').references(() => students.id, { onDelete: 'cascade' }),
    guest: text('guest'),
    parent: text('parent'),
    forkedAt: integer('forked_at'),
    forkedBy: text('forked_by'),
    family: text('family').notNull(),
    importedSteps: integer('imported_steps').notNull().default(0),
    isClosed: boolean('closed').notNull().default(false),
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

export const histories = pgTable('histories', { id: text('id').primaryKey() });

const history = (name = 'session_id') =>
  text(name)
    .notNull()
    .references(() => histories.id, { onDelete: 'cascade' });

const firstStep = () => integer('step').notNull().default(1);

export const lineage = pgTable(
  'lineage',
  { sessionId: history(), source: history('source'), lastStep: integer('last_step').notNull() },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.source] }),
    index('lineage_source').on(table.source),
  ],
);

export const events = pgTable(
  'events',
  {
    sessionId: history(),
    step: integer('step').notNull(),
    event: json('event').notNull(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.step] })],
);

export const blobs = pgTable(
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

export const revisions = pgTable(
  'revisions',
  {
    sessionId: history(),
    id: text('id').notNull(),
    step: firstStep(),
    base: text('base'),
    depth: integer('depth').notNull().default(0),
    removed: json('removed')
      .notNull()
      .default(sql`'[]'`),
    changed: json('manifest').notNull(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.id] })],
);

export const drafts = pgTable(
  'drafts',
  {
    sessionId: sessionId().notNull(),
    path: text('path').notNull(),
    state: bytes('state'),
    savedState: bytes('saved_state'),
    editor: json('editor'),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.path] })],
);

export const terminalOutput = pgTable(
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

export const recordings = pgTable(
  'recordings',
  {
    sessionId: history(),
    id: text('id').notNull(),
    part: integer('part').notNull(),
    content: bytes('content'),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.id, table.part] })],
);

export const keptParts = pgTable(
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

const through = () =>
  json('through')
    .notNull()
    .default(sql`'[]'`);

export const links = pgTable(
  'links',
  {
    token: text('token').primaryKey(),
    sessionId: sessionId().notNull(),
    role: text('role').notNull(),
    through: through(),
  },
  (table) => [index('links_session').on(table.sessionId)],
);

export const credentials = pgTable(
  'credentials',
  {
    hash: text('hash').primaryKey(),
    sessionId: sessionId(),
    role: text('role').notNull(),
    actor: json('actor').notNull(),
    through: through(),
    accountId: text('account_id'),
  },
  (table) => [
    index('credentials_session').on(table.sessionId),
    index('credentials_account').on(table.accountId),
  ],
);

export const guestSpending = pgTable('guest_spending', {
  sessionId: text('session_id').primaryKey(),
  allowed: boolean('allowed').notNull().default(true),
  maxTokens: integer('max_tokens'),
  tokens: integer('tokens').notNull().default(0),
  cost: doublePrecision('cost').notNull().default(0),
});
