import { availableParallelism } from 'node:os';
import type { CompleterResult } from 'node:readline';
import { Mutex } from 'async-mutex';
import { OWN_AGENT_ID } from '@/lib/agent/runs';
import type { Actor } from '@/lib/contract/actor';
import type { ToolResult } from '@/lib/contract/events';
import { Refusal } from '@/lib/refusal';
import { formatRunCommand, parseRunCommand } from '@/lib/running/run-command';
import { DelayedTask } from '@/server/1-core/async';
import { Gate } from '@/server/1-core/gate';
import { inBackground } from '@/server/1-core/log';
import { joinLines } from '../collections';
import type { TerminalStream } from '../terminal/stream';
import { dim, red } from '../terminal/style';
import { PdbConsole } from './console';
import { DebuggedProgram, type ProgramParts } from './debugged-program';
import { dataOf, describeState, type PdbData } from './outcome';
import { MAIN_PROMPT, type PdbProcess } from './pdb-process';
import { UnreportedExits } from './unreported-exits';

// A command that takes longer returns with the state `running`, and the program goes on.
const COMMAND_MS = 5000;
const START_MS = 20_000;

const RESTART = /^(?:restart|run)(?:\s+(?![=.([\s])(.*))?$/s;
const QUIT = /^(?:q|quit|exit|EOF)$/;
const CONTINUE = /^c(?:ont(?:inue)?)?$/;
const STDIN = /^stdin(?: (.*))?$/s;
const STALE = 'The files have changed since this run started. "restart" runs the new code.';
const PAUSE_PENDING = 'It cannot stop where it is now, and will at the next line of your code.';
const IDLE = 'The program is not running. Any pdb command starts it.';

type Reply = Omit<ToolResult, 'data'>;

interface Parts extends ProgramParts {
  terminal: TerminalStream;
  /** Whether the actor has the session open in a page. */
  isWatching(actor: Actor): boolean;
  /** Undefined if pdb should complete the line. */
  complete(line: string): Promise<CompleterResult | undefined>;
}

/** Over all sessions. Past what the cores can do, commands then queue here, and typing stays quick. */
const commands = new Gate(availableParallelism(), 50);

/** The pdb that everyone in a session shares. It runs one command at a time. */
export class Debugger {
  readonly console: PdbConsole;
  readonly program: DebuggedProgram;
  private readonly lock = new Mutex();
  /** By actor: the run command that they last chose instead of the session's. */
  private readonly ownRuns = new Map<string, string>();
  /** The process that was running when the session's run command last changed. */
  private outdated?: PdbProcess;
  private readonly unreportedExits: UnreportedExits;
  private readonly publishLater = new DelayedTask(50, () => {
    if (!this.lock.isLocked()) inBackground(this.program.publishUnprompted(), 'recording a stop');
  });

  constructor(private readonly parts: Parts) {
    this.console = new PdbConsole(
      parts.terminal,
      () => this.program.alive,
      (line) => this.complete(line),
    );
    this.program = new DebuggedProgram(parts, this.console, () => this.publishLater.schedule());
    this.unreportedExits = new UnreportedExits(this.program, parts.log);
    let { run } = parts.log.state.setup;
    parts.log.on('event', (event) => {
      if (event.type === 'run-started' && !event.continues) this.ownRuns.delete(OWN_AGENT_ID);
      if (event.type !== 'configured') return;
      this.ownRuns.clear();
      if (event.setup.run !== run) this.outdated = this.program.alive;
      run = event.setup.run;
    });
  }

  async command(actor: Actor, text: string, run?: string): Promise<ToolResult<PdbData>> {
    if (run !== undefined) parseRunCommand(run);
    const command = text.trim();
    const before = this.program.alive;
    const lastRun = before === this.outdated ? undefined : before?.run;
    // These must not queue behind the `continue` that they are meant to end.
    if (before && before.state !== 'paused') {
      if (command === 'interrupt') before.requestPause();
      if (run !== undefined || RESTART.test(command) || QUIT.test(command))
        await this.program.stop();
    }
    const execute = (): Promise<Reply> =>
      this.execute(actor, text, run, lastRun).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        if (actor.kind === 'human') this.console.print(red(error.message));
        return { ok: false, text: error.message };
      });
    const reply = await this.exclusively(actor, () => commands.pass(execute));
    return { ...reply, data: dataOf(this.program.published) };
  }

  /** Gives `work` exclusive use of pdb and the prompt, then logs the program's new state. */
  exclusively<T>(actor: Actor, work: () => Promise<T>): Promise<T> {
    return this.lock
      .runExclusive(() =>
        this.console.hold(() => work().finally(() => this.program.publish(actor))),
      )
      .finally(() => this.publishLater.schedule());
  }

  async close(): Promise<void> {
    this.console.close();
    await this.program.stop();
    this.publishLater.cancel();
  }

  private async execute(
    actor: Actor,
    text: string,
    run?: string,
    lastRun?: string,
  ): Promise<Reply> {
    const command = text.trim();
    const { alive, driver } = this.program;
    const startsAgain = run !== undefined || command === 'restart';
    if (alive?.state === 'paused' && alive.prompt !== MAIN_PROMPT && !startsAgain) {
      if (actor.kind === 'human' || actor.id === driver.id) return this.send(actor, alive, text);
      throw new Refusal(
        `${driver.name} is in the middle of a pdb command (${alive.prompt.trim()}). Try again shortly.`,
      );
    }
    const ending = this.unreportedExits.take(actor);
    const wantsThatRun = !startsAgain && !RESTART.test(command) && !QUIT.test(command);
    if (ending && !alive && wantsThatRun && !this.parts.isWatching(actor))
      throw new Refusal(
        `${ending}\n"${command}" was not run. The next command starts the program again.`,
      );
    if (command === 'interrupt') return this.interrupt(actor, alive);
    if (QUIT.test(command)) return this.quit(actor, command);
    if (run !== undefined) this.ownRuns.set(actor.id, run);
    if (startsAgain || RESTART.test(command)) return this.startWith(actor, text, run ?? lastRun);

    if (alive)
      return alive.state === 'paused'
        ? this.send(actor, alive, text)
        : this.sendInput(actor, alive, text);
    if (STDIN.test(command))
      throw new Refusal('The program is not running, so it cannot take input.');
    if (command) return this.startWith(actor, text);
    this.console.print(MAIN_PROMPT);
    return { ok: true, text: IDLE };
  }

  private async startWith(actor: Actor, text: string, given?: string): Promise<Reply> {
    const command = text.trim();
    const restart = RESTART.exec(command);
    const run = withArguments(
      given ?? this.ownRuns.get(actor.id) ?? this.parts.log.state.setup.run,
      restart?.[1],
    );
    // Stopping at the first line and then continuing would pass over a breakpoint on that line.
    const continues = CONTINUE.test(command);
    const onlyStarts = restart !== null || continues || !command;
    if (onlyStarts) this.console.echo(actor, command || 'restart');
    const process = await this.program.start(actor, { run, stopAtEntry: !continues });
    await this.program.waitFor(process, continues ? COMMAND_MS : START_MS);
    if (onlyStarts) return this.outcome(actor, process);
    if (process.state === 'paused') return this.send(actor, process, text);
    this.console.echo(actor, command);
    return {
      ok: false,
      text: `${this.outcome(actor, process).text}\nIt did not stop, so "${command}" was not run.`,
    };
  }

  private async send(actor: Actor, process: PdbProcess, text: string): Promise<Reply> {
    await (await this.parts.lazySandbox.get()).work.setWriter('program');
    this.console.echo(actor, text);
    this.program.driver = actor;
    process.sendLine(text);
    await this.program.waitFor(process, COMMAND_MS);
    return this.outcome(actor, process);
  }

  private async sendInput(actor: Actor, process: PdbProcess, text: string): Promise<Reply> {
    const input = STDIN.exec(text.trimStart());
    if (!input) {
      this.unreportedExits.note(actor, process);
      throw new Refusal(`${describeState(process)} "${text.trim()}" was not run.`);
    }
    this.program.driver = actor;
    process.child.type(`${input[1] ?? ''}\n`);
    await process.changed(1000);
    await this.program.waitFor(process, COMMAND_MS);
    return this.outcome(actor, process);
  }

  private async interrupt(actor: Actor, process?: PdbProcess): Promise<Reply> {
    if (!process) throw new Refusal('The program is not running.');
    this.program.driver = actor;
    if (process.state !== 'paused') await process.pause(COMMAND_MS);
    const { text } = this.outcome(actor, process);
    if (process.isRunning) return { ok: false, text: `${text}\n${PAUSE_PENDING}` };
    const { file, line } = dataOf(process.describe());
    return { ok: process.state === 'paused', text: text || `Paused at ${file}:${line}.` };
  }

  private async quit(actor: Actor, command: string): Promise<Reply> {
    this.console.echo(actor, command === 'EOF' ? 'quit' : command);
    await this.program.stop();
    // A person who quits goes back to the session's command. An agent is likely to rerun its
    // script.
    if (actor.kind === 'human') this.ownRuns.delete(actor.id);
    this.console.print(dim(IDLE));
    return { ok: true, text: IDLE };
  }

  private outcome(actor: Actor, process: PdbProcess): Reply {
    this.unreportedExits.note(actor, process);
    const isStale =
      process.state === 'paused' && process.revision.id !== this.parts.workspace.head.id;
    const output = process.takeOutput().trimEnd();
    const text = joinLines(output, this.program.describe(process), isStale && STALE);
    return { ok: !process.failed, text };
  }

  private async complete(line: string): Promise<CompleterResult> {
    const ours = await this.parts.complete(line);
    const process = this.program.alive;
    if (ours || process?.state !== 'paused') return ours ?? [[], line];
    const { word, matches } = await process.complete(line);
    return [matches, word];
  }
}

/** pdb's `run ARGS` replaces the program's arguments. */
function withArguments(run: string, args: string | undefined): string {
  return args ? `${formatRunCommand({ ...parseRunCommand(run), args: [] })} ${args}` : run;
}
