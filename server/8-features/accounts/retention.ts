import { plural } from '@/lib/text';
import { logFailure } from '@/server/1-core/log';
import type { Store } from '@/server/2-store/store';
import type { Sessions } from '@/server/7-session/sessions';
import type { Audit } from './audit';

const DAY_MS = 24 * 60 * 60_000;
const MAX_PERIOD_MS = 60 * 60_000;

/** Deletes the sessions that have had no step for `days`, until the returned function is called. */
export function sweepOld(
  { store, sessions, audit }: { store: Store; sessions: Sessions; audit: Audit },
  days: number,
): () => Promise<void> {
  if (!days) return async () => {};
  let isStopped = false;
  const sweep = async (): Promise<void> => {
    const cutoff = new Date(Math.max(0, Date.now() - days * DAY_MS)).toISOString();
    let count = 0;
    for (const id of await store.listSessionsIdleSince(cutoff)) {
      const open = await sessions.ifLoaded(id);
      const isInUse = open && (!open.room.isEmpty || open.isBusy || open.hasAgents);
      // Another server's own sweep knows whether its session is in use.
      if (isStopped || isInUse || (await sessions.isElsewhere(id))) continue;
      await sessions.deleteById(id);
      count++;
    }
    const text = `Deleted ${plural(count, 'session')} with no step for ${days} days`;
    if (count) await audit.record({ name: 'The retention setting' }, text);
  };
  let sweeping: Promise<void> | undefined;
  const start = (): void => {
    sweeping ??= sweep()
      .catch((error: unknown) => logFailure(error, 'deleting old sessions'))
      .finally(() => (sweeping = undefined));
  };
  start();
  const timer = setInterval(start, Math.max(100, Math.min(MAX_PERIOD_MS, (days * DAY_MS) / 4)));
  return async () => {
    isStopped = true;
    clearInterval(timer);
    await sweeping;
  };
}
