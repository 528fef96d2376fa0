import type { z } from 'zod';

/** A request that is not well formed. Nothing was done, and nothing enters the history. */
export class InvalidRequest extends Error {}

/** A request that no longer fits the session's state, which has changed since it was made. */
export class Conflict extends Error {}

/** A request that this person may not make. */
export class Forbidden extends Error {}

export class NotFound extends Error {}

/** Something that the server needs is away for now. The same request may work in a moment. */
export class Unavailable extends Error {
  constructor(
    readonly code: string,
    message: string,
    cause?: unknown,
  ) {
    super(message, { cause });
  }

  /** Drizzle wraps what its driver throws. */
  static within(error: unknown): Unavailable | undefined {
    if (error instanceof Unavailable) return error;
    return error instanceof Error ? Unavailable.within(error.cause) : undefined;
  }
}

export class Stopping extends Unavailable {
  constructor() {
    super('stopping', 'Sidestep is stopping.');
  }
}

export class SessionMoved extends Unavailable {
  constructor() {
    super(
      'session_moved',
      'This session is moving to another server. Its history shows whether your command ran. Try again in a moment.',
    );
  }
}

export function parseOrThrow<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.infer<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 3).map(({ path, message }) => {
    const place = path.map(String).join('.').slice(0, 200);
    return (
      (place && `${place}: `) +
      message
        .replace(/^Invalid input: /, '')
        .replace(/, received undefined$/, ', but it is missing')
    );
  });
  throw new InvalidRequest(`${what}: ${problems.join('; ')}.`);
}
