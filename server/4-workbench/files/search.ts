import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { Refusal } from '@/lib/refusal';
import { resolvesWithin } from '@/server/1-core/async';
import { pace } from '@/server/1-core/pace';
import type { Revision } from '@/server/2-store/revision';

const SEARCH_SECONDS = 3;
const CACHED_CHARS = 128_000_000;
// What the worker is sent at once, and what it searches at once.
const MESSAGE_CHARS = 500_000;
const BATCH_CHARS = CACHED_CHARS / 2;
const IDLE_MS = 15 * 60_000;
// With none of these, a pattern means the same in a whole file as in each of its lines.
const MAY_CROSS_LINES = /\[\^|\\[sWDnpPxuc0]|\(\?<?[!=]/;

export interface FoundLine {
  path: string;
  line: number;
  text: string;
  /** Of the line's first match. */
  start: number;
  end: number;
}

export interface Found {
  lines: FoundLine[];
  count: number;
}

const WORKER = `
const { parentPort } = require('node:worker_threads');
const texts = new Map();
parentPort.on('message', ({ added, dropped, search }) => {
  for (const key of dropped) texts.delete(key);
  for (const [key, text] of added) texts.set(key, text);
  if (!search) return;
  const { keys, pattern, finder, keep, stopAt } = search;
  const lines = [];
  let count = 0;
  for (let file = 0; file < keys.length && count < stopAt; file++) {
    const whole = texts.get(keys[file]);
    let line = 1, from = 0, hit;
    finder.lastIndex = 0;
    while (count < stopAt && (hit = finder.exec(whole)) && from < whole.length) {
      let to;
      for (; (to = whole.indexOf('\\n', from)) >= 0 && to < hit.index; line++) from = to + 1;
      if (from >= whole.length) break;
      const text = whole.slice(from, to < 0 ? undefined : to);
      const match = pattern.exec(text);
      if (match && count++ < keep)
        lines.push({ file, line, text, start: match.index, end: match.index + match[0].length });
      finder.lastIndex = from += text.length + 1;
      line++;
    }
  }
  parentPort.postMessage({ lines, count });
});`;

/**
 * Holds the texts of recently searched files, by their contents, so that sessions share them. It is
 * a worker that can be terminated, because a pattern can backtrack for ever.
 */
class Searcher {
  private readonly worker = new Worker(WORKER, { eval: true, execArgv: [] });
  private added: [key: string, text: string][] = [];
  private dropped: string[] = [];
  private readonly sizes = new LRUCache<string, number>({
    maxSize: CACHED_CHARS,
    sizeCalculation: (size) => size,
    dispose: (_size, key) => this.dropped.push(key),
  });
  private readonly idle = setTimeout(() => this.close(), IDLE_MS).unref();
  isClosed = false;

  async search(files: Revision, paths: string[], pattern: RegExp, keep: number, stopAt: number) {
    this.idle.refresh();
    this.worker.ref();
    try {
      const found: Found = { lines: [], count: 0 };
      for (let at = 0; at < paths.length && found.count < stopAt;) {
        const keys = await this.load(files, paths, at);
        const room = { keep: keep - found.lines.length, stopAt: stopAt - found.count };
        const { lines, count } = await this.run(keys, pattern, room);
        for (const { file, ...line } of lines)
          found.lines.push({ path: paths[at + file] ?? '', ...line });
        found.count += count;
        at += keys.length;
      }
      return found;
    } finally {
      this.worker.unref();
    }
  }

  /** Makes sure that the worker has a batch of files, and returns their keys. */
  private async load(files: Revision, paths: string[], from: number): Promise<string[]> {
    const keys: string[] = [];
    let [chars, unsent] = [0, 0];
    for (let path; chars < BATCH_CHARS && (path = paths[from + keys.length]) !== undefined;) {
      const key = files.textKey(path);
      let size = this.sizes.get(key);
      if (size === undefined) {
        const text = await files.textOrEmpty(path);
        this.sizes.set(key, (size = key.length + text.length));
        this.added.push([key, text]);
        if ((unsent += size) >= MESSAGE_CHARS) [unsent] = [0, this.send()];
        await pace();
      }
      keys.push(key);
      chars += size;
    }
    return keys;
  }

  private async run(keys: string[], pattern: RegExp, room: { keep: number; stopAt: number }) {
    const finder = MAY_CROSS_LINES.test(pattern.source)
      ? /^/gm
      : new RegExp(pattern, `${pattern.flags}gm`);
    const answer = once(this.worker, 'message');
    answer.catch(() => this.close());
    this.send({ keys, pattern, finder, ...room });
    if (await resolvesWithin(answer, SEARCH_SECONDS * 1000))
      return (await answer)[0] as {
        lines: (Omit<FoundLine, 'path'> & { file: number })[];
        count: number;
      };
    this.close();
    throw new Refusal(
      `The search took more than ${SEARCH_SECONDS} s. Try a simpler pattern, or name a path.`,
    );
  }

  private send(search?: object): void {
    this.worker.postMessage({ added: this.added, dropped: this.dropped, search });
    [this.added, this.dropped] = [[], []];
  }

  private close(): void {
    this.isClosed = true;
    clearTimeout(this.idle);
    void this.worker.terminate();
  }
}

const lock = new Mutex();
let searcher: Searcher | undefined;

/** The first `keep` lines that match, and how many do, counting no further than `stopAt`. */
export function search(
  files: Revision,
  paths: string[],
  pattern: RegExp,
  { keep, stopAt = Infinity }: { keep: number; stopAt?: number },
): Promise<Found> {
  return lock.runExclusive(() => {
    if (!searcher || searcher.isClosed) searcher = new Searcher();
    return searcher.search(files, paths, pattern, keep, stopAt);
  });
}
