import { z } from 'zod';
import type { ServerInfo } from '@/lib/contract/protocol';
import { ROUTES } from '@/lib/contract/routes';
import type { SERVER_ROUTES } from '@/lib/contract/routes/server';
import { action } from '@/lib/contract/routes/sessions';
import { messageOf } from '@/lib/refusal';
import { storageFault } from '@/server/2-store/faults';
import type { Store } from '@/server/2-store/store';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import { specsOf, TOOLS } from '@/server/5-tools/registry';
import type { Sessions } from '@/server/7-session/sessions';
import type { Metrics } from '@/server/8-features/metrics';
import { HttpError } from '../errors';
import type { Handlers } from '../handler';
import { openApiAnswer } from '../openapi';
import { exportQuery } from './history';

const FULL_DISK =
  "The server's disk is full, so sessions cannot start and commands are refused. Sessions can still be read, exported and deleted.";

const toolCall = z.union(
  [...TOOLS.values()].map(({ name, description, args }) =>
    action.extend({ tool: z.literal(name), args: args.optional() }).describe(description),
  ),
);

/** The contract, with the tools and the formats, which only the server's registries know. */
const DESCRIBED_ROUTES = {
  ...ROUTES,
  'POST /sessions/:id/actions': { ...ROUTES['POST /sessions/:id/actions'], body: toolCall },
  'GET /sessions/:id/export': { ...ROUTES['GET /sessions/:id/export'], query: exportQuery },
};

export function serverHandlers(
  info: ServerInfo,
  store: Store,
  sandboxes: SandboxPool,
  sessions: Sessions,
  metrics: Metrics,
  isCutOff: () => boolean,
): Handlers<typeof SERVER_ROUTES> {
  const answerOpenApi = openApiAnswer(DESCRIBED_ROUTES, '/api');
  return {
    'GET /health': async () => {
      await sandboxes.backend.check?.().catch((error: unknown) => {
        throw new HttpError(503, 'no_sandbox', `Sessions cannot start: ${messageOf(error)}`);
      });
      await store.checkRoom().catch((error: unknown) => {
        throw storageFault(error) ? new HttpError(503, 'storage', FULL_DISK) : error;
      });
      return info;
    },
    // While no server has the database, each is as good as another, and can say what is wrong.
    'GET /ready': () => {
      if (isCutOff())
        throw new HttpError(
          503,
          'cut_off',
          'The other servers reach the database, and this one does not.',
        );
      return info;
    },
    'GET /tools': () => ({ tools: specsOf([...TOOLS.keys()]) }),
    'GET /openapi.json': ({ context }) => answerOpenApi(context),
    'GET /metrics': async ({ context }) =>
      context.text(await metrics.text(sessions, sandboxes), 200, {
        'Content-Type': 'text/plain; version=0.0.4',
      }),
    'GET /server': () => info,
  };
}
