import { randomUUID } from 'node:crypto';
import { KeyedMutex } from '@/server/1-core/async';
import type { Announcement, AnnouncementOf, Cluster, Lease, Peer, Report } from './cluster';

type Listener = (announcement: never) => unknown;

/** A cluster of one, which has every session and needs to ask nobody. */
export class SingleServer implements Cluster {
  readonly isShared: boolean = false;
  readonly serverId = randomUUID();
  peers: Peer[] = [];
  private readonly locks = new KeyedMutex();
  private readonly listeners = new Map<string, Listener[]>();

  get isInTouch(): boolean {
    return true;
  }

  lease(key: string): Promise<Lease | undefined> {
    return this.seize(key);
  }

  async seize(key: string): Promise<Lease> {
    const { signal: lost } = new AbortController();
    return { key, epoch: 0, lost, release: async () => {}, lose: () => {} };
  }

  async holderOf(_key: string): Promise<Peer | undefined> {
    return { id: this.serverId };
  }

  exclusively<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.locks.runExclusive(key, work);
  }

  async announce(announcement: Announcement): Promise<void> {
    const listeners = this.listeners.get(announcement.type) ?? [];
    await Promise.all(listeners.map((listener) => listener(announcement as never)));
  }

  on<Type extends Announcement['type']>(
    type: Type,
    listener: (announcement: AnnouncementOf<Type>) => unknown,
  ): void {
    this.listeners.set(type, [...(this.listeners.get(type) ?? []), listener]);
  }

  report(_part: () => Report): void {}

  async takeTurn(decide?: () => void): Promise<void> {
    decide?.();
  }

  onBeat(_listener: () => void): void {}

  async close(): Promise<void> {}
}
