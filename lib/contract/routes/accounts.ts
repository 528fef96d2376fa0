import { z } from 'zod';
import { accountView, apiToken, auditEntry, quota } from '../accounts';
import { membership, personName, queryNumber } from '../api';
import { text } from '../fields';
import { withCommon, type RouteTable } from './route';

const link = z.object({ url: text.describe('It signs one browser in, within a week') });
const secret = z.object({ token: text.max(200) });

export const ACCOUNTS_ROUTES = withCommon({ access: 'host' } as const, {
  'GET /accounts': {
    summary: 'The accounts, and what each uses',
    answer: z.object({ accounts: z.array(accountView), warnings: z.array(text) }),
  },
  'POST /accounts': {
    summary: 'Create an account',
    body: z.object({ name: personName }),
    status: 201,
    answer: link.extend({ id: text, token: text.describe('An API token') }),
  },
  'POST /accounts/invitations': {
    summary: 'Create one that has a link, and no API token',
    body: z.object({ name: personName }),
    status: 201,
    answer: link,
    isUnlisted: true,
  },
  'PATCH /accounts/:account': {
    summary: 'Change what it may use',
    body: quota.partial().strict(),
    answer: accountView,
  },
  'POST /accounts/:account/invitations': {
    summary: 'A new link for it',
    status: 201,
    answer: link,
  },
  'DELETE /accounts/:account': {
    summary: 'Remove it',
    query: z.object({
      heir: text.default('host').describe('Who gets what it owns: "host", an account, or "nobody"'),
    }),
  },
  'GET /audit': {
    summary: 'Changes of access, the newest first',
    query: z.object({ before: queryNumber.optional().describe("An entry's id") }),
    answer: z.object({ entries: z.array(auditEntry), more: z.boolean() }),
  },
}) satisfies RouteTable;

/** An account's own. The host has none, and is refused all but the first. */
export const OWN_ACCOUNT_ROUTES = withCommon({ access: 'account' } as const, {
  'GET /account': {
    summary: "The caller's account, unless it is the host",
    answer: z.object({ account: accountView.optional(), tokens: z.array(apiToken) }),
  },
  'POST /account/tokens': {
    summary: 'Make an API token',
    body: z.object({ label: personName }),
    status: 201,
    answer: apiToken.extend(secret.shape),
  },
  'DELETE /account/tokens/:token': { summary: 'Revoke one, by its id' },
  'POST /account/invitations': {
    summary: 'A link that signs another browser in',
    status: 201,
    answer: link,
    isUnlisted: true,
  },
  'POST /account/shared': {
    summary: "Join a session by a link's token, which then lists it as shared",
    body: secret,
    answer: membership.omit({ token: true }),
  },
  'POST /account/sign-out': {
    summary: 'End this token, or all browsers’ too',
    query: z.object({ everywhere: z.literal('').optional() }),
    isUnlisted: true,
  },
  'GET /account/export': { summary: 'All that it owns, as a zip', answer: 'raw' },
  'DELETE /account': { summary: 'Delete it, and all that it owns' },
}) satisfies RouteTable;

const forAnyone = { access: 'anyone', isUnlisted: true, maxBytes: 32_768 } as const;

export const SIGN_IN_ROUTES = withCommon(forAnyone, {
  'GET /sign-in': {
    summary: "The provider's host name, if there is one",
    answer: z.object({ provider: text.optional() }),
  },
  'POST /sign-in/start': {
    summary: 'Where to sign in, for an account or with a code for a class',
    body: z.object({ classCode: text.max(100).optional(), asksAgain: z.boolean().optional() }),
    answer: z.object({ url: text, ticket: text }),
  },
  'POST /sign-in/finish': {
    summary: "Trade the ticket and the provider's answer for a token",
    body: z.object({ ticket: text, answer: text }),
    answer: z.union([z.object({ membership }), z.object({ classCode: text, token: text })]),
  },
  'POST /sign-in/invitation': {
    summary: "Trade an invitation for a browser's token",
    body: secret,
    answer: membership,
  },
}) satisfies RouteTable;
