import { z } from 'zod';
import { AGENT_ROLES, MAX_STUDENTS } from '../classes';
import { accountName } from './accounts';
import { puzzleSummary } from './puzzles';
import { progress } from './session-state';

const tokens = z.int().min(0).nullable();

export const classSettings = z.object({
  title: z.string().trim().min(1).max(100),
  puzzles: z
    .array(z.string())
    .min(1, 'choose at least one')
    .max(50)
    .overwrite((ids) => [...new Set(ids)]),
  /** How many students to keep sandboxes ready for. */
  size: z.int().min(0).max(MAX_STUDENTS),
  agent: z.enum(Object.keys(AGENT_ROLES) as (keyof typeof AGENT_ROLES)[]),
  /** Failed attempts at a puzzle, for `unlock`. */
  attempts: z.int().min(1).max(100),
  model: z.string(),
  /** Null for no cap. */
  classTokens: tokens,
  studentTokens: tokens,
  isPaused: z.boolean(),
  isClosed: z.boolean(),
  /** Newcomers sign in at the server's provider, and do not just give a name. */
  needsSignIn: z.boolean().optional(),
});
export type ClassSettings = z.infer<typeof classSettings>;

export const classSummary = classSettings.extend({ code: z.string(), createdAt: z.string() });
export type ClassSummary = z.infer<typeof classSummary>;

/** One student on one puzzle. */
const cell = z.object({
  puzzle: z.string(),
  standing: z.enum(['not started', 'waiting', 'working', 'stuck', 'solved with help', 'solved']),
  ...progress.pick({ attempts: true, debuggerSteps: true, agentRuns: true, last: true }).shape,
  /** Those that they took themselves. */
  hints: z.int(),
  /** Those that someone else revealed in their session. */
  givenHints: z.int(),
  /** The others whose edits are in their files. */
  editedBy: z.array(z.string()),
  /** The teacher's forks of their work, which count for nothing else here. */
  teacherForks: z.array(z.object({ session: z.string(), by: z.string(), isSolved: z.boolean() })),
  /** Their own tests passed, and the check with the original and the hidden ones did not. */
  failedCheck: z.boolean(),
  session: z.string().optional(),
});
export type Cell = z.infer<typeof cell>;
export type Standing = Cell['standing'];

const studentRow = z.object({
  id: z.string(),
  name: z.string(),
  /** What the provider has verified: their email, or else its own id for them. */
  verifiedAs: z.string().optional(),
  handRaisedAt: z.string().nullable(),
  tokens: z.int(),
  cost: z.number(),
  cells: z.array(cell),
});
export type StudentRow = z.infer<typeof studentRow>;

export const staffRole = z.enum(['assistant', 'teacher']);
export type StaffRole = z.infer<typeof staffRole>;

export const dashboard = classSummary.extend({
  /** The caller's. The host has an owner's in every class. */
  yourRole: z.enum([...staffRole.options, 'owner']),
  staff: z.array(accountName.extend({ role: staffRole })),
  url: z.string(),
  titles: z.record(z.string(), z.string()),
  /** Puzzles that are no longer set, and that someone has work on. Their cells come last. */
  earlierPuzzles: z.array(z.string()),
  /** The session that the whole class is shown, and the name of the student whose it is. */
  presenting: z.string().nullable(),
  presented: z.string().optional(),
  students: z.array(studentRow),
});
export type Dashboard = z.infer<typeof dashboard>;

const studentPuzzle = puzzleSummary.extend({
  /** By their own work alone. */
  isSolved: z.boolean(),
  solvedWith: z.array(z.string()).optional(),
  /** It is no longer set, and they keep it because they had started. */
  isEarlier: z.boolean(),
  /** Their latest work on it, and all of it. */
  session: z.string().optional(),
  sessions: z.array(z.string()),
});
export type StudentPuzzle = z.infer<typeof studentPuzzle>;

/** All that a student is told of the class. */
export const studentView = classSettings.pick({ title: true, isPaused: true }).extend({
  name: z.string(),
  isSignedIn: z.boolean(),
  isHandRaised: z.boolean(),
  /** How long their page should wait before it asks again. */
  pollMs: z.number(),
  /** Changes whenever the class's rules for the agent do, so that the page asks for them again. */
  rules: z.string(),
  puzzles: z.array(studentPuzzle),
  presenting: z
    .object({ session: z.string(), viewToken: z.string(), name: z.string(), isYours: z.boolean() })
    .optional(),
});
export type StudentView = z.infer<typeof studentView>;
