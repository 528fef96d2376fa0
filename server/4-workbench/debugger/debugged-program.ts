import { isDeepStrictEqual } from 'node:util';
import { SYSTEM } from '@/lib/actors';
import type { Actor } from '@/lib/contract/actor';
import type { Breakpoint, DebuggerState } from '@/lib/contract/debugger';
import { NOT_RUNNING } from '@/lib/debugger';
import { parseRunCommand } from '@/lib/running/run-command';
import { inBackground } from '@/server/1-core/log';
import { launch } from '@/server/3-sandbox/launch';
import type { Sandbox } from '@/server/3-sandbox/sandbox';
import type { EventLog } from '../event-log';
import type { Workspace } from '../files/workspace';
import type { LazySandbox } from '../lazy-sandbox';
import type { Outputs } from '../outputs/outputs';
import { dim } from '../terminal/style';
import { Breakpoints } from './breakpoints';
import type { PdbConsole } from './console';
import { describeEnd, describeState } from './outcome';
import { PdbProcess } from './pdb-process';

// A step that ends sooner is not recorded as "running" in between.
const QUICK_MS = 200;

export interface ProgramParts {
  log: EventLog;
  workspace: Workspace;
  lazySandbox: LazySandbox;
  outputs: Outputs;
  beforeStart(): Promise<unknown>;
  onStart(process: PdbProcess): void;
}

export interface Start {
  run: string;
  stopAtEntry: boolean;
  /** For a run that first repeats a recorded one. */
  replay?(sandbox: Sandbox): { env: Record<string, string>; input?: string; request: object };
}

/** Starts and ends runs under pdb, and keeps the history up to date with where they are. */
export class DebuggedProgram {
  /** The state that was last logged. */
  published: DebuggerState = NOT_RUNNING;
  /** Who last started or resumed the program. Its next stop is logged under their name. */
  driver: Actor = SYSTEM;
  private process?: PdbProcess;
  private readonly breakpoints: Breakpoints;

  constructor(
    private readonly parts: ProgramParts,
    private readonly console: PdbConsole,
    private readonly onChange: () => void,
  ) {
    this.breakpoints = new Breakpoints(parts.workspace, parts.log);
    parts.workspace.onCommit(({ actor }) => this.changeBreakpoints(actor));
  }

  get alive(): PdbProcess | undefined {
    return this.process?.state === 'exited' ? undefined : this.process;
  }

  /** False once it has been stopped or replaced. */
  isCurrent(process: PdbProcess): boolean {
    return this.process === process;
  }

  /** For a caller who cannot see the terminal. */
  describe(process: PdbProcess): string {
    return this.isCurrent(process) ? describeState(process) : 'The program was stopped.';
  }

  async start(actor: Actor, { run, stopAtEntry, replay }: Start): Promise<PdbProcess> {
    const { log, lazySandbox, workspace, outputs } = this.parts;
    const { terminal } = this.console;
    const command = parseRunCommand(run);
    await this.stop();
    await this.parts.beforeStart();
    // The files of the last run are read before they are removed.
    await outputs.settled();
    const { sandbox, work } = await lazySandbox.get();
    await work.prepareRun();
    const revision = workspace.head;
    const breakpoints = await this.breakpoints.inRevision(revision);
    const replayed = replay?.(sandbox);
    const settings = {
      breakpoints,
      watches: log.state.watches,
      turns: `${sandbox.info.base}/turns`,
    };
    this.console.print(dim(`$ ${run}`));
    const child = launch(sandbox, {
      mode: 'debug',
      command,
      include: log.state.setup.include,
      folder: 'work',
      terminal: terminal.size,
      env: replayed?.env,
      input: replayed?.input,
      followsSubprocesses: true,
      request: { ...settings, stopAtEntry, replay: replayed?.request },
    });
    terminal.attach(child, (write) => this.console.around(write));

    const process = new PdbProcess(child, revision, run, settings);
    [this.process, this.driver] = [process, actor];
    process.on('breakpoints', (reported) => {
      // pdb gives the whole path of a file that has been renamed since it started.
      const root = `${sandbox.info.folders.work}/`;
      const list = reported.map((each) => ({ ...each, path: each.path.replace(root, '') }));
      inBackground(this.breakpoints.adopt(this.driver, list, revision), 'keeping breakpoints');
    });
    work.setProgramRunning(true);
    process.on('remark', (line) => this.console.print(dim(line)));
    process.on('change', () => {
      work.setProgramRunning(process.isRunning);
      if (this.process !== process) return;
      if (process.state === 'exited') this.console.print(dim(describeEnd(process)));
      this.console.refresh();
      this.onChange();
    });
    outputs.follow(process, work, () => this.driver);
    this.parts.onStart(process);
    this.console.refresh();
    return process;
  }

  async stop(): Promise<void> {
    const { process } = this;
    this.process = undefined;
    await process?.kill();
  }

  /** Waits up to `ms` for it to stop, end or want input. */
  async waitFor(process: PdbProcess, ms: number): Promise<void> {
    if (await process.settle(QUICK_MS)) return;
    await this.publish(this.driver);
    await process.settle(ms - QUICK_MS);
  }

  async changeBreakpoints(
    actor: Actor,
    change?: (list: Breakpoint[]) => Breakpoint[],
  ): Promise<void> {
    await this.breakpoints.update(actor, change);
    const process = this.alive;
    process?.setBreakpoints(await this.breakpoints.inRevision(process.revision));
  }

  async setWatches(actor: Actor, watches: string[]): Promise<void> {
    await this.parts.log.append(actor, { type: 'watches', watches });
    await this.alive?.setWatches(watches);
    await this.publish(actor);
  }

  async publish(actor: Actor, output?: string): Promise<void> {
    await this.breakpoints.settled();
    await this.parts.outputs.settled();
    const state = this.process?.describe() ?? NOT_RUNNING;
    if (isDeepStrictEqual(state, this.published)) return;
    const before = this.published;
    this.published = state;
    await this.parts.log
      .append(actor, { type: 'debugger', debugger: state, output })
      .catch((error: unknown) => {
        this.published = before;
        throw error;
      });
  }

  /** Logs a stop or an exit that happened while no command was waiting for it. */
  async publishUnprompted(): Promise<void> {
    const { process } = this;
    if (!process || isDeepStrictEqual(process.describe(), this.published)) return;
    await this.publish(this.driver, process.state === 'running' ? undefined : process.takeOutput());
  }
}
