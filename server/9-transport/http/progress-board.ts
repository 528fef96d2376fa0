import { LRUCache } from 'lru-cache';
import type { PROGRESS_ROUTES } from '@/lib/contract/routes/opening';
import { Refusal } from '@/lib/refusal';
import { unlessAborted } from '@/server/1-core/async';
import { Conflict, NotFound, Stopping } from '@/server/1-core/errors';
import { ownerOf, type Principal } from '@/server/1-core/principal';
import type { Cluster } from '@/server/2-store/cluster';
import type { Reporter } from '@/server/8-features/install/reporter';
import { hereOrOnPeer } from '../cluster/peers';
import type { Handlers } from './handler';

/** A compiler can print without end, so only the log's last part is kept. */
const MAX_LOG_CHARS = 1_000_000;
/** A follower asks once more after the answer, for the end of the log. */
const KEPT_AFTER_ANSWER = 20;

interface Entry {
  step: string;
  log: string;
  /** The length of all that was logged. */
  end: number;
  controller: AbortController;
}

/** Each owner has keys of their own. */
const idOf = (caller: Principal, key: string): string => `${ownerOf(caller)} ${key}`;

/** The slow requests that are under way, by the keys that their callers chose. */
export class ProgressBoard {
  private readonly running = new Map<string | symbol, Entry>();
  private readonly answered = new LRUCache<string, Entry>({ max: KEPT_AFTER_ANSWER });

  async during<T>(
    caller: Principal,
    key: string | undefined,
    work: (reporter: Reporter) => Promise<T>,
  ): Promise<T> {
    const id = key ? idOf(caller, key) : Symbol();
    if (this.running.has(id)) throw new Conflict('Another request has that progress key.');
    const entry: Entry = { step: '', log: '', end: 0, controller: new AbortController() };
    const { signal } = entry.controller;
    const step = (message: string): void => void (entry.step = message);
    const log = (text: string): void => {
      entry.log = (entry.log + text).slice(-MAX_LOG_CHARS);
      entry.end += text.length;
    };
    this.running.set(id, entry);
    try {
      return await unlessAborted(work({ step, log, signal }), signal);
    } finally {
      this.running.delete(id);
      if (typeof id === 'string') this.answered.set(id, entry);
    }
  }

  read(key: string, after = 0): Omit<Entry, 'controller'> {
    const { step, log, end } = this.entry(key);
    return { step, log: log.slice(Math.max(0, log.length - (end - after))), end };
  }

  cancel(key: string): void {
    this.entry(key).controller.abort(new Refusal('Cancelled.'));
  }

  close(): void {
    for (const { controller } of this.running.values()) controller.abort(new Stopping());
  }

  private entry(key: string): Entry {
    const entry = this.running.get(key) ?? this.answered.get(key);
    if (!entry) throw new NotFound('No request with that progress key is under way.');
    return entry;
  }
}

export function progressHandlers(
  board: ProgressBoard,
  cluster: Cluster,
): Handlers<typeof PROGRESS_ROUTES> {
  return {
    'GET /progress/:key': ({ principal, params, query, context }) =>
      hereOrOnPeer(cluster, context, () => board.read(idOf(principal, params.key), query.after)),
    'POST /progress/:key/cancel': ({ principal, params, context }) =>
      hereOrOnPeer(cluster, context, () => board.cancel(idOf(principal, params.key))),
  };
}
