import { z } from 'zod';
import type { TerminalSize } from '@/lib/contract/protocol';
import { messageOf, Refusal } from '@/lib/refusal';
import { BoundedText } from '@/lib/text';
import { deferred, type Deferred } from '@/server/1-core/async';
import type { Backend, SandboxStream, Start } from './backend';
import { Child } from './child';
import { describeLimitHit } from './exhaustion';
import { encodeFrame, FrameDecoder } from './framing';
import { loadRuntime, STREAM_MARKER } from './runtime-bundle';

const MAX_FRAME_BYTES = 32 * 1024 * 1024;
// The supervisor answers at once unless it has been stopped or starved.
const ANSWER_MS = 60_000;
const PART_BYTES = 4 * 1024 * 1024;

/**
 * `work` is what pdb and the shell see, and `copy` is the scratch copy for tests and recordings.
 * `spool` has the files of one recorded run, and `parked` those that parked processes need.
 */
export type FolderName = 'work' | 'copy' | 'spool' | 'parked';

export interface SpawnRequest {
  argv: string[];
  folder: FolderName;
  env?: Record<string, string>;
  /** Without one, stdin is empty and the output is a pipe. */
  terminal?: TerminalSize;
  channel?: boolean;
  /** stderr gets a pipe of its own, and what subprocesses write may then come out of order. */
  separatesErrors?: boolean;
  /** Gives it an empty temporary folder. Only one such process may run at a time. */
  hasOwnTemp?: boolean;
  /** Forks this parked process (a snapshot of an earlier run), in place of running `argv`. */
  park?: number;
}

const ready = z.object({
  type: z.literal('ready'),
  base: z.string(),
  /** In an environment, the work folder is where the project was built. */
  folders: z.object({ work: z.string(), copy: z.string() }),
  python: z.string(),
  version: z.string(),
  pytest: z.boolean(),
});

export type SandboxInfo = z.infer<typeof ready>;

const supervisorMessage = z.discriminatedUnion('type', [
  ready,
  z.object({
    type: z.literal('reply'),
    request: z.int(),
    result: z.unknown().optional(),
    error: z.string().optional(),
  }),
  z.object({ type: z.enum(['output', 'errors']), id: z.int() }),
  z.object({ type: z.literal('report'), id: z.int(), process: z.int(), report: z.unknown() }),
  z.object({ type: z.literal('left'), id: z.int(), process: z.int() }),
  z.object({
    type: z.literal('exit'),
    id: z.int(),
    code: z.int(),
    place: z.object({ file: z.string(), line: z.int() }).nullable(),
  }),
]);

interface Answer {
  result: unknown;
  body: Buffer;
}

/** A running sandbox. All that comes out of it is untrusted; anything malformed ends it. */
export class Sandbox {
  private readonly started = deferred<SandboxInfo>();
  private readonly stopped = deferred<string>();
  private readonly children = new Map<number, Child>();
  private readonly requests = new Map<number, Deferred<Answer>>();
  private readonly errors = new BoundedText(2000);
  private nextId = 1;
  private endReason?: string;
  private destroyed?: Promise<void>;
  info!: SandboxInfo;
  /** Added to the environment of each process in it. */
  env: Record<string, string> = {};

  static async open(backend: Backend, start?: Start): Promise<Sandbox> {
    const { bootSource, greeting } = loadRuntime();
    const stream = await backend.open(bootSource, start).catch((error: unknown) => {
      start?.signal?.throwIfAborted();
      throw new Refusal(`The ${backend.name} sandbox did not start: ${messageOf(error)}`);
    });
    const sandbox = new Sandbox(stream, backend);
    stream.stdin.write(backend.greeting ?? greeting);
    sandbox.info = await sandbox.inTime(sandbox.started.promise);
    return sandbox;
  }

  private constructor(
    readonly stream: SandboxStream,
    readonly backend: Backend,
  ) {
    const decoder = new FrameDecoder(STREAM_MARKER, MAX_FRAME_BYTES);
    stream.stdout.on('data', (chunk: Buffer) => {
      if (this.endReason) return;
      try {
        for (const { header, body } of decoder.feed(chunk)) this.receive(header, body);
      } catch {
        this.end('it sent something that is not a valid message');
      }
    });
    stream.stderr.on('data', (chunk: Buffer) => this.errors.append(chunk.toString()));
    const gone = (): void => this.end(this.errors.toString().trim() || 'its process ended');
    // What it printed to stderr can arrive just after its stdout closes.
    stream.stdout.on('close', () => setTimeout(gone, 20));
    for (const each of [stream.stdin, stream.stdout, stream.stderr]) each.on('error', () => {});
  }

  /** Resolves, with the cause, when the sandbox has ended for any reason. */
  get ended(): Promise<string> {
    return this.stopped.promise;
  }

  get isAlive(): boolean {
    return this.endReason === undefined;
  }

