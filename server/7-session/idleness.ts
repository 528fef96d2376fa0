import { solveStatus } from '@/lib/history/solved';
import { DelayedTask } from '@/server/1-core/async';
import { describeLimit } from '@/server/1-core/limits';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import type { Session } from './session';
import type { Sessions } from './sessions';

const MAX_SWEEP_MS = 5000;
const RECLAIM_MS = 100;
/** Fractions of the idle limit. By default they come to 5 s, 30 s and two minutes. */
const [SHORT_GRACE, LONG_GRACE, UNLOAD_AFTER] = [1 / 360, 1 / 60, 1 / 15];

const hasSandbox = ({ workbench }: Session): boolean => workbench.lazySandbox.isRunning;
const isChecking = ({ live }: Session): boolean =>
  live.current.activities.some(({ kind }) => kind === 'check');

/** A check runs in a second sandbox, so a session that only waits for one can give up its own. */
function needsSandbox(session: Session): boolean {
  return isChecking(session)
    ? session.live.current.activities.some(({ kind }) => kind !== 'check')
    : session.isBusy;
}

/** Whether the sandbox has state that a fresh one would lack. */
function hasLiveState({ workbench }: Session): boolean {
  const { shell, lazySandbox } = workbench;
  const hasProgram = workbench.debugger.program.alive !== undefined;
  return lazySandbox.isRunning && (shell.isOpen || hasProgram || lazySandbox.hasRunShell);
}

function isFinished(session: Session): boolean {
  return solveStatus({ check: session.log.state.progress.verdict }) === 'solved';
}

/** The fraction of the idle limit for which an idle session keeps its sandbox while others wait. */
function gracePeriodOf(session: Session): number {
  // Its page may still be loading, and would only join the queue again.
  if (session.workedAt === session.workbench.lazySandbox.startedAt) return LONG_GRACE;
  const isEnding = isFinished(session) || isChecking(session);
  if (hasLiveState(session)) return isEnding ? SHORT_GRACE : LONG_GRACE;
  return isEnding ? 0 : SHORT_GRACE;
}

/** Stops idle sandboxes and unloads unwatched sessions, until the returned function is called. */
export function sweepIdle(
  sessions: Sessions,
  sandboxes: SandboxPool,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const { limits } = sandboxes.backend;
  const idleMs = limits.idleMinutes * 60_000;
  // At least a second, since a request has its session for a moment before any activity shows.
  const unloadAfterMs = Math.max(idleMs * UNLOAD_AFTER, 1000);
  const stopping = new Map<Session, Promise<unknown>>();
  const stop = (session: Session, why: string): Promise<unknown> => {
    const stopped = session.workbench.reclaimSandbox(why).catch(onError);
    stopping.set(session, stopped);
    return stopped.finally(() => stopping.delete(session));
  };

  /** Stops as many sandboxes as the queue needs: shortest grace period first, then longest idle. */
  const stopAmong = (among: Session[], wanted: number, why: string): void => {
    const stillRunning = among.filter((each) => stopping.has(each) && hasSandbox(each)).length;
    const candidates = among
      .filter((each) => hasSandbox(each) && !stopping.has(each) && !needsSandbox(each))
      .filter((each) => Date.now() - each.workedAt >= idleMs * gracePeriodOf(each))
      .sort((a, b) => gracePeriodOf(a) - gracePeriodOf(b) || a.workedAt - b.workedAt);
    for (const session of candidates.slice(0, Math.max(0, wanted - stillRunning)))
      void stop(session, why);
  };
  const reclaim = new DelayedTask(RECLAIM_MS, () => {
    const { shortfall, shortfallOfShares } = sandboxes;
    if (!shortfall && !shortfallOfShares.size) return;
    const { inMemory } = sessions;
    const why = 'The sandbox was idle, and went to someone who was waiting.';
    stopAmong(inMemory, shortfall, `${why} ${describeLimit(limits, 'sandboxes')}`);
    for (const [key, wanted] of shortfallOfShares) {
      const own = inMemory.filter(({ workbench }) => workbench.lazySandbox.share?.key === key);
      stopAmong(own, wanted, `${why} Its account was using all the sandboxes that it may.`);
    }
    reclaim.schedule();
  });
  const onFull = (): void => reclaim.schedule();
  sandboxes.on('full', onFull);

  const visit = async (session: Session): Promise<void> => {
    if (session.isBusy || stopping.has(session)) return;
    const idleForMs = Date.now() - session.workedAt;
    const isAbandoned =
      session.room.isEmpty &&
      !session.hasAgents &&
      Math.min(idleForMs, Date.now() - session.seenAt) > unloadAfterMs;
    if (!hasSandbox(session)) return isAbandoned ? sessions.unload(session) : undefined;
    if (idleForMs > idleMs)
      await stop(session, `The sandbox was stopped. ${describeLimit(limits, 'idleMinutes')}`);
    else if (isAbandoned && (!hasLiveState(session) || (session.studentId && isFinished(session))))
      await stop(session, 'The sandbox was stopped, since nobody had the session open.');
  };

  let sweeping: Promise<void> | undefined;
  const sweep = async (): Promise<void> => {
    sandboxes.tidy();
    for (const session of sessions.inMemory.sort((a, b) => a.workedAt - b.workedAt))
      if (sessions.inMemory.includes(session)) await visit(session).catch(onError);
  };
  const timer = setInterval(
    () => (sweeping ??= sweep().finally(() => (sweeping = undefined))),
    Math.min(MAX_SWEEP_MS, unloadAfterMs / 4),
  );
  return async () => {
    clearInterval(timer);
    sandboxes.off('full', onFull);
    reclaim.cancel();
    await Promise.all([sweeping, ...stopping.values()]);
  };
}
