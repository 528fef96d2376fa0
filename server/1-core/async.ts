import { Mutex } from 'async-mutex';

export interface Deferred<T = void> {
  promise: Promise<T>;
  resolve: (value: T) => void;
  reject: (error: Error) => void;
}

export function deferred<T = void>(): Deferred<T> {
  const handle = {} as Deferred<T>;
  handle.promise = new Promise((resolve, reject) => Object.assign(handle, { resolve, reject }));
  return handle;
}

/** Whether `promise` resolves within the time. The work behind it goes on either way. */
export async function resolvesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, ms, false)));
  try {
    return await Promise.race([promise.then(() => true), late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Runs a task a little after it is first asked for, once for all requests made meanwhile. */
export class DelayedTask {
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly delayMs: number,
    private readonly task: () => void,
  ) {}

  get isScheduled(): boolean {
    return this.timer !== undefined;
  }

  schedule(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.task();
    }, this.delayMs);
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}

/** Rejects with the signal's reason once it is aborted. The work behind `promise` goes on. */
export async function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  const aborted = deferred<never>();
  const abort = (): void => aborted.reject(signal?.reason as Error);
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);
  try {
    return await Promise.race([aborted.promise, promise]);
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}

/** A lock for each key, which exists only while it is in use. */
export class KeyedMutex {
  private readonly locks = new Map<string, Mutex>();

  async runExclusive<T>(key: string, work: () => Promise<T>): Promise<T> {
    const lock = this.locks.get(key) ?? new Mutex();
    this.locks.set(key, lock);
    try {
      return await lock.runExclusive(work);
    } finally {
      if (!lock.isLocked() && this.locks.get(key) === lock) this.locks.delete(key);
    }
  }
}

/** As `runExclusive`, but the signal ends the wait for the lock. */
export async function exclusively<T>(
  lock: Mutex,
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const turn = lock.acquire();
  try {
    await unlessAborted(turn, signal);
    return await work();
  } finally {
    void turn.then((release) => release());
  }
}
