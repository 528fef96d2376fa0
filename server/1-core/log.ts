import { pino, stdTimeFunctions } from 'pino';
import { Refusal } from '@/lib/refusal';
import { Unavailable } from './errors';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** One JSON object a line, on stderr, for the host. What a user should know goes to the page. */
export const logger = pino(
  {
    base: undefined,
    level: 'warn',
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    serializers: { err: describeError },
  },
  process.stderr,
);

/** Leaves out the values that a failed query's message lists, which may be tokens or someone's code. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, stack = '', code, cause } = error as NodeJS.ErrnoException;
  return {
    name,
    code,
    message: message.split('\nparams:')[0],
    stack: stack
      .replace(message, '')
      .match(/^ +at .*/gm)
      ?.map((line) => line.trim()),
    cause: cause === undefined ? undefined : describeError(cause),
  };
}

/** A refusal or an outage is only info, because it is expected and reported elsewhere. */
export function logFailure(error: unknown, what: string, fields: object = {}): void {
  const isExpected = error instanceof Refusal || Unavailable.within(error);
  logger[isExpected ? 'info' : 'error']({ err: error, ...fields }, `${what} failed`);
}

/** For work that nobody awaits. */
export function inBackground(work: Promise<unknown>, what: string): void {
  work.catch((error: unknown) => logFailure(error, what));
}
