import type { Grant } from '@/server/1-core/principal';

/** What one server tells all of them, itself too. */
export type Announcement =
  | { type: 'access-changed'; sessionId: string | null; revoked?: Grant }
  /** Someone may have lost what their run rests on: a key, a budget or a place. */
  | { type: 'allowances-changed' }
  | { type: 'account-left'; accountId: string }
  | { type: 'owners-changed' }
  /** `expected` students are about to start, and `stopsRuns` says why their agents' runs end. */
  | {
      type: 'class-changed';
      code: string;
      wasPaused?: boolean;
      expected?: number;
      stopsRuns?: string;
    }
  | { type: 'presentation-changed'; code: string }
  | { type: 'teacher-seen'; code: string }
  | { type: 'puzzle-edited'; puzzle: string }
  | { type: 'session-deleted'; sessionId: string };

export type AnnouncementOf<Type> = Extract<Announcement, { type: Type }>;

/** The sandboxes of one share on one server. A `limit` of null is none. */
export interface ShareUse {
  key: string;
  held: number;
  queued: number;
  limit: number | null;
}

/** What a server says of itself, each time that it renews its leases. */
export interface Report {
  /** Where the others reach it. A command, or a server that is starting, has none. */
  url?: string;
  isLeaving?: boolean;
  shares?: ShareUse[];
  /** The sessions that are queued for a sandbox. */
  waiting?: string[];
}

export interface Peer extends Report {
  id: string;
}

/** One server's hold on a session. Several parts of a server can each hold the same one. */
export interface Lease {
  key: string;
  /** Each new holder gets another, and each write checks it. */
  epoch: number;
  /** Aborts once another server may have it. */
  lost: AbortSignal;
  /** Gives up this hold. It never rejects, and can be called twice. */
  release(): Promise<void>;
  /** Ends all holds at once. */
  lose(): void;
}

/** The servers that share a store. On SQLite, that is this one alone. */
export interface Cluster {
  readonly isShared: boolean;
  /** The same on all its servers, and on no other cluster's. A single server has none. */
  readonly id?: string;
  readonly serverId: string;
  /** The others that are alive, as of a second ago. */
  readonly peers: Peer[];
  /** False while the database has not confirmed this server's leases. */
  readonly isInTouch: boolean;

  /** Undefined while another server holds it. */
  lease(key: string): Promise<Lease | undefined>;
  /** Takes it from whoever holds it. */
  seize(key: string): Promise<Lease>;
  /** The live server that holds it, which may be this one. */
  holderOf(key: string): Promise<Peer | undefined>;
  /** Runs `work` while no other work with this key runs, on any server. */
  exclusively<T>(key: string, work: () => Promise<T>): Promise<T>;

  /** Resolves when this server's listeners have finished. The others' start within a moment. */
  announce(announcement: Announcement): Promise<void>;
  on<Type extends Announcement['type']>(
    type: Type,
    listener: (announcement: AnnouncementOf<Type>) => unknown,
  ): void;

  /** Adds a part to this server's report. */
  report(part: () => Report): void;
  /** Calls `decide` with `peers` up to date, and sends the report before another server has its turn. */
  takeTurn(decide?: () => void): Promise<void>;
  /** Called about once a second, after `peers` and `isInTouch` have been updated. */
  onBeat(listener: () => void): void;

  close(): Promise<void>;
}
