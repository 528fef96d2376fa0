import { z } from 'zod';
import { newSessionLinks, queryNumber } from '../api';
import { benchmarkRequest } from '../benchmarks';
import { setupFields } from '../setup';
import type { RouteTable } from './route';
import { fromPuzzle, ownCode, pythonVersion } from './sessions';

export const fromGit = ownCode
  .omit({ files: true, executable: true, zip: true, folder: true })
  .extend({
    git: z.object({
      url: z.string().trim().min(1).max(2000),
      ref: z.string().trim().min(1).max(255).optional().describe('A branch, a tag or a commit'),
    }),
  });

export const fromBenchmark = z.object({
  benchmark: benchmarkRequest,
  title: setupFields.title.optional(),
  run: setupFields.run.optional(),
  seconds: setupFields.seconds.optional(),
});

export const pruneRequest = z
  .object({ ids: z.array(z.string().max(100)), dryRun: z.boolean() })
  .partial();
export type PruneRequest = z.infer<typeof pruneRequest>;

const cachedEnvironment = z.object({
  id: z.string(),
  title: z.string().describe('The project, or the image of a benchmark task'),
  version: z.string().describe('Of its Python'),
  bytes: z.int(),
  usedAt: z.string(),
  isInUse: z.boolean(),
  isRemoved: z.boolean(),
});
export type CachedEnvironment = z.infer<typeof cachedEnvironment>;

export const followed = z.object({
  progress: z
    .string()
    .regex(/^[\w-]{1,100}$/, 'must be letters, digits and dashes')
    .optional()
    .describe('A key of your choice, with which GET /api/progress/KEY follows this request'),
});

/** The requests that prepare an environment, and so can take minutes. */
export const OPENING_ROUTES = {
  'POST /sessions': {
    summary: 'Create a session',
    access: 'account',
    query: followed.extend({
      spread: z
        .string()
        .optional()
        .describe('In a cluster, the servers then take such sessions in turn'),
    }),
    body: z.union([fromPuzzle, ownCode, fromGit, fromBenchmark]),
    streamsBody: true,
    status: 201,
    answer: newSessionLinks,
    isSlow: true,
  },
} satisfies RouteTable;

export const INSTALL_ROUTES = {
  'POST /sessions/:id/packages': {
    summary: 'Install packages, or the project',
    access: 'account',
    query: followed,
    body: z
      .object({
        add: z.string().max(20_000),
        fromFile: z.boolean(),
        project: z.boolean().describe('Install the project itself, with all that it asks for'),
        python: pythonVersion,
      })
      .partial(),
    answer: z.object({ requirements: z.array(z.string()) }),
    isSlow: 'if followed',
  },
  'POST /prune': {
    summary: 'List the cached environments, and remove those that are not in use',
    access: 'host',
    body: pruneRequest,
    answer: z.object({ environments: z.array(cachedEnvironment) }),
  },
} satisfies RouteTable;

export const PROGRESS_ROUTES = {
  'GET /progress/:key': {
    summary: 'How far a request has come, and its log from an offset',
    access: 'account',
    query: z.object({ after: queryNumber.optional() }),
    answer: z.object({ step: z.string(), log: z.string(), end: z.int() }),
    isUnlisted: true,
  },
  'POST /progress/:key/cancel': {
    summary: 'Cancel that request',
    access: 'account',
    isUnlisted: true,
  },
} satisfies RouteTable;
