import { z } from 'zod';
import { PROJECT_SECONDS } from '../../running/time-limit';
import { role } from '../actor';
import { newSessionLinks, personName, queryNumber, sessionPage } from '../api';
import { actionResult, activity } from '../protocol';
import { sessionState } from '../session-state';
import { setup, setupFields } from '../setup';
import { solveStatus } from '../test-results';
import type { RouteTable } from './route';

export const fromPuzzle = z.object({
  puzzle: z.string(),
  tour: z.boolean().optional(),
  seconds: setupFields.seconds.optional(),
});

export const uploadedFile = z.union(
  [
    z.string(),
    z.object({
      base64: z
        .string()
        .transform((text) => text.replace(/\s/g, ''))
        .pipe(z.base64()),
    }),
  ],
  'must be text or {"base64": "…"}',
);

export const pythonVersion = z
  .string()
  .regex(/^3\.\d{1,2}(\.\d{1,2})?$/, 'must be a version such as "3.9"');

export const ownCode = z
  .object(setupFields)
  .partial()
  .extend({
    files: z.record(z.string(), uploadedFile).optional(),
    executable: z.array(z.string()).optional().describe('Which of "files" have that bit'),
    zip: z.string().optional(),
    folder: z
      .string()
      .max(255)
      .optional()
      .describe('The name of the folder that held the files, which is kept if it is a package'),
    project: z.boolean().optional().describe(`Whether "seconds" is ${PROJECT_SECONDS} by default`),
    install: z.boolean().optional().describe("Build the project's environment first"),
    python: pythonVersion.optional().describe('The version of that environment'),
  });

export const action = z.object({
  tool: z.string(),
  args: z.unknown().optional(),
  /** The name under which a script shows in the history. A person's credential has its own. */
  as: personName.optional(),
});

export const SESSION_ROUTES = {
  'GET /sessions': {
    summary: "The caller's sessions and those shared with it, the most recent first",
    access: 'account',
    query: z.object({
      search: z.string().max(200).optional().describe('Words of the title'),
      offset: queryNumber.optional(),
      limit: queryNumber.min(1).max(500).default(50),
      account: z.string().optional().describe("For the host: list that account's"),
    }),
    answer: sessionPage,
  },
  'POST /imports': {
    summary: 'Import a session or a trajectory',
    access: 'account',
    body: 'raw',
    status: 201,
    answer: newSessionLinks,
  },
  'GET /sessions/:id': {
    summary: 'Its set-up and its state',
    access: 'viewer',
    answer: z.object({
      ...setup.shape,
      ...sessionState.pick({ revision: true, step: true, breakpoints: true, watches: true }).shape,
      id: z.string(),
      role,
      seconds: z.number(),
      solved: z.boolean(),
      status: solveStatus,
    }),
  },
  'DELETE /sessions/:id': { summary: 'Delete it for good', access: 'owner' },
  'POST /sessions/:id/actions': {
    summary: 'Use a tool',
    access: 'controller',
    body: action,
    answer: actionResult,
    isSlow: true,
  },
  'POST /sessions/:id/sandbox': {
    summary: 'Wait until its sandbox runs, or learn why it cannot',
    access: 'controller',
    answer: z.object({ python: z.string() }),
    isSlow: true,
  },
  'GET /sessions/:id/activities': {
    summary: 'What is under way, and how far it has come',
    access: 'viewer',
    answer: z.object({ activities: z.array(activity) }),
  },
  'POST /sessions/:id/activities/:activity/cancel': {
    summary: 'Cancel a run that is under way',
    access: 'controller',
  },
} satisfies RouteTable;
