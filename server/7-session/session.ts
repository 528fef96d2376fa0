import { EventEmitter } from 'node:events';
import { SYSTEM } from '@/lib/actors';
import { SERVER_STOPPED } from '@/lib/agent/runs';
import { TERMINALS } from '@/lib/contract/constants';
import { NOT_RUNNING } from '@/lib/debugger';
import { activeOutsideRuns, activeRun, runOf } from '@/lib/history/session-state';
import { SessionMoved } from '@/server/1-core/errors';
import { logFailure } from '@/server/1-core/log';
import type { Owner } from '@/server/2-store/accounts';
import { storageFault } from '@/server/2-store/faults';
import type { SessionStore } from '@/server/2-store/store';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import { EventLog } from '@/server/4-workbench/event-log';
import { Workspace } from '@/server/4-workbench/files/workspace';
import { LiveState } from '@/server/4-workbench/live-state';
import { TerminalStream } from '@/server/4-workbench/terminal/stream';
import { Workbench, type WorkbenchOptions } from '@/server/4-workbench/workbench';
import { AgentRunner } from '@/server/6-agents/loop/runner';
import { OutsideAgents } from '@/server/6-agents/outside/outside-agents';
import { Keyboards } from './keyboards';
import { PdbPrompt } from './pdb-prompt';
import { Room } from './room';

/** A workbench, the people and agents at it, and their one history. It knows nothing of HTTP or sockets. */
export class Session extends EventEmitter<{ deleted: []; moved: [] }> {
  readonly store: SessionStore;
  readonly log: EventLog;
  readonly live = new LiveState();
  readonly room = new Room();
  readonly keyboards = new Keyboards(this.room, this.live);
  readonly workbench: Workbench;
  readonly pdbPrompt: PdbPrompt;
  readonly agent: AgentRunner;
  readonly outsideAgents: OutsideAgents;
  /** Set for a student's session, to which the class's rules apply. */
  readonly studentId?: string;
  /** Whose quota it counts against, unless it is the host's. */
  readonly guest?: string;
  owner: Owner;
  /** When it was last requested. */
  seenAt = Date.now();
  /** This server no longer has it, so its pages must connect again. */
  hasMoved = false;
  private actedAt = Date.now();

  /** `cause` says why a program that was running has ended. */
  static load(
    id: string,
    store: SessionStore,
    sandboxes: SandboxPool,
    cause: string,
  ): Promise<Session> {
    return Session.read(id, store, sandboxes, (log) =>
      endInterruptedWork(log, cause).catch((error: unknown) => {
        // On a full disk, it must still open to be exported or deleted.
        if (!storageFault(error)) throw error;
      }),
    );
  }

  /** What is stored of a session that another server has. It runs nothing, and writes nothing. */
  static async copyOf(id: string, store: SessionStore, sandboxes: SandboxPool): Promise<Session> {
    const [ignore, refuse] = [async () => {}, () => Promise.reject(new SessionMoved())];
    const writes = {
      ...{ appendOutput: ignore, saveDraft: ignore, setEnvironment: refuse, appendEvent: refuse },
      ...{ addRevision: refuse, addRecording: refuse, extendRecording: refuse },
    };
    const copy = await Session.read(id, { ...store, ...writes }, sandboxes);
    copy.workbench.lazySandbox.preventStarts();
    return copy;
  }

  private static async read(
    id: string,
    store: SessionStore,
    sandboxes: SandboxPool,
    mend?: (log: EventLog) => Promise<void>,
  ): Promise<Session> {
    const { limits } = sandboxes.backend;
    const terminals = {
      pdb: new TerminalStream('pdb', store, limits),
      shell: new TerminalStream('shell', store, limits),
    };
    for (const terminal of Object.values(terminals)) await terminal.load();
    const log = new EventLog(store, () => ({ pdb: terminals.pdb.end, shell: terminals.shell.end }));
    await log.load();
    for (const name of TERMINALS) terminals[name].skipTo(log.lastOffsets[name]);
    await mend?.(log);
    const workspace = new Workspace(store, log);
    await workspace.load();
    const origin = await store.origin();
    return new Session(id, { store, origin, log, workspace, terminals, sandboxes });
  }

  private constructor(
    readonly id: string,
    stored: Omit<WorkbenchOptions, 'live' | 'isWatching'>,
  ) {
    super();
    this.setMaxListeners(0);
    this.store = stored.store;
    this.log = stored.log;
    this.studentId = stored.origin.studentId ?? undefined;
    this.guest = stored.origin.guest ?? undefined;
    this.owner = stored.origin.owner ?? null;
    this.log.on('event', ({ actor }) => {
      if (actor.kind !== 'system') this.actedAt = Date.now();
    });
    this.workbench = new Workbench({
      ...stored,
      live: this.live,
      isWatching: (actor) => this.room.has(actor),
    });
    this.pdbPrompt = new PdbPrompt(this.workbench);
    this.agent = new AgentRunner(this.workbench);
    this.outsideAgents = new OutsideAgents(this.workbench);
  }

  get workedAt(): number {
    return Math.max(this.actedAt, this.keyboards.typedAt, this.workbench.lazySandbox.startedAt);
  }

  /** Whether something is under way that needs the sandbox, and ends by itself. */
  get isBusy(): boolean {
    const { state } = this.log;
    return (
      this.live.current.activities.length > 0 || runOf(state, state.latestRun)?.state === 'running'
    );
  }

  get hasAgents(): boolean {
    return activeRun(this.log.state) !== undefined || this.outsideAgents.all.length > 0;
  }

  /** Starts the sandbox early. A failure is reported by the first command that needs it. */
  warmUp(): void {
    this.workbench.lazySandbox.get().catch(() => {});
  }

  /** Frees the sandbox of a session in which only the agent has worked. */
  async stopSandboxIfUnused(): Promise<void> {
    const { program } = this.workbench.debugger;
    const isInUse =
      this.workbench.shell.isOpen ||
      this.live.current.activities.length > 0 ||
      activeRun(this.log.state) !== undefined ||
      (program.alive && program.driver.kind === 'human');
    if (!isInUse) await this.workbench.stopSandbox();
  }

  /** Each part is closed, even if a full disk fails the one before. */
  async close(): Promise<void> {
    const { workbench } = this;
    workbench.lazySandbox.preventStarts();
    const steps = [
      () => this.agent.stop({ actor: SYSTEM, reason: SERVER_STOPPED }),
      () => this.outsideAgents.endAll(SERVER_STOPPED),
      async () => this.pdbPrompt.close(),
      () => workbench.debugger.close(),
      () => workbench.lazySandbox.close(),
      () => workbench.workspace.drafts.flush(),
      ...Object.values(workbench.terminals).map((terminal) => () => terminal.close()),
      () => this.log.close(),
    ];
    for (const step of steps)
      await step().catch((error: unknown) =>
        logFailure(error, 'closing a session', { session: this.id }),
      );
  }
}

/** Marks runs and programs as ended that were still active when the server last stopped. */
async function endInterruptedWork(log: EventLog, cause: string): Promise<void> {
  const runs = [activeRun(log.state) ?? [], activeOutsideRuns(log.state).map(([id]) => id)].flat();
  for (const run of runs)
    await log.append(SYSTEM, { type: 'run-ended', run, state: 'failed', reason: SERVER_STOPPED });
  if (log.state.debugger.state !== 'exited') {
    await log.append(SYSTEM, { type: 'debugger', debugger: NOT_RUNNING });
    const text = `${cause}, which ended the program. Any pdb command starts it again, with the same breakpoints.`;
    await log.append(SYSTEM, { type: 'notice', text });
  }
}
