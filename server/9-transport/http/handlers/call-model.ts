import { pipeline } from 'node:stream/promises';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { BUILTIN } from '@/lib/agent/runs';
import { shorten } from '@/lib/text';
import { Forbidden, NotFound } from '@/server/1-core/errors';
import { DEFAULT_URLS, type Upstreams } from '@/server/6-agents/models/providers';
import { chat } from '@/server/6-agents/outside/dialects/chat';
import type { Dialect } from '@/server/6-agents/outside/dialects/dialect';
import { messages } from '@/server/6-agents/outside/dialects/messages';
import { responses } from '@/server/6-agents/outside/dialects/responses';
import { forward, forwardableHeaders, UpstreamFailure } from '@/server/6-agents/outside/upstream';
import { classify, HttpError } from '../errors';
import type { RouteRequest } from '../handler';
import { readBytes } from '../request';

/** Anthropic's own limit, which a prompt with images can reach. */
const MAX_PROMPT_BYTES = 32 * 1024 * 1024;

const DIALECTS = new Map<string, Dialect>([
  ['POST openai chat/completions', chat],
  ['POST openai responses', responses],
  ['POST anthropic messages', messages],
]);
/** The only other requests that are passed on. They add no step to the history. */
const PASSED_ON =
  /^(GET \w+ models(\/\w[\w.:-]*)*|POST openai embeddings|POST anthropic messages\/count_tokens)$/;

/** Passes an attached agent's request to its model's provider, and streams the answer back. */
export async function callModel({
  attachment,
  policy,
  params,
  context,
}: RouteRequest<'ALL /attached/:token/:provider/v1/:route'>): Promise<Response> {
  const { incoming, outgoing } = context.env as HttpBindings;
  const { method, raw, url } = context.req;
  const { provider, route } = params as { provider: keyof Upstreams; route: string };
  const dialect = DIALECTS.get(`${method} ${provider} ${route}`);
  if (!dialect && !PASSED_ON.test(`${method} ${provider} ${route}`))
    throw new NotFound(`Sidestep does not pass on ${method} /${shorten(route, 100)}.`);
  const upstream = policy.catalog.upstreams()[provider];
  // A provider charges the agent's own key, but a server that the host set up may need no key.
  if (policy.onlyModel === BUILTIN && upstream !== DEFAULT_URLS[provider])
    throw new Forbidden("The host has not let guests use this server's models.");

  // What an agent spends on its own key counts against a cap only in a class.
  const isCounted =
    attachment.outsideAgent.workbench.isInClass || upstream !== DEFAULT_URLS[provider];

  const request = {
    url: `${upstream}/${route}${new URL(url).search}`,
    method,
    headers: incoming.headers,
    body: await readBytes(context, MAX_PROMPT_BYTES),
  };
  const begin = (status: number, headers: Record<string, string>) => {
    outgoing.writeHead(status, {
      ...headers,
      'X-Accel-Buffering': 'no',
      'Content-Security-Policy': 'sandbox',
    });
    return (chunk: Buffer): void => void outgoing.write(chunk);
  };
  try {
    if (dialect) {
      const answer = await attachment.ask(
        dialect,
        request,
        { signal: raw.signal, begin },
        isCounted ? policy.allowance : undefined,
      );
      if (answer && !outgoing.headersSent) begin(answer.status, answer.headers)(answer.body);
      outgoing.end();
    } else {
      const answer = await forward(request, raw.signal);
      begin(answer.statusCode ?? 502, forwardableHeaders(answer.headers));
      await pipeline(answer, outgoing).catch(() => {});
    }
  } catch (error) {
    const failure =
      error instanceof UpstreamFailure
        ? new HttpError(502, 'upstream', error.message)
        : classify(error);
    // The providers' clients would try a 409 again, and a stopped run stays stopped.
    if (failure.status === 409) context.header('X-Should-Retry', 'false');
    if (!outgoing.headersSent) throw failure;
    outgoing.destroy();
  }
  return RESPONSE_ALREADY_SENT;
}
