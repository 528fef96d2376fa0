import { availableParallelism } from 'node:os';
import { Refusal } from '@/lib/refusal';
import { deferred, type Deferred } from '@/server/1-core/async';
import type { Environment } from '@/server/1-core/environment';
import type { Revision } from '@/server/2-store/revision';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import { prepareSandbox, type Scratch } from '@/server/3-sandbox/prepare';
import { compileRuntime } from '@/server/3-sandbox/runtime-bytecode';
import type { Sandbox } from '@/server/3-sandbox/sandbox';

/** More than the cores, so that a check which sleeps or hangs does not hold up the rest. */
const MAX_WORKERS = Math.max(4, 2 * availableParallelism());
const LINGER_MS = 1000;
const STOPPING = 'The server is shutting down.';

interface Job {
  /** The same for jobs that can share a sandbox. */
  kind: string;
  environment: Environment;
  first: Revision;
  work(scratch: Scratch): Promise<unknown>;
  done: Deferred<unknown>;
}

/**
 * Runs checks in sandboxes that no session ever uses. Starting a container costs several times as
 * much as a check, so one is reused for queued checks if it can be verified to be unchanged.
 */
export class CheckRunner {
  private readonly queue: Job[] = [];
  private readonly idle = new Map<Deferred<Job | undefined>, string>();
  private readonly inUse = new Set<Sandbox>();
  private workers = 0;
  private closed = false;

  constructor(private readonly sandboxes: SandboxPool) {}

  /** The environment's set-up commands run on the files of `first`. */
  run<T>(
    environment: Environment,
    first: Revision,
    work: (scratch: Scratch) => Promise<T>,
  ): Promise<T> {
    const kind = JSON.stringify([environment, environment.setup?.length && first.id]);
    const job = { kind, environment, first, work, done: deferred<unknown>() };
    const [waiting] = [...this.idle].find(([, each]) => each === kind) ?? [];
    if (waiting) this.wake(waiting, job);
    else {
      this.queue.push(job);
      for (const other of this.idle.keys()) this.wake(other);
      this.startWorkers();
    }
    return job.done.promise as Promise<T>;
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const waiting of this.idle.keys()) this.wake(waiting);
    for (const { done } of this.queue.splice(0)) done.reject(new Refusal(STOPPING));
    await Promise.all([...this.inUse].map((sandbox) => sandbox.close()));
  }

  private startWorkers(): void {
    for (let job; this.workers < MAX_WORKERS && (job = this.queue.shift());) {
      const start = job;
      this.workers++;
      void this.sandboxes
        .lend(start.environment, (sandbox) => {
          this.inUse.add(sandbox);
          return this.workIn(sandbox, start).finally(() => this.inUse.delete(sandbox));
        })
        .catch(start.done.reject)
        .finally(() => {
          this.workers--;
          this.startWorkers();
        });
    }
  }

  private async workIn(sandbox: Sandbox, start: Job): Promise<void> {
    if (this.closed) throw new Refusal(STOPPING);
    const scratch = await prepareSandbox(sandbox, start.environment, start.first);
    const isSealed = await seal(sandbox);
    for (let job: Job | undefined = start; job;) {
      const result = job.work(scratch);
      await result.catch(() => {});
      const isClean = isSealed && (await ask(sandbox, 'wipe'));
      const next: Promise<Job | undefined> | undefined = isClean ? this.next(job.kind) : undefined;
      // Settle only now, so that the caller's next job finds this sandbox free.
      result.then(job.done.resolve, job.done.reject);
      job = await next;
    }
  }

  private async next(kind: string): Promise<Job | undefined> {
    const [head] = this.queue;
    if (head) return head.kind === kind ? this.queue.shift() : undefined;
    if (this.closed || this.sandboxes.counts.waiting) return undefined;
    const waiting = deferred<Job | undefined>();
    this.idle.set(waiting, kind);
    const timer = setTimeout(() => this.wake(waiting), LINGER_MS);
    return waiting.promise.finally(() => clearTimeout(timer));
  }

  private wake(waiting: Deferred<Job | undefined>, job?: Job): void {
    this.idle.delete(waiting);
    waiting.resolve(job);
  }
}

/** Only a container can be sealed, and the other kinds are cheap to start. */
async function seal(sandbox: Sandbox): Promise<boolean> {
  if (sandbox.backend.isolation !== 'container') return false;
  await compileRuntime(sandbox);
  return ask(sandbox, 'seal');
}

async function ask(sandbox: Sandbox, type: 'seal' | 'wipe'): Promise<boolean> {
  try {
    return (await sandbox.request({ type, folder: 'copy' })).result === true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}
