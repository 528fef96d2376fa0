import { SYSTEM } from '@/lib/actors';
import type { Actor } from '@/lib/contract/actor';
import type { SessionEvent } from '@/lib/contract/events';
import type { TerminalName, TerminalSize } from '@/lib/contract/protocol';
import { renameInCommand } from '@/lib/running/rename-in-command';
import { shorten } from '@/lib/text';
import type { Environment } from '@/server/1-core/environment';
import type { Limits } from '@/server/1-core/limits';
import { inBackground } from '@/server/1-core/log';
import type { Origin, SessionStore } from '@/server/2-store/store';
import { describeLimitHit } from '@/server/3-sandbox/exhaustion';
import { backendFor } from '@/server/3-sandbox/fitting';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import { Recordings } from './adi/4-reading/recordings';
import { completeAtPrompt } from './adi/6-commands/at-prompt';
import { Debugger } from './debugger/debugger';
import type { EventLog } from './event-log';
import { ViewedFiles } from './files/viewed-files';
import type { Commit, Workspace } from './files/workspace';
import { Jobs } from './jobs';
import { LazySandbox } from './lazy-sandbox';
import type { LiveState } from './live-state';
import { Library } from './navigation/library';
import { Outputs } from './outputs/outputs';
import { Shell } from './terminal/shell';
import type { TerminalStream } from './terminal/stream';
import { dim } from './terminal/style';
import { FailingFirst } from './tests/failing-first';
import { Verdicts } from './tests/verdicts';
import { timeLimitOf } from './time-limit';
import { Requests } from './web/requests';

const GREETING = 'This is pdb. Type "next" to start, or "help".';

export interface WorkbenchOptions {
  store: SessionStore;
  origin: Origin;
  log: EventLog;
  live: LiveState;
  workspace: Workspace;
  terminals: Record<TerminalName, TerminalStream>;
  sandboxes: SandboxPool;
  /** Whether the actor has the session open in a page. */
  isWatching(actor: Actor): boolean;
}

/** A program's files, sandbox, debugger, shell and recordings. Tools act on these parts. */
export class Workbench {
  readonly store: SessionStore;
  readonly log: EventLog;
  readonly live: LiveState;
  readonly workspace: Workspace;
  readonly terminals: Record<TerminalName, TerminalStream>;
  readonly lazySandbox: LazySandbox;
  readonly debugger: Debugger;
  readonly shell: Shell;
  readonly recordings: Recordings;
  readonly verdicts: Verdicts;
  readonly library: Library;
  readonly outputs: Outputs;
  readonly requests: Requests;
  readonly limits: Limits;
  readonly isInClass: boolean;
  readonly failingFirst = new FailingFirst();
  readonly jobs = new Jobs();
  readonly viewedFiles = new ViewedFiles();
  private stopping?: Promise<unknown>;

  constructor(options: WorkbenchOptions) {
    const { store, origin, log, live, workspace, terminals, sandboxes, isWatching } = options;
    const environment = origin.environment ?? {};
    const lazySandbox = new LazySandbox(sandboxes, environment, workspace, log, live, store);
    this.store = store;
    this.log = log;
    this.live = live;
    this.workspace = workspace;
    this.terminals = terminals;
    this.limits = sandboxes.backend.limits;
    this.isInClass = Boolean(origin.studentId);
    this.lazySandbox = lazySandbox;
    this.shell = new Shell(lazySandbox, terminals.shell);
    this.recordings = new Recordings({ store, log, workspace, lazySandbox });
    this.verdicts = new Verdicts(log, workspace);
    this.library = new Library(lazySandbox, log);
    this.outputs = new Outputs(store, log, workspace);
    this.debugger = new Debugger({
      log,
      outputs: this.outputs,
      beforeStart: async () => this.requests.endServingRun?.(),
      onStart: (process) => this.requests.follow(process),
      workspace,
      lazySandbox,
      terminal: terminals.pdb,
      isWatching,
      complete: (line) => completeAtPrompt(log, this.recordings, line),
    });
    this.requests = new Requests({ log, live, lazySandbox, debugger: this.debugger });

    log.on('event', (event) => this.noticeLimit(event));
    workspace.onCommit((commit) => this.viewedFiles.followCommit(commit));
    workspace.onCommit((commit) => this.followRenames(commit));
    const showUnsaved = (): void =>
      this.live.update({ unsaved: workspace.drafts.unsaved().map(({ path }) => path) });
    workspace.drafts.on('status', showUnsaved);
    showUnsaved();
    if (terminals.pdb.end === 0) terminals.pdb.writeLine(dim(GREETING));
  }

