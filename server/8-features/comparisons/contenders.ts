import type { Contender, EventOf, SessionEvent } from '@/lib/contract/events';
import { hashOf } from '@/server/2-store/revision';
import type { Session } from '@/server/7-session/session';
import type { Sessions } from '@/server/7-session/sessions';

export interface ContenderFork {
  contender: Contender;
  fork: Session;
}

/** Finds the forks of the comparisons in these events that an export may include. */
export type ContenderForkFinder = (events: SessionEvent[]) => Promise<ContenderFork[]>;

/** The id that an import gives to the fork that its history calls `named`. */
export function importedForkId(session: string, named: string): string {
  return hashOf(`${session} ${named}`).slice(0, 12);
}

/**
 * A comparison's forks that still exist. An inherited event grants no access to the sessions that
 * it names: an import has only the forks that came in its file, and a fork has none.
 */
export async function contenderForksOf(
  sessions: Sessions,
  { id, log }: Session,
  { step, contenders }: EventOf<'compared'>,
): Promise<ContenderFork[]> {
  const forks = [];
  for (const contender of contenders) {
    const fork = await sessions.read(
      step > log.state.inherited ? contender.session : importedForkId(id, contender.session),
    );
    if (fork) forks.push({ contender, fork });
  }
  return forks;
}

/** How many of a fork's steps are those of its original. */
export function sharedSteps(events: SessionEvent[]): number {
  return events.findLastIndex(({ type }) => type === 'forked');
}
