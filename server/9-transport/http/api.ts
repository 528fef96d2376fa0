import { finished } from 'node:stream/promises';
import type { HttpBindings } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { ROUTES, type RouteKey } from '@/lib/contract/routes';
import type { Route } from '@/lib/contract/routes/route';
import { shorten } from '@/lib/text';
import { NotFound } from '@/server/1-core/errors';
import type { Limits } from '@/server/1-core/limits';
import { Unauthorized } from '@/server/8-features/access/authenticator';
import type { Metrics } from '@/server/8-features/metrics';
import { addressOf, authorize, type Authorities } from './authorize';
import { answerError } from './errors';
import type { Handlers } from './handler';
import { observe } from './observe';
import { readBody, readQuery } from './request';
import { slowAnswer } from './slow-answer';

interface ApiParts extends Authorities {
  handlers: Handlers;
  limits: Limits;
  metrics: Metrics;
  onAccessChanged(): Promise<void>;
}

/** A change below one of these can take away someone's access, or what they may spend. */
const ACCESS_PATHS = [
  '/settings',
  '/account/*',
  '/accounts/*',
  '/classes/*',
  '/sessions/:id/links/*',
  '/sessions/:id/people/*',
];

/** Only a caller who is let in is told that a route does not exist. */
const FALLBACKS = { '/sessions/:id/*': 'viewer', '/classes/*': 'account', '/*': 'viewer' } as const;

/** Serves the contract's routes: each request is authorized, then validated, then handled. */
export function createApi(parts: ApiParts): Hono {
  const api = new Hono().basePath('/api');
  api.onError((error, context) =>
    answerError(
      error instanceof Unauthorized ? parts.failures.count(addressOf(context), error) : error,
      context,
    ),
  );
  api.notFound((context) => answerError(noRoute(context), context));
  api.use(observe(parts.metrics), async (context, next) => {
    context.set('limits', parts.limits);
    context.header('Cache-Control', 'no-store');
    context.header('X-Content-Type-Options', 'nosniff');
    await next();
  });
  for (const path of ACCESS_PATHS)
    api.use(path, async (context, next) => {
      await next();
      if (context.req.method !== 'GET' && context.res.ok) await parts.onAccessChanged();
    });

  for (const [key, route] of Object.entries<Route>(ROUTES)) {
    const [method = '', path = ''] = key.split(' ');
    api.on(method, withPatterns(path, route), async (context) => {
      const request = {
        ...(await authorize(parts, context, path, route.access)),
        ...(await validate(context, route)),
        params: context.req.param(),
        context,
      };
      const handle = parts.handlers[key as RouteKey] as (request: object) => Promise<object>;
      return respond(context, route, handle(request));
    });
  }

  for (const [path, access] of Object.entries(FALLBACKS))
    api.all(path, async (context) => {
      await authorize(parts, context, path, access);
      throw noRoute(context);
    });
  return api;
}

function withPatterns(path: string, { patterns }: Route): string {
  return path.replace(/:(\w+)/g, (param, name: string) =>
    patterns?.[name] ? `${param}{${patterns[name]}}` : param,
  );
}

async function validate(context: Context, { query, body, streamsBody, maxBytes }: Route) {
  const isParsed = body && body !== 'raw' && !streamsBody;
  return {
    query: query && readQuery(context, query),
    body: isParsed ? await readBody(context, body, maxBytes) : undefined,
  };
}

async function respond(context: Context, route: Route, result: Promise<object>): Promise<Response> {
  if (route.isSlow === true || (route.isSlow && context.req.query('progress'))) {
    // A slow upload is no silence, and a fault in it deserves its own status.
    if (route.streamsBody)
      await Promise.race([
        result,
        finished((context.env as HttpBindings).incoming).catch(() => {}),
      ]);
    context.status(route.status ?? 200);
    return slowAnswer(context, result);
  }
  const answer = await result;
  if (route.answer === 'raw') return answer as Response;
  return route.answer ? context.json(answer, route.status ?? 200) : context.body(null, 204);
}

function noRoute({ req }: Context): NotFound {
  return new NotFound(`There is no route ${req.method} ${shorten(req.path, 100)}.`);
}