  /** In seconds, for tests, recordings and `shell`. */
  get timeLimit(): number {
    return timeLimitOf(this.log.state.setup, this.limits);
  }

  /** Turns what people have changed, in the shell and in the editor, into revisions. */
  async save(): Promise<void> {
    // Every tool call starts here, and must not get a sandbox that is being stopped.
    await this.stopping;
    await this.lazySandbox.collectShellChanges();
    await this.workspace.saveDrafts();
  }

  resize(name: TerminalName, size: TerminalSize): void {
    const resize = (): void => this.terminals[name].resize(size);
    if (name === 'pdb') this.debugger.console.around(resize);
    else resize();
  }

  /** The old sandbox stays in use until the packages are there. */
  async install(actor: Actor, requirements: string[]): Promise<void> {
    const environment = { ...this.lazySandbox.environment, requirements };
    const needs = await this.lazySandbox.needsOf(environment);
    await this.live.during(actor, 'sandbox', 'Installing packages', (progress) =>
      backendFor(this.lazySandbox.sandboxes, needs, progress),
    );
    const notice = `Installed ${shorten(requirements.join(', '), 300)}.`;
    await this.useEnvironment(actor, environment, notice);
  }

  /** The next command starts a sandbox in `environment`. */
  async useEnvironment(actor: Actor, environment: Environment, notice: string): Promise<void> {
    await this.store.setEnvironment(environment);
    this.lazySandbox.environment = environment;
    await this.stopSandbox();
    // This event marks the last recording as stale, since it was made without the packages.
    await this.log.append(actor, { type: 'configured', setup: this.log.state.setup });
    await this.log.append(actor, { type: 'notice', text: notice });
  }

  /** Stops the sandbox, and logs `why` if that ended a shell or a pdb run. */
  async reclaimSandbox(why: string): Promise<void> {
    const wasInUse = this.shell.isOpen || this.debugger.program.alive !== undefined;
    const stopping = this.stopSandbox();
    this.stopping = stopping.catch(() => {});
    await stopping;
    const text = `${why} The next command starts it again, with your files and breakpoints.`;
    if (wasInUse) await this.log.append(SYSTEM, { type: 'notice', text });
  }

  async stopSandbox(): Promise<void> {
    // Holding the debugger's lock makes a command that arrives meanwhile wait for the new sandbox.
    await this.debugger.exclusively(SYSTEM, async () => {
      await this.debugger.program.stop();
      await this.lazySandbox.stop();
    });
  }

  private async followRenames({ actor, after, renames }: Commit): Promise<void> {
    const { setup } = this.log.state;
    // An imported trajectory has no run command.
    if (setup.trajectory !== undefined || !renames.size) return;
    const run = renameInCommand(setup.run, renames, [...after.files.keys()]);
    if (run !== setup.run)
      await this.log.append(actor, { type: 'configured', setup: { ...setup, run } });
  }

  /** Logs a notice when a run hits a sandbox limit. Agents get it in the tool's text instead. */
  private noticeLimit(event: SessionEvent): void {
    const isPersonsRun =
      event.type === 'action' &&
      event.actor.kind === 'human' &&
      ['pdb', 'eval'].includes(event.tool);
    const output = isPersonsRun ? event.text : event.type === 'debugger' && event.output;
    const text = output && describeLimitHit(output, this.lazySandbox.sandboxes.backend);
    if (text) inBackground(this.log.append(SYSTEM, { type: 'notice', text }), 'telling of a limit');
  }
}
