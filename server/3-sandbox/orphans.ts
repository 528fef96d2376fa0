import { logFailure } from '@/server/1-core/log';
import type { Cluster } from '@/server/2-store/cluster';
import type { Backend } from './backend';

/**
 * Removes the sandboxes of dead servers: now, and whenever a server leaves the cluster. It returns a
 * function that waits for the sweep under way.
 */
export async function sweepOrphans(
  backend: Backend,
  cluster: Cluster,
): Promise<() => Promise<void>> {
  const liveServers = (): string[] => [cluster.serverId, ...cluster.peers.map(({ id }) => id)];
  /** Those whose sandboxes may still be there. */
  let spared = liveServers();
  await backend.sweep?.(liveServers);

  let sweeping: Promise<void> | undefined;
  cluster.onBeat(() => {
    const live = liveServers();
    spared = [...new Set([...spared, ...live])];
    if (sweeping || !cluster.isInTouch || spared.length === live.length) return;
    const gone = spared.filter((id) => !live.includes(id));
    sweeping = Promise.resolve(backend.sweep?.(liveServers))
      .then(() => void (spared = spared.filter((id) => !gone.includes(id))))
      .catch((error: unknown) => logFailure(error, 'removing orphaned sandboxes'))
      .finally(() => (sweeping = undefined));
  });
  return async () => sweeping;
}
