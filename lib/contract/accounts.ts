import { z } from 'zod';
import { count, text } from './fields';

/** What the host lets one account use. */
export const quota = z.object({
  sandboxes: z.int().min(1),
  /** For the students of its classes, together. */
  classSandboxes: z.int().min(1),
  storageMb: z.number().min(0),
  /** Of the host's models, in a calendar month. */
  tokens: count,
  /** An install runs code that has a network, and the package index's credentials. */
  mayInstall: z.boolean(),
});
export type Quota = z.infer<typeof quota>;

const usage = z.object({
  sandboxes: count,
  classSandboxes: count,
  bytes: count,
  tokens: count,
  cost: z.number(),
  sessions: count,
  classes: count,
});

export const accountName = z.object({ id: text, name: text, email: text.nullable() });
export type AccountName = z.infer<typeof accountName>;

export const accountView = accountName.extend({
  createdAt: text,
  /** It signs in at the provider, and not by a link. */
  usesProvider: z.boolean(),
  /** The host has removed it, and its person cannot sign in for a new one. */
  isBlocked: z.boolean(),
  hasOwnModels: z.boolean(),
  quota,
  usage,
});
export type AccountView = z.infer<typeof accountView>;

export const apiToken = z.object({ id: text, label: text, createdAt: text });
export type ApiToken = z.infer<typeof apiToken>;

export const auditEntry = z.object({ id: count, at: text, by: text, text });
export type AuditEntry = z.infer<typeof auditEntry>;
