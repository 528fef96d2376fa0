import { Mutex } from 'async-mutex';
import { SYSTEM } from '@/lib/actors';
import { Refusal } from '@/lib/refusal';
import { exclusively, unlessAborted } from '@/server/1-core/async';
import type { Environment } from '@/server/1-core/environment';
import { inBackground, logger } from '@/server/1-core/log';
import type { FileReader } from '@/server/2-store/contents';
import type { Revision } from '@/server/2-store/revision';
import type { Progress } from '@/server/3-sandbox/backend';
import type { Needs } from '@/server/3-sandbox/fitting';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import { prepareSandbox, type Scratch } from '@/server/3-sandbox/prepare';
import type { Share } from '@/server/3-sandbox/queue';
import type { Sandbox } from '@/server/3-sandbox/sandbox';
import type { EventLog } from './event-log';
import { writeGitHistory } from './files/git-history';
import { WorkFolder } from './files/work-folder';
import type { Workspace } from './files/workspace';
import type { LiveState } from './live-state';

interface StartedSandbox extends Scratch {
  sandbox: Sandbox;
  work: WorkFolder;
}

/** A session's sandbox: started when first needed, and again whenever it has gone. */
export class LazySandbox implements Scratch {
  private starting?: Promise<StartedSandbox>;
  private running?: StartedSandbox;
  private readonly scratchLock = new Mutex();
  private readonly stoppedOnPurpose = new WeakSet<StartedSandbox>();
  private readonly closing = new AbortController();
  /** When the sandbox last came up. */
  startedAt = 0;
  /** Whether a shell command has run in it. If so, stopping it may lose state outside the files. */
  hasRunShell = false;
  /** Whose sandboxes it counts among. It is asked at each start, since owners and quotas change. */
  findShare?: () => Promise<Share>;
  share?: Share;

  constructor(
    readonly sandboxes: SandboxPool,
    public environment: Environment,
    private readonly workspace: Workspace,
    private readonly log: EventLog,
    private readonly live: LiveState,
    private readonly store: FileReader,
  ) {
    workspace.onCommit(() => {
      if (this.running) inBackground(this.running.work.sync(), 'copying files to the sandbox');
    });
    log.on('event', (event) => {
      this.hasRunShell ||= event.type === 'action' && event.tool === 'shell';
    });
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  async get(): Promise<StartedSandbox> {
    this.closing.signal.throwIfAborted();
    if (this.running?.sandbox.isAlive) return this.running;
    return (this.starting ??= this.live
      .during(SYSTEM, 'sandbox', 'Starting the sandbox', (progress) => this.start(progress))
      .finally(() => (this.starting = undefined)));
  }

  /** Runs `work` on a copy of `revision`, one caller at a time. `signal` cancels the wait. */
  inScratch<T>(
    revision: Revision,
    work: (sandbox: Sandbox) => Promise<T>,
    signal?: AbortSignal,
    progress?: (detail: string) => void,
  ): Promise<T> {
    const mustWait = this.scratchLock.isLocked();
    if (mustWait) progress?.('Waiting for another run to end');
    const withLock = async (): Promise<T> => {
      if (mustWait) progress?.('');
      return (await unlessAborted(this.get(), signal)).inScratch(revision, work);
    };
    return exclusively(this.scratchLock, withLock, signal);
  }

  async needsOf(environment: Environment): Promise<Needs> {
    const { workspace, log } = this;
    const first = (): Promise<Revision> => workspace.revision(log.state.firstRevision);
    // A fork from before an install has the environment, but not the revision that it was made from.
    const files = await (environment.madeFrom
      ? workspace.revision(environment.madeFrom).catch(first)
      : first());
    return { ...environment, files, newest: workspace.head };
  }

  async collectShellChanges(): Promise<void> {
    if (this.running?.sandbox.isAlive) await this.running.work.collect();
  }

  /** Later writes to the work folder do not become revisions, unless a shell makes them. */
  async ignoreProgramWrites(): Promise<void> {
    if (this.running?.sandbox.isAlive) await this.running.work.setWriter('program');
  }

  /** Stops the sandbox without logging a notice. The next command starts a new one. */
  async stop(): Promise<void> {
    await this.starting?.catch(() => {});
    await this.collectShellChanges().catch(() => {});
    const { running } = this;
    this.running = undefined;
    if (running) this.stoppedOnPurpose.add(running);
    await running?.sandbox.close();
  }

  /** No sandbox starts after this, and a queued start is cancelled. */
  preventStarts(): void {
    this.closing.abort(new Refusal('This session has been closed.'));
  }

  async close(): Promise<void> {
    this.preventStarts();
    await this.stop();
  }

  private async start(progress: Progress): Promise<StartedSandbox> {
    const first = await this.workspace.revision(this.log.state.firstRevision);
    const needs = await this.needsOf(this.environment);
    const report: Progress = (message, place) => {
      this.live.update({ line: place ? { place, limit: message } : undefined });
      if (message && !place) progress(message);
    };
    this.share = await this.findShare?.();
    const sandbox = await this.sandboxes
      .open(needs, report, this.closing.signal, this.share)
      .finally(() => report(''));
    const prepared = await prepareSandbox(sandbox, this.environment, first);
    this.startedAt = Date.now();
    this.hasRunShell = false;
    const { history } = this.environment;
    const writeHistory = history && (() => writeGitHistory(sandbox, this.store, history));
    const work = new WorkFolder(prepared.work, this.workspace, this.log, writeHistory);
    const running = (this.running = { ...prepared, work });
    inBackground(
      sandbox.ended.then((reason) => this.reportEnd(running, reason)),
      'reporting the end of a sandbox',
    );
    await work.sync();
    return running;
  }

  private async reportEnd(ended: StartedSandbox, reason: string): Promise<void> {
    if (this.stoppedOnPurpose.has(ended)) return;
    if (this.running === ended) this.running = undefined;
    logger.warn({ reason }, 'a sandbox stopped by itself');
    const text = `The sandbox stopped: ${reason}. Files and breakpoints are safe, and the next command starts a new one.`;
    await this.log.append(SYSTEM, { type: 'notice', text });
  }
}
