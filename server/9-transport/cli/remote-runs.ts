import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { SERVER_STOPPED } from '@/lib/agent/runs';
import { pathOf } from '@/lib/contract/client';
import { EMPTY_STATE, fold } from '@/lib/history/session-state';
import { messageOf, Refusal } from '@/lib/refusal';
import { resolvesWithin } from '@/server/1-core/async';
import type { Outcome } from '@/server/8-features/comparisons/batch';
import { notStarted, resultOf, type RunName } from '@/server/8-features/comparisons/results';
import type { ComparisonSetup } from '@/server/8-features/comparisons/setup';
import { CommandFailure, EXIT, Remote } from './remote';

const POLL_MS = 1000;
/** Longer than a server leaves a slow answer silent. */
const SILENCE_MS = 60_000;
/** How long no server may answer, before the comparison stops. */
const OUTAGE_MS = 5 * 60_000;
const STOP_MS = 5000;
/** A task that keeps bringing its server down must not do so for ever. */
const MAX_TRIES = 3;

/** Makes a comparison's runs on a server or a cluster. A run whose server is lost starts again. */
export class RemoteRuns {
  private readonly remote: Remote;
  /** By session, the runs that are under way. */
  private readonly running = new Map<string, string>();
  private readonly viewTokens = new Map<string, string | undefined>();

  constructor(
    { url, token }: Remote,
    private readonly setup: Pick<ComparisonSetup, 'dataset' | 'tests'>,
  ) {
    this.remote = new Remote(url, token, SILENCE_MS);
  }

  async run(name: RunName, signal: AbortSignal): Promise<Outcome> {
    for (let tries = 1; ; tries++) {
      let started;
      try {
        started = await this.persist(() => this.start(name, signal), signal);
      } catch (error) {
        if (signal.aborted || !(error instanceof Refusal) || isOutage(error)) throw error;
        return { result: notStarted(name, messageOf(error)) };
      }
      const outcome = await this.persist(() => this.finish(name, started, signal), signal);
      if (outcome.result.reason !== SERVER_STOPPED || tries === MAX_TRIES) return outcome;
      console.error(`${name.puzzle}: its server stopped, so it starts again.`);
      await this.discard(started.id);
    }
  }

  async viewTokenOf(id: string): Promise<string | undefined> {
    if (!this.viewTokens.has(id)) {
      const links = await this.remote.api('GET /sessions/:id/links', { id }).catch(() => undefined);
      this.viewTokens.set(id, links?.viewToken);
    }
    return this.viewTokens.get(id);
  }

  /** They would go on spending. */
  async stopAll(): Promise<void> {
    const stops = [...this.running].map(([id, run]) =>
      this.remote.api('POST /sessions/:id/runs/:run/stop', { id, run }),
    );
    await resolvesWithin(Promise.allSettled(stops), STOP_MS);
  }

  private async start(
    { puzzle, model, strategy }: RunName,
    signal: AbortSignal,
  ): Promise<{ id: string; run: string }> {
    const { api } = this.remote;
    const { dataset, tests } = this.setup;
    const body = dataset ? { benchmark: { dataset, id: puzzle, tests } } : { puzzle };
    const { id, viewToken } = answered(
      await api('POST /sessions', { query: { spread: '1' }, body }),
    );
    this.viewTokens.set(id, viewToken);
    try {
      answered(await api('POST /sessions/:id/sandbox', { id }));
      signal.throwIfAborted();
      const { run } = await api('POST /sessions/:id/runs', { id, body: { model, strategy } });
      this.running.set(id, run);
      return { id, run };
    } catch (error) {
      await this.discard(id);
      throw error;
    }
  }

  private async finish(
    name: RunName,
    { id, run }: { id: string; run: string },
    signal: AbortSignal,
  ): Promise<Outcome> {
    const { api } = this.remote;
    while (!(await api('GET /sessions/:id/runs/:run', { id, run })).endedAt)
      await sleep(POLL_MS, undefined, { signal });
    this.running.delete(id);
    let state = EMPTY_STATE;
    for (let more = true; more;) {
      const page = await api('GET /sessions/:id/events', { id, query: { after: state.step } });
      [state, more] = [page.events.reduce((sum, event) => fold(sum, event), state), page.more];
    }
    const path = pathOf('GET /sessions/:id/export', { id, query: { format: 'patch' } });
    return {
      result: resultOf(name, id, state),
      patch: await buffer(await this.remote.send('GET', path)),
    };
  }

  private async discard(id: string): Promise<void> {
    await this.remote
      .send('DELETE', `/sessions/${id}`)
      .then(buffer)
      .catch(() => {});
  }

  /** Tries again while the server is away. The time counts from the start of each outage. */
  private async persist<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let [since, last] = [0, -Infinity]; ; last = performance.now()) {
      try {
        return await work();
      } catch (error) {
        const now = performance.now();
        if (now - last > 2 * SILENCE_MS) since = now;
        if (!isOutage(error) || now - since > OUTAGE_MS) throw error;
      }
      await sleep(POLL_MS, undefined, { signal });
    }
  }
}

function isOutage(error: unknown): boolean {
  if (error instanceof CommandFailure)
    return error.exitCode === EXIT.unreachable && error.code !== 'internal';
  return (error as NodeJS.ErrnoException).code === 'ECONNRESET';
}

/** A slow answer's status is sent before its result is known, so an error can come in its body. */
function answered<T extends object>(answer: T): T {
  const { error } = answer as { error?: { code: string; message: string } };
  if (!error) return answer;
  const isPassing = ['database_unavailable', 'session_moved', 'stopping'].includes(error.code);
  throw new CommandFailure(error.message, isPassing ? EXIT.unreachable : EXIT.failed, error.code);
}
