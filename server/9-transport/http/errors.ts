import type { ServerResponse } from 'node:http';
import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { Refusal } from '@/lib/refusal';
import { Conflict, Forbidden, InvalidRequest, NotFound, Unavailable } from '@/server/1-core/errors';
import { OverLimit } from '@/server/1-core/limits';
import { logger } from '@/server/1-core/log';
import { storageFault } from '@/server/2-store/faults';
import { Unauthorized } from '@/server/8-features/access/authenticator';
import { TooManyFailures } from '@/server/8-features/access/failure-limiter';
import { RateLimited } from '@/server/8-features/access/rate-limiter';

export class HttpError extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const INTERNAL_FAULT = "Something went wrong in Sidestep. The server's log has the details.";

export function answerError(error: Error, context: Context): Response {
  const { status, code, message } = classify(error);
  if (error instanceof RateLimited) context.header('Retry-After', String(error.retrySeconds));
  if (status === 503) context.header('Retry-After', '1');
  return context.json({ error: { code, message } }, status);
}

/** For a request that is refused before it reaches the API. */
export function writeError(response: ServerResponse, error: unknown): void {
  const { status, code, message } = classify(error);
  response.writeHead(status, {
    'Content-Type': 'application/json',
    'X-Content-Type-Options': 'nosniff',
    ...(status === 503 && { 'Retry-After': '1', Refresh: '1' }),
  });
  response.end(JSON.stringify({ error: { code, message } }));
}

/** The status, code and message that a caller is given. An unexpected error is logged. */
export function classify(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof InvalidRequest || error instanceof Refusal)
    return new HttpError(400, 'invalid_request', error.message);
  if (error instanceof Unauthorized) return new HttpError(401, 'unauthorized', error.message);
  if (error instanceof Conflict) return new HttpError(409, 'conflict', error.message);
  if (error instanceof Forbidden) return new HttpError(403, 'forbidden', error.message);
  if (error instanceof NotFound) return new HttpError(404, 'not_found', error.message);
  if (error instanceof TooManyFailures)
    return new HttpError(429, 'too_many_failures', error.message);
  if (error instanceof OverLimit) return new HttpError(429, 'over_limit', error.message);
  const outage = Unavailable.within(error);
  if (outage) return new HttpError(503, outage.code, outage.message);
  logger.error({ err: error }, 'a request failed');
  const fault = storageFault(error);
  if (fault) return new HttpError(507, 'storage', fault);
  return new HttpError(500, 'internal', INTERNAL_FAULT);
}

/** Turns a lookup's refusal, which would be a 400, into a 404. */
export async function orNotFound<T>(lookUp: () => T | Promise<T>): Promise<T> {
  try {
    return await lookUp();
  } catch (error) {
    throw error instanceof Refusal ? new NotFound(error.message) : error;
  }
}
