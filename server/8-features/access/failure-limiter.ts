import { LRUCache } from 'lru-cache';
import { describeLimit, type Limits } from '@/server/1-core/limits';
import { RateLimited } from './rate-limiter';

const WINDOW_MS = 60_000;
const KNOWN_CODE_MS = 24 * 60 * 60_000;

export class TooManyFailures extends RateLimited {}

/**
 * Counts, by address, the attempts that had no valid token or code. A classroom shares an address, so
 * a valid token is never refused, and nor is a class's code that has worked from there.
 */
export class FailureLimiter {
  private readonly failures = new LRUCache<string, number>({
    max: 50_000,
    ttl: WINDOW_MS,
    noUpdateTTL: true,
  });
  private readonly knownCodes = new LRUCache<string, true>({ max: 50_000, ttl: KNOWN_CODE_MS });

  constructor(private readonly limits: Limits) {}

  /** Gives back the error, or one that tells them to wait. */
  count(address: string, error: Error): Error {
    this.failures.set(address, (this.failures.get(address) ?? 0) + 1);
    return this.refusalFor(address, 0) ?? error;
  }

  /** A code is short enough to guess, so past the limit a right guess gets no other answer. */
  checkCode(address: string, code: string): void {
    const refusal = !this.knownCodes.has(`${address} ${code}`) && this.refusalFor(address, 1);
    if (refusal) throw refusal;
  }

  noteCode(address: string, code: string): void {
    this.knownCodes.set(`${address} ${code}`, true);
  }

  private refusalFor(address: string, coming: number): Error | undefined {
    if ((this.failures.get(address) ?? 0) + coming <= this.limits.failuresPerMinute)
      return undefined;
    const seconds = Math.ceil(this.failures.getRemainingTTL(address) / 1000);
    return new TooManyFailures(
      `Too many attempts from this address had a wrong token or code. Try again in ${seconds} s. ${describeLimit(this.limits, 'failuresPerMinute')}`,
      seconds,
    );
  }
}
