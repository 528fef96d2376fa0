import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import serialize from '@xterm/addon-serialize';
import headless from '@xterm/headless';
import type { TerminalChunk, TerminalName, TerminalSize } from '@/lib/contract/protocol';
import { sliceOutput } from '@/lib/terminal-output';
import { DelayedTask } from '@/server/1-core/async';
import { Unavailable } from '@/server/1-core/errors';
import { describeLimit, MB, type Limits } from '@/server/1-core/limits';
import { inBackground } from '@/server/1-core/log';
import type { SessionStore } from '@/server/2-store/store';
import type { Child } from '@/server/3-sandbox/child';
import { dim } from './style';

// How far a viewer can fall behind and still get every character; further back it gets a snapshot.
const RECENT_CHARS = 256 * 1024;
// An upper bound on the length of one stored chunk.
const MAX_CHUNK_CHARS = 1024 * 1024;
const STORE_DELAY_MS = 1000;
const SCROLLBACK_LINES = 2000;
// Terminal emulation runs on the event loop, so output is throttled to this rate.
const OUTPUT_BYTES_PER_MS = 1000;

interface StreamEvents {
  output: [];
  resize: [TerminalSize];
  /** The terminal's answer to a query, such as for the cursor's position. */
  reply: [string];
}

/**
 * One terminal's output, addressed by offset. It is emulated here, once: that gives a latecomer a
 * snapshot, and the program one answer to a query however many people watch.
 */
export class TerminalStream extends EventEmitter<StreamEvents> {
  /** Output after the last store is lost in a crash, so offsets do not carry across restarts. */
  readonly epoch = randomBytes(6).toString('hex');
  size: TerminalSize = { cols: 100, rows: 24 };
  /** The offset after the last character. */
  end = 0;
  atLineStart = true;
  private readonly screen = new headless.Terminal({
    ...this.size,
    scrollback: SCROLLBACK_LINES,
    allowProposedApi: true,
    logLevel: 'off',
  });
  private readonly serializer = new serialize.SerializeAddon();
  private readonly recent: { offset: number; text: string }[] = [];
  private emulated = 0;
  private stored = 0;
  /** What waits for the database to come back. Storing a chunk twice does no harm. */
  private readonly unstored: TerminalChunk[] = [];
  private readonly storeLater = new DelayedTask(STORE_DELAY_MS, () => this.flushInBackground());
  private closed = false;

  constructor(
    readonly name: TerminalName,
    private readonly store: SessionStore,
    private readonly limits: Limits,
  ) {
    super();
    this.setMaxListeners(0);
    this.screen.loadAddon(this.serializer);
    this.screen.onData((reply) => this.emit('reply', reply));
  }

  async load(): Promise<void> {
    const chunks = await this.store.readOutput(this.name);
    const end = Math.max(0, ...chunks.slice(-1).map(({ offset, text }) => offset + text.length));
    for (const { offset, text, cols, rows } of sliceOutput(chunks, end - RECENT_CHARS, end)) {
      this.resize({ cols, rows });
      await new Promise<void>((resolve) => this.screen.write(text, resolve));
      this.end = this.emulated = this.stored = offset + text.length;
      this.atLineStart = this.screen.buffer.active.cursorX === 0;
    }
    if (this.end > 0) this.resetModes();
  }

