import { EventEmitter, once } from 'node:events';
import { z } from 'zod';
import type { Breakpoint, DebuggerState, Stop } from '@/lib/contract/debugger';
import type { Look, Question } from '@/lib/contract/routes/looks';
import { Refusal } from '@/lib/refusal';
import { BoundedText, plainText, shorten } from '@/lib/text';
import { deferred, resolvesWithin, type Deferred } from '@/server/1-core/async';
import type { Revision } from '@/server/2-store/revision';
import type { Child } from '@/server/3-sandbox/child';
import type { Subprocess } from '@/server/3-sandbox/subprocess';
import { askedOfRuntime, reportedLook } from '../looks';
import { debuggerReport, reportedStop } from './reports';

export const MAIN_PROMPT = '(Pdb) ';

const MAX_OUTPUT_CHARS = 8000;
const MAX_TYPED_CHARS = 60_000;
const ARGUMENT_CHARS = 60;
const ARGUMENTS_CHARS = 300;
const ANSWER_MS = 3000;
const MAX_PORTS = 20;
// Pasted lines make `input` return at once, so only a wait this long counts as waiting for input.
const INPUT_DEBOUNCE_MS = 60;

interface ProcessEvents {
  change: [];
  /** pdb's own list, in the line numbers of this process's revision. */
  breakpoints: [Breakpoint[]];
  /** A line for the terminal, to follow what pdb has printed. */
  remark: [string];
  /** The body is a PNG, compressed with zlib. */
  figure: [title: string, body: Buffer];
}

/** Sent to each of the program's processes when it starts. */
export interface Settings {
  breakpoints: Breakpoint[];
  watches: string[];
  /** The lock file that a process must hold to show the prompt. */
  turns: string;
}

type Debuggee = Child | Subprocess;

/** One run of the program under pdb. Its state comes from reports, never from terminal text. */
export class PdbProcess extends EventEmitter<ProcessEvents> {
  prompt = MAIN_PROMPT;
  inputPrompt = '';
  /** Whether pdb answered the last command with an error. */
  failed = false;
  exitCode: number | null = null;
  /** What the program has read from the keyboard, except passwords. */
  typed = '';
  /** The ports that it has listened on, each with its host. */
  readonly ports = new Map<number, string>();
  private stop?: Stop;
  private readonly debuggees = new Set<Debuggee>();
  /** The process that last showed the prompt, and so receives commands. */
  private promptOwner: Debuggee;
  private readonly awaitingInput = new Set<Debuggee>();
  private hasAcknowledgedPause = false;
  private exited = false;
  private output = new BoundedText(MAX_OUTPUT_CHARS);
  private readonly questions = new Map<number, Deferred<unknown>>();
  private nextQuestion = 1;

  constructor(
    readonly child: Child,
    readonly revision: Revision,
    readonly run: string,
    private readonly settings: Settings,
  ) {
    super();
    this.setMaxListeners(0);
    child.on('output', (text) => this.output.append(text));
    this.promptOwner = child;
    this.debuggees.add(child);
    child.on('report', (report, body) => this.receive(child, report, body));
    child.on('subprocess', (subprocess) => this.addSubprocess(subprocess));
    child.once('exit', (code) => {
      [this.exited, this.exitCode, this.failed] = [true, code, false];
      this.emit('change');
    });
  }

  get state(): DebuggerState['state'] {
    if (this.exited) return 'exited';
    return this.stop ? 'paused' : this.awaitingInput.size ? 'input' : 'running';
  }

  /** Waiting for input counts as running. */
  get isRunning(): boolean {
    return !this.exited && !this.stop;
  }

  describe(): DebuggerState {
    if (this.exited) return { state: 'exited', exitCode: this.exitCode };
    const started = { revision: this.revision.id, run: this.run };
    if (this.stop) return { state: 'paused', ...started, stop: this.stop };
    return { state: this.awaitingInput.size ? 'input' : 'running', ...started };
  }

  /** All that it printed since the last call. */
  takeOutput(): string {
    const output = plainText(this.output.toString());
    this.output = new BoundedText(MAX_OUTPUT_CHARS);
    return output;
  }

  sendLine(text: string): void {
    [this.stop, this.failed] = [undefined, false];
    this.promptOwner.control({ type: 'line', text: text === 'EOF' ? null : text });
    this.emit('change');
  }

  changed(ms: number): Promise<boolean> {
    const change = deferred();
    this.once('change', change.resolve);
    return resolvesWithin(change.promise, ms).finally(() => this.off('change', change.resolve));
  }

  /** Waits up to `ms` for the program to stop, end or wait for input. Returns whether it did. */
  async settle(ms: number): Promise<boolean> {
    const deadline = performance.now() + ms;
    while (this.isRunning) {
      const left = deadline - performance.now();
      if (left <= 0) return false;
      const waitsForInput = this.state === 'input';
      if (!(await this.changed(waitsForInput ? INPUT_DEBOUNCE_MS : left)) && waitsForInput) break;
    }
    return true;
  }

  requestPause(): void {
    this.hasAcknowledgedPause = false;
    this.broadcast({ type: 'pause' });
  }

