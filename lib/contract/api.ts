import { z } from 'zod';
import { MAX_NAME_CHARS } from './constants';
import { contender } from './events';
import { person } from './presence';
import { agentRun } from './runs';
import { solveStatus } from './test-results';

// What several routes take or answer with.

export const errorAnswer = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
export type ErrorAnswer = z.infer<typeof errorAnswer>;

export const queryNumber = z.coerce.number<number>().int().min(0);

export const personName = z
  .string()
  .overwrite((name) =>
    name
      .toWellFormed()
      .replace(/[\p{Cc}\s]+/gu, ' ')
      .trim(),
  )
  .min(1)
  .max(MAX_NAME_CHARS);

const links = z.object({
  token: z.string(),
  url: z.string(),
  viewToken: z.string(),
  viewUrl: z.string(),
  ownerToken: z.string(),
});

/** A link is missing if it is revoked, or is of a higher role than the caller's. */
const sessionLinks = links.partial().extend({ id: z.string() });
export type SessionLinks = z.infer<typeof sessionLinks>;

/** On the host's keys, by a session's guests, in their forks too. */
const guestSpending = z.object({
  allowed: z.boolean(),
  maxTokens: z.int().nullable(),
  tokens: z.int(),
  cost: z.number(),
});
export type GuestSpending = z.infer<typeof guestSpending>;
export type SpendingLimits = Partial<Pick<GuestSpending, 'allowed' | 'maxTokens'>>;

export const sharing = sessionLinks.extend({
  /** To newcomers. */
  closed: z.boolean(),
  /** Whether whoever has the control link can run a model on the host's key now. */
  spendsHostKey: z.boolean(),
  /** For the host, if the server lets guests spend at all. */
  spending: guestSpending.optional(),
});
export type Sharing = z.infer<typeof sharing>;

/** One person's own token, with their role and their name. */
export const membership = person.extend({ token: z.string() });
export type Membership = z.infer<typeof membership> & {
  /** Of the class that the page came from. Only the page sets it. */
  classCode?: string;
};

export const newSessionLinks = links.extend({ id: z.string(), membership: membership.optional() });
export type NewSessionLinks = z.infer<typeof newSessionLinks>;

/** A viewer gets no control token. */
export const contenderLinks = contender.extend({
  result: agentRun,
  token: z.string().optional(),
  viewToken: z.string().optional(),
});
export type ContenderLinks = z.infer<typeof contenderLinks>;

const sessionSummary = z.object({
  id: z.string(),
  title: z.string(),
  updatedAt: z.string(),
  steps: z.int(),
  solved: z.boolean(),
  /** Null until a session that 0.2.0 or older stored takes a step. */
  status: solveStatus.nullish(),
  /** The session that it was forked from, at which step, and the name of who did it. */
  parent: z.string().nullish(),
  forkedAt: z.int().nullish(),
  forkedBy: z.string().nullish(),
});
export type SessionSummary = z.infer<typeof sessionSummary>;
export const sessionList = z.object({ sessions: z.array(sessionSummary) });

/** `sharedBy` is the name of the owner of a session that is not the caller's own. */
const listedSession = sessionSummary.extend({ sharedBy: z.string().optional() });
export type ListedSession = z.infer<typeof listedSession>;
export const sessionPage = z.object({ sessions: z.array(listedSession), total: z.int() });

export const fileEntry = z.object({ path: z.string(), size: z.int() });
export type FileEntry = z.infer<typeof fileEntry>;

export const fileContent = fileEntry.extend({
  /** Null for a file that the editor cannot show. */
  text: z.string().nullable(),
  isLocked: z.boolean().optional(),
});
export type FileContent = z.infer<typeof fileContent>;