  /** Returns at once, so that listeners are in place before anything arrives. */
  spawn({ env = {}, channel = false, ...request }: SpawnRequest): Child {
    const id = this.nextId++;
    const child = new Child(id, (header, body) => this.send({ ...header, id }, body));
    this.children.set(id, child);
    const { rlimits } = this.backend;
    const variables = { ...this.env, ...env };
    this.request({ type: 'spawn', id, env: variables, channel, rlimits, ...request }).then(
      ({ result }) => (child.pid = z.int().min(2).safeParse(result).data),
      (error: unknown) => {
        if (!this.children.delete(id)) return;
        child.receiveOutput(Buffer.from(`${messageOf(error)}\r\n`));
        child.receiveExit(this.isAlive ? 127 : null);
      },
    );
    return child;
  }

  async request(
    message: { type: string; folder: FolderName; [key: string]: unknown },
    body?: Uint8Array,
  ): Promise<Answer> {
    if (this.endReason) throw this.stoppedError();
    const request = this.nextId++;
    const answer = deferred<Answer>();
    this.requests.set(request, answer);
    this.send({ ...message, request }, body);
    return this.inTime(answer.promise);
  }

  /** Writes a file of any size at an absolute path, and makes its folders. */
  async put(
    path: string,
    content: string | Buffer | AsyncIterable<Buffer>,
    executable = false,
  ): Promise<void> {
    const write = (part: Buffer, appends: boolean): Promise<Answer> =>
      this.request({ type: 'put', folder: 'spool', path, appends, executable }, part);
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    await write(Buffer.alloc(0), false);
    for await (const chunk of Buffer.isBuffer(bytes) ? [bytes] : bytes)
      for (let at = 0; at < chunk.length; at += PART_BYTES)
        await write(chunk.subarray(at, at + PART_BYTES), true);
  }

  /** Reads the file at an absolute path, up to `maxBytes` of it. */
  async get(path: string, maxBytes: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    for await (const part of this.partsOf(path, maxBytes)) parts.push(part);
    return Buffer.concat(parts);
  }

  async *partsOf(path: string, maxBytes: number): AsyncGenerator<Buffer> {
    for (let offset = 0; offset < maxBytes; offset += PART_BYTES) {
      const wanted = Math.min(PART_BYTES, maxBytes - offset);
      const read = { type: 'read', path, offset, maxBytes: wanted };
      const { body } = await this.request({ ...read, folder: 'spool' });
      yield body.subarray(0, wanted);
      if (body.length < wanted) break;
    }
  }

  async close(): Promise<void> {
    this.end('it was closed');
    await this.destroyed;
  }

  private async inTime<T>(answer: Promise<T>): Promise<T> {
    const timer = setTimeout(() => this.end('it stopped answering'), ANSWER_MS);
    try {
      return await answer;
    } finally {
      clearTimeout(timer);
    }
  }

  private send(header: object, body?: Uint8Array): void {
    if (this.isAlive) this.stream.stdin.write(encodeFrame(header, body));
  }

  private receive(header: unknown, body: Buffer): void {
    const message = supervisorMessage.parse(header);
    switch (message.type) {
      case 'ready':
        return this.started.resolve(message);
      case 'reply': {
        const answer = this.requests.get(message.request);
        this.requests.delete(message.request);
        if (message.error === undefined) return answer?.resolve({ result: message.result, body });
        // A sandbox that is out of processes or disk may be unable to run any command, so it is replaced.
        const limit = describeLimitHit(message.error, this.backend);
        if (!limit)
          return answer?.reject(new Refusal(`The sandbox reports: ${message.error.slice(0, 500)}`));
        this.end(`it had no room left. ${limit.slice(0, -1)}`);
        return answer?.reject(this.stoppedError());
      }
      case 'output':
      case 'errors':
        return this.children.get(message.id)?.receiveOutput(body, message.type === 'errors');
      case 'report':
        return this.children.get(message.id)?.receiveReport(message.process, message.report, body);
      case 'left':
        return this.children.get(message.id)?.receiveSubprocessEnd(message.process);
      case 'exit': {
        const child = this.children.get(message.id);
        this.children.delete(message.id);
        if (child) child.lastLine = message.place ?? undefined;
        return child?.receiveExit(message.code);
      }
    }
  }

  private end(reason: string): void {
    if (this.endReason) return;
    this.endReason = reason;
    const children = [...this.children.values()];
    this.destroyed = this.stream.destroy(children.flatMap(({ pid }) => pid ?? []));
    this.started.reject(this.stoppedError());
    for (const answer of this.requests.values()) answer.reject(this.stoppedError());
    this.children.clear();
    for (const child of children) child.receiveExit(null);
    this.stopped.resolve(reason);
  }

  private stoppedError(): Refusal {
    return new Refusal(`The sandbox stopped: ${this.endReason}.`);
  }
}