  write(text: string, onEmulated?: () => void): void {
    if (this.closed) return;
    if (!text) return onEmulated?.();
    this.recent.push({ offset: this.end, text });
    const end = (this.end += text.length);
    // eslint-disable-next-line no-control-regex -- colours and modes leave the cursor where it is
    const visible = text.slice(-200).replace(/\x1b\[[\d;?]*[mhl]/g, '');
    if (visible) this.atLineStart = /\n\r?$/.test(visible);
    this.screen.write(text, () => {
      this.emulated = end;
      while ((this.recent[1]?.offset ?? end) < end - RECENT_CHARS) this.recent.shift();
      onEmulated?.();
    });
    if (end - this.stored > RECENT_CHARS / 2) this.flushInBackground();
    else this.storeLater.schedule();
    this.emit('output');
  }

  /** Writes a message from the server, starting on a fresh line. */
  writeLine(text: string): void {
    this.write(`${this.atLineStart ? '' : '\r\n'}${text.replaceAll('\n', '\r\n')}\r\n`);
  }

  /** Writes a process's output, throttled by late acknowledgements. `show` wraps each write. */
  attach(child: Child, show = (write: () => void): void => write()): void {
    let [throttledUntil, total] = [0, 0];
    child.on('output', (text, bytes) => {
      throttledUntil = Math.max(throttledUntil, performance.now()) + bytes / OUTPUT_BYTES_PER_MS;
      total += bytes;
      const due = throttledUntil;
      const acknowledge = (): void => {
        const waitMs = due - performance.now();
        if (waitMs < 1) child.acknowledge(bytes);
        else setTimeout(() => child.acknowledge(bytes), waitMs);
      };
      show(() => this.write(text, acknowledge));
    });
    const reply = (text: string): void => child.type(text);
    const resize = (size: TerminalSize): void => child.resize(size);
    this.on('reply', reply).on('resize', resize);
    child.once('exit', () => {
      this.off('reply', reply).off('resize', resize);
      show(() => this.resetModes());
      if (total <= this.limits.outputMb * MB) return;
      const limit = describeLimit(this.limits, 'outputMb');
      show(() => this.writeLine(dim(`The history keeps only the end of that output. ${limit}`)));
    });
  }

  /** A program that was killed leaves its colours and modes behind. */
  private resetModes(): void {
    const leaveFullScreen = this.screen.buffer.active.type === 'alternate' ? '\x1b[?1049l' : '';
    this.write(`${leaveFullScreen}\x1b[0m\x1b[?25h\x1b[?1;1000;1002;1003;1004;2004l`);
  }

  /** The output from `offset` on, or undefined if that is no longer kept. */
  since(offset: number): string | undefined {
    if (offset === this.end) return '';
    const first = this.recent.findLastIndex((chunk) => chunk.offset <= offset);
    const chunk = this.recent[first];
    if (!chunk || offset > this.end) return undefined;
    return this.recent
      .slice(first)
      .map(({ text }) => text)
      .join('')
      .slice(offset - chunk.offset);
  }

  /** What is still kept of the output between two offsets. */
  async storedOutput(from: number, to: number): Promise<TerminalChunk[]> {
    await this.flush();
    const chunks = await this.store.readOutput(this.name, from - MAX_CHUNK_CHARS, to);
    return sliceOutput(chunks, from, to);
  }

  /** A crash loses the last output, and steps that were stored meanwhile point past its end. */
  skipTo(offset: number): void {
    if (offset > this.end) this.end = this.emulated = this.stored = offset;
  }

  /** Text that redraws the screen and its scrollback as they were at `offset`. */
  snapshot(): { offset: number; text: string } {
    return { offset: this.emulated, text: this.serializer.serialize() };
  }

  resize(size: TerminalSize): void {
    if (size.cols === this.size.cols && size.rows === this.size.rows) return;
    // Output is stored with the size that it was written at.
    this.flushInBackground();
    this.size = size;
    this.screen.resize(size.cols, size.rows);
    this.emit('resize', size);
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.flush();
    this.screen.dispose();
  }

  private flushInBackground(): void {
    inBackground(this.flush(), 'storing terminal output');
  }

  private async flush(): Promise<void> {
    this.storeLater.cancel();
    const offset = Math.max(this.stored, this.recent[0]?.offset ?? 0);
    const text = this.since(offset);
    if (text) {
      this.stored = this.end;
      this.unstored.push({ offset, text, ...this.size });
    }
    const keepFrom = this.end - this.limits.outputMb * MB;
    const chunks = this.unstored
      .splice(0)
      .filter((chunk) => chunk.offset + chunk.text.length > keepFrom);
    for (const [at, chunk] of chunks.entries())
      await this.store.appendOutput(this.name, chunk, keepFrom).catch((error: unknown) => {
        if (Unavailable.within(error) && !this.closed) {
          this.unstored.push(...chunks.slice(at));
          this.storeLater.schedule();
        }
        throw error;
      });
  }
}