  /** Stops it where it is, even while it waits for input. */
  async pause(ms: number): Promise<void> {
    const deadline = performance.now() + ms;
    this.requestPause();
    let signalled = false;
    while (this.isRunning && performance.now() < deadline) {
      if ((await this.changed(ms / 5)) || signalled || this.hasAcknowledgedPause) continue;
      // A long call into C keeps the listener thread from running, but may check for signals.
      this.child.type('\x03');
      signalled = true;
    }
  }

  async kill(): Promise<void> {
    this.child.kill();
    if (!this.exited) await once(this.child, 'exit');
  }

  async complete(line: string): Promise<{ word: string; matches: string[] }> {
    const answer = z.object({
      word: z.string(),
      matches: z.array(z.string().transform(plainText)),
    });
    return answer.parse(await this.ask({ type: 'complete', line }));
  }

  /** Only while it is paused. */
  async look(question: Question): Promise<Look> {
    return reportedLook.parse(await this.ask({ type: 'look', asked: askedOfRuntime(question) }));
  }

  /** Adds a line to what the current or the next command gives. */
  tell(text: string): void {
    this.output.append(`${text}\n`);
  }

  /** As `tell`, and the terminal shows it too. */
  remark(line: string): void {
    this.tell(line);
    this.emit('remark', plainText(line));
  }

  async unreadKeys(): Promise<string> {
    return z.object({ keys: z.string() }).parse(await this.ask({ type: 'unread' })).keys;
  }

  setBreakpoints(breakpoints: Breakpoint[], except?: Debuggee): void {
    this.settings.breakpoints = breakpoints;
    this.broadcast({ type: 'breakpoints', breakpoints }, except);
  }

  async setWatches(watches: string[]): Promise<void> {
    this.settings.watches = watches;
    this.broadcast({ type: 'watches', watches });
    const before = this.stop;
    if (!before || this.exited) return;
    const { stop } = z.object({ stop: reportedStop }).parse(await this.ask({ type: 'inspect' }));
    if (this.stop === before) this.stop = stop;
  }

  private async ask(request: object): Promise<unknown> {
    const question = this.nextQuestion++;
    const answer = deferred<unknown>();
    this.questions.set(question, answer);
    this.promptOwner.control({ ...request, question });
    const answered = await resolvesWithin(answer.promise, ANSWER_MS);
    this.questions.delete(question);
    if (answered) return answer.promise;
    this.promptOwner.control({ type: 'pause' });
    throw new Refusal(`pdb took more than ${ANSWER_MS / 1000} s to answer, and was interrupted.`);
  }

  private broadcast(control: object, except?: Debuggee): void {
    for (const debuggee of this.debuggees) if (debuggee !== except) debuggee.control(control);
  }

  private addSubprocess(subprocess: Subprocess): void {
    this.debuggees.add(subprocess);
    subprocess.on('report', (report, body) => this.receive(subprocess, report, body));
    subprocess.once('left', () => {
      this.debuggees.delete(subprocess);
      const wasReading = this.awaitingInput.delete(subprocess);
      if (this.promptOwner === subprocess && this.stop) {
        this.stop = undefined;
        this.remark('The process that was paused has ended, and the others go on.');
      } else if (!wasReading) return;
      this.emit('change');
    });
    subprocess.answer(this.settings);
  }

  private receive(sender: Debuggee, message: unknown, body: Buffer): void {
    const { data: report } = debuggerReport.safeParse(message);
    if (!report) return; // The recorder's, while a recorded run is being repeated.
    switch (report.type) {
      case 'answer':
        return this.questions.get(report.question)?.resolve(report);
      case 'pausing':
        return void (this.hasAcknowledgedPause ||= sender === this.child);
      case 'figure':
        return void this.emit('figure', report.title, Buffer.from(body));
      case 'listening':
        if (this.ports.size < MAX_PORTS) this.ports.set(report.port, report.host);
        break;
      case 'typed':
        return void (this.typed = (this.typed + report.text).slice(0, MAX_TYPED_CHARS));
      case 'input':
        if (report.waiting) this.awaitingInput.add(sender);
        else this.awaitingInput.delete(sender);
        this.inputPrompt = plainText(report.prompt);
        break;
      case 'prompt':
        [this.stop, this.prompt, this.failed] = [report.stop, report.prompt, report.failed];
        this.promptOwner = sender;
        if (report.isNewCall && report.stop.parameters.length)
          this.remark(describeArguments(report.stop));
        if (!report.breakpoints) break;
        this.setBreakpoints(report.breakpoints, sender);
        this.emit('breakpoints', report.breakpoints);
        break;
    }
    this.emit('change');
  }
}

function describeArguments({ parameters = [], locals }: Stop): string {
  const given = parameters.flatMap((name) => locals.find((local) => local.name === name) ?? []);
  const shown = given.map(({ name, text }) => `${name}=${shorten(text, ARGUMENT_CHARS)}`);
  return `args: ${plainText(shorten(shown.join(', '), ARGUMENTS_CHARS))}`;
}
