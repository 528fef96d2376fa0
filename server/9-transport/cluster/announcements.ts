import { stopRevokedRuns } from '@/server/8-features/access/revoked-runs';
import { followLeavers, type LeavingParts } from '@/server/8-features/accounts/leaving';
import type { HintsAndChecks } from '@/server/8-features/puzzles/hints-and-checks';

/** Applies to this server's sessions what has changed on any server. */
export function followAnnouncements(
  parts: LeavingParts & { hintsAndChecks: HintsAndChecks },
): void {
  const { store, sessions, access, funds, library, hintsAndChecks } = parts;
  const { cluster } = store;
  followLeavers(parts);

  cluster.on('allowances-changed', async () => {
    const running = sessions.inMemory.filter(({ hasAgents }) => hasAgents);
    // A run holds its owner's settings, which this brings up to date.
    for (const owner of new Set(running.map((session) => session.owner))) await funds.of(owner);
    await stopRevokedRuns(sessions.inMemory, access);
  });

  cluster.on('puzzle-edited', async ({ puzzle }) => {
    // The checks accept a listing that is a second old, and this one must be new.
    await library.list();
    for (const session of sessions.inMemory)
      if (session.log.state.setup.puzzle === puzzle) await hintsAndChecks.followEdit(session);
  });

  // A server may have died between storing a revocation and announcing it.
  let known: string[] = [];
  cluster.onBeat(() => {
    const live = cluster.peers.map(({ id }) => id);
    if (known.some((id) => !live.includes(id))) access.emit('changed', null);
    known = live;
  });
}
