import { EventEmitter, setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { Refusal } from '@/lib/refusal';
import { plural } from '@/lib/text';
import { deferred, DelayedTask, type Deferred } from '@/server/1-core/async';
import { describeLimit } from '@/server/1-core/limits';
import { inBackground, logger } from '@/server/1-core/log';
import type { Cluster } from '@/server/2-store/cluster';
import { SingleServer } from '@/server/2-store/single-server';
import type { Backend, Progress, Start } from './backend';
import { Environments } from './environments/environments';
import { backendFor, isUsual, type Needs } from './fitting';
import { FairQueue, type Queued, type Share } from './queue';
import { Sandbox } from './sandbox';

/** Refilling waits until no sandbox has been taken for this long, so that it does not slow a class that is starting. */
const REFILL_DELAY_MS = 1000;
const RETRY_DELAY_MS = 10_000;
/** A long queue moves many times a second, so those in it are told their positions only this often. */
const ANNOUNCE_MS = 500;
/** Unless the back end says otherwise. */
const WARMING_AT_ONCE = 2;
/** The most that are kept ready, beyond their sessions, to check the solutions of a class that has arrived. */
const SPARES_FOR_CHECKS = 4;
const LOANS_AT_ONCE = Math.max(6, 3 * availableParallelism());
/** More would only make each of them slow. Loans can take half, so they never block the queue. */
const STARTS_AT_ONCE = 2 * LOANS_AT_ONCE;

const SHUTTING_DOWN = 'The server is shutting down.';

interface Waiter extends Queued {
  backend: Backend;
  progress: Progress;
  signal?: AbortSignal;
  served: Deferred<Sandbox>;
}

/**
 * All the sandboxes of a server: a few kept ready, a cap on their number, and a queue past the cap.
 * It emits `full` when someone has to wait until a session gives one up. In a cluster, the cap and
 * the accounts' shares also bind the sessions of all servers together.
 */
export class SandboxPool extends EventEmitter<{ full: [] }> {
  /** What the cap applies to: each counts from before its start until after its removal. */
  private total = 0;
  private starting = 0;
  private stopping = 0;
  private loans = 0;
  /** Students who have joined, and have yet to take the sandbox that was made ready for them. */
  private arriving = 0;
  private readonly ready: Sandbox[] = [];
  private readonly warming = new Set<Promise<void>>();
  private readonly removals = new Set<Promise<void>>();
  private readonly queue = new FairQueue<Waiter>(() =>
    this.cluster.peers.flatMap(({ shares = [] }) => shares),
  );
  /** By class: its size, how many students have arrived, and when this entry expires. */
  private readonly expected = new Map<string, { size: number; arrived: number; until: number }>();
  private readonly refill = new DelayedTask(REFILL_DELAY_MS, () => this.fill());
  private readonly retry = new DelayedTask(RETRY_DELAY_MS, () => this.fill());
  private readonly announce = new DelayedTask(ANNOUNCE_MS, () =>
    this.reportPositions(this.queue.all),
  );
  private readonly closing = new AbortController();
  private awaitsTurn = false;

  readonly environments: Environments;

  constructor(
    readonly backend: Backend,
    private readonly cluster: Cluster = new SingleServer(),
  ) {
    super();
    setMaxListeners(0, this.closing.signal);
    cluster.report(() => ({ shares: this.queue.uses }));
    cluster.onBeat(() => this.advance());
    // A build can take minutes, so it waits with the sessions and holds up no loan.
    this.environments = new Environments(backend.environments, (builder, progress, signal) =>
      this.enqueue({ backend: builder, isLoan: false, progress }, signal),
    );
  }

  get counts(): Record<'used' | 'ready' | 'waiting', number> {
    const { total, ready, warming, queue } = this;
    return {
      used: total - ready.length - warming.size,
      ready: ready.length,
      waiting: queue.all.length,
    };
  }

  /** By share, how many sandboxes its own sessions would have to give up. */
  get shortfallOfShares(): Map<string, number> {
    return this.queue.capped;
  }

  heldBy(share: string): number {
    return this.queue.heldBy(share);
  }

  /** How many sandboxes sessions would have to give up for the queue to keep moving. */
  get shortfall(): number {
    const { due: waiters } = this.queue;
    const loans = waiters.filter(({ isLoan }) => isLoan).length;
    // Loans past their own cap will reuse the slots of earlier loans.
    const due = waiters.length - loans + Math.min(loans, LOANS_AT_ONCE - this.loans);
    const coming = this.room + this.stopping + this.ready.length + this.warming.size;
    const all = this.cluster.isShared ? this.queue.totals : { held: 0, due: 0 };
    const inCluster = Math.min(all.due, all.held + all.due - this.backend.limits.sandboxes);
    return Math.max(0, Math.min(due, STARTS_AT_ONCE) - coming, Math.min(inCluster, STARTS_AT_ONCE));
  }

  /** A sandbox that nothing has run in, for a session to keep. It waits in the queue if the server is full. */
  open(needs: Needs, progress: Progress, signal: AbortSignal, share?: Share): Promise<Sandbox> {
    return this.take(needs, { isLoan: false, progress, share }, signal);
  }

  /** Lends a new sandbox for one short job, such as a check. A loan goes ahead of the sessions in the queue. */
  async lend<T>(
    needs: Needs,
    work: (sandbox: Sandbox) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const sandbox = await this.take(needs, { isLoan: true, progress: () => {} }, signal);
    try {
      return await work(sandbox);
    } finally {
      this.discard(sandbox);
      this.endLoan();
    }
  }

  /** Keeps sandboxes ready for a group of this size, until the idle time passes with no further call. */
  expect(group: string, size: number, isNew = false): void {
    const known = isNew ? undefined : this.expected.get(group);
    const until = Date.now() + this.backend.limits.idleMinutes * 60_000;
    // Its members come to each server in turn.
    size = Math.ceil(size / (1 + this.cluster.peers.filter(({ url }) => url).length));
    this.expected.set(group, { size, arrived: known?.arrived ?? 0, until });
    if (!known) this.fill();
  }

  /** A member of an expected group has arrived. A ready sandbox is kept for them until `served` settles. */
  arrived(group: string, served: Promise<unknown>): void {
    const known = this.expected.get(group);
    if (known && known.arrived < known.size) known.arrived++;
    this.arriving++;
    void Promise.allSettled([served]).then(() => this.arriving--);
  }

  /** Starts or removes ready sandboxes, until there are as many as are wanted. */
  fill(): void {
    if (this.closed || this.queue.due.length) return;
    let wanted = this.backend.limits.warmSandboxes;
    for (const [group, { size, arrived, until }] of this.expected) {
      if (until < Date.now()) this.expected.delete(group);
      else if (wanted)
        wanted += size - arrived + Math.min(SPARES_FOR_CHECKS, Math.floor(arrived / 2));
    }
    for (const spare of this.ready.splice(wanted + this.arriving)) this.discard(spare);
    while (
      this.warming.size < (this.backend.warmsAtOnce ?? WARMING_AT_ONCE) &&
      this.ready.length + this.warming.size < wanted &&
      this.room > 0
    ) {
      const warming = this.start(this.backend, { signal: this.closing.signal })
        .catch((error: unknown) => {
          if (this.closed) return;
          logger.warn({ err: error }, 'a sandbox could not be made ready');
          this.retry.schedule();
        })
        .then((sandbox) => {
          this.warming.delete(warming);
          if (sandbox?.isAlive) this.ready.push(sandbox);
          this.advance();
          this.tidy();
        });
      this.warming.add(warming);
    }
  }

  /** Calls `fill`, unless a call is already scheduled. */
  tidy(): void {
    if (!this.refill.isScheduled && !this.retry.isScheduled) this.fill();
  }

  async close(): Promise<void> {
    this.closing.abort(new Refusal(SHUTTING_DOWN));
    for (const task of [this.refill, this.retry, this.announce]) task.cancel();
    for (const { served } of this.queue.all.splice(0)) served.reject(new Refusal(SHUTTING_DOWN));
    await this.environments.close(new Refusal(SHUTTING_DOWN));
    await Promise.all(this.warming);
    for (const spare of this.ready.splice(0)) this.discard(spare);
    await Promise.all(this.removals);
  }

  private get closed(): boolean {
    return this.closing.signal.aborted;
  }

  private get isClusterFull(): boolean {
    return this.cluster.isShared && this.queue.totals.held >= this.backend.limits.sandboxes;
  }

  private get room(): number {
    return this.backend.limits.sandboxes - this.total;
  }

  private async take(
    needs: Needs,
    request: Omit<Waiter, 'backend' | 'served'>,
    signal?: AbortSignal,
  ): Promise<Sandbox> {
    const release = needs.recipe && this.environments.hold(needs.recipe);
    try {
      const backend = isUsual(needs)
        ? this.backend
        : await backendFor(this, needs, request.progress, signal);
      const sandbox = await this.enqueue({ ...request, backend }, signal);
      void sandbox.ended.then(release);
      return sandbox;
    } catch (error) {
      release?.();
      throw error;
    }
  }

  private async enqueue(request: Omit<Waiter, 'served'>, signal?: AbortSignal): Promise<Sandbox> {
    signal?.throwIfAborted();
    if (this.closed) throw new Refusal(SHUTTING_DOWN);
    const served = deferred<Sandbox>();
    const waiter = { ...request, signal, served };
    const leave = (): void => {
      if (!this.queue.remove(waiter)) return;
      served.reject(signal?.reason as Refusal);
      this.advance();
    };
    signal?.addEventListener('abort', leave);
    this.queue.all.push(waiter);
    this.advance();
    this.reportPositions([waiter]);
    if (this.queue.all.length === 1 && this.shortfall)
      logger.warn(`the server is full. ${describeLimit(this.backend.limits, 'sandboxes')}`);
    try {
      return await served.promise;
    } finally {
      signal?.removeEventListener('abort', leave);
      this.refill.cancel();
      if (!this.closed) this.refill.schedule();
    }
  }

  private endLoan(): void {
    this.loans--;
    this.advance();
  }

  /** In a cluster, a session is served only in this server's turn, so that two cannot take the last place. */
  private advance(hasTurn = !this.cluster.isShared): void {
    for (let next; (next = this.nextInQueue());) {
      if (next.share && this.isClusterFull) break;
      if (next.share && !hasTurn) {
        this.askForTurn();
        break;
      }
      const sandbox = this.sandboxFor(next);
      if (!sandbox) break;
      const { isLoan, progress, served } = next;
      this.queue.remove(next);
      this.countWhileItRuns(next);
      if (isLoan) this.loans++;
      progress('');
      Promise.resolve(sandbox).then(served.resolve, (error: Error) => {
        if (isLoan) this.endLoan();
        served.reject(error);
      });
    }
    if (this.queue.all.length) this.announce.schedule();
    if (this.shortfall || this.queue.capped.size) this.emit('full');
  }

  /** If the database is away, the next beat asks again. */
  private askForTurn(): void {
    if (this.awaitsTurn) return;
    this.awaitsTurn = true;
    const serve = (): void => {
      this.awaitsTurn = false;
      this.advance(true);
    };
    this.cluster.takeTurn(serve).catch(() => (this.awaitsTurn = false));
  }

  private countWhileItRuns(waiter: Waiter): void {
    this.queue.count(waiter, 1);
    void Promise.allSettled([waiter.served.promise.then(({ ended }) => ended)]).then(() => {
      this.queue.count(waiter, -1);
      this.advance();
    });
  }

  private nextInQueue(): Waiter | undefined {
    const loan =
      this.loans < LOANS_AT_ONCE ? this.queue.all.find(({ isLoan }) => isLoan) : undefined;
    return loan ?? this.queue.sessions[0];
  }

  private sandboxFor({
    backend,
    progress,
    signal,
  }: Waiter): Sandbox | Promise<Sandbox> | undefined {
    if (backend === this.backend && this.ready.length) return this.ready.shift();
    if (this.room > 0)
      return this.starting < STARTS_AT_ONCE ? this.start(backend, { progress, signal }) : undefined;
    // The ready sandboxes have the wrong image, so one is removed to make room.
    const spare = this.stopping ? undefined : this.ready.pop();
    if (spare) this.discard(spare);
    return undefined;
  }

  /** The limit is named only to those who wait because of it. */
  private reportPositions(waiters: Waiter[]): void {
    const { sessions, all } = this.queue;
    const limit = describeLimit(this.backend.limits, 'sandboxes');
    const room = this.isClusterFull ? 0 : this.room + this.warming.size;
    for (const waiter of waiters) {
      const { share } = waiter;
      const position = sessions.indexOf(waiter) + 1;
      if (share && all.includes(waiter) && this.queue.isCapped(waiter))
        waiter.progress(
          `The account that owns this may use ${plural(share.limit, 'sandbox', 'sandboxes')} at a time${share.isClass ? ' for its students' : ''}. The host can raise that.`,
          all.filter((each) => each.share?.key === share.key).indexOf(waiter) + 1,
        );
      else if (position) waiter.progress(position > room ? limit : '', position);
    }
  }

  private async start(backend: Backend, start: Start): Promise<Sandbox> {
    this.total++;
    this.starting++;
    try {
      const sandbox = await Sandbox.open(backend, start);
      inBackground(this.countUntilRemoved(sandbox), 'removing a sandbox');
      return sandbox;
    } catch (error) {
      this.total--;
      throw error;
    } finally {
      this.starting--;
      this.advance();
    }
  }

  private async countUntilRemoved(sandbox: Sandbox): Promise<void> {
    await sandbox.ended;
    if (this.ready.includes(sandbox)) this.ready.splice(this.ready.indexOf(sandbox), 1);
    this.stopping++;
    try {
      await sandbox.close();
    } finally {
      this.stopping--;
      this.total--;
      this.advance();
    }
  }

  /** Removes it in the background. Only `close` waits for that. */
  private discard(sandbox: Sandbox): void {
    const closing = sandbox.close().finally(() => this.removals.delete(closing));
    this.removals.add(closing);
    inBackground(closing, 'removing a sandbox');
  }
}
