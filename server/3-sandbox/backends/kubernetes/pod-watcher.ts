import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Watch, type V1Pod } from '@kubernetes/client-node';
import { deferred } from '@/server/1-core/async';
import type { Api } from './api';

const RETRY_MS = 1000;

/** A pod as it was last seen. */
export class WatchedPod extends EventEmitter<{ change: [] }> {
  latest: V1Pod = {};
  hasStreamed = false;

  /** The first thing that `find` finds in it, now or after a change. */
  async until<T>(find: (pod: V1Pod) => T | undefined | false, signal: AbortSignal): Promise<T> {
    for (;;) {
      const found = find(this.latest);
      if (found) return found;
      await once(this, 'change', { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

/** One watch for all of a server's pods, which is open only while it has any. */
export class PodWatcher {
  private readonly pods = new Map<string, WatchedPod>();
  private watching?: AbortController;

  constructor(
    private readonly api: Api,
    private readonly labelSelector: string,
  ) {}

  add(name: string): WatchedPod {
    const pod = new WatchedPod();
    this.pods.set(name, pod);
    if (!this.watching) void this.keepWatching((this.watching = new AbortController()).signal);
    return pod;
  }

  remove(name: string): void {
    this.pods.delete(name);
    if (this.pods.size) return;
    this.watching?.abort();
    this.watching = undefined;
  }

  /** A watch starts with each pod as it is, so nothing is missed between two of them but a deletion. */
  private async keepWatching(signal: AbortSignal): Promise<void> {
    const { api, labelSelector } = this;
    const path = `/api/v1/namespaces/${api.namespace}/pods`;
    while (!signal.aborted) {
      const ended = deferred();
      const end = (): void => ended.resolve();
      signal.addEventListener('abort', end);
      const request = await new Watch(api.config)
        .watch(path, { labelSelector }, this.receive, end)
        .catch(end);
      await ended.promise;
      request?.abort();
      signal.removeEventListener('abort', end);
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }

  private readonly receive = (_type: string, latest: V1Pod): void => {
    const pod = this.pods.get(latest.metadata?.name ?? '');
    if (pod) Object.assign(pod, { latest }).emit('change');
  };
}
