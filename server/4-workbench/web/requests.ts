import type { Actor } from '@/lib/contract/actor';
import type { EventOf, ToolResult } from '@/lib/contract/events';
import type { HttpRequest } from '@/lib/contract/web';
import { Refusal } from '@/lib/refusal';
import { keepEnds, plainText } from '@/lib/text';
import { describeAnswer, describeRequest } from '@/lib/web';
import { unlessAborted } from '@/server/1-core/async';
import { inBackground } from '@/server/1-core/log';
import { joinLines } from '../collections';
import type { Debugger } from '../debugger/debugger';
import { dataOf } from '../debugger/outcome';
import type { PdbProcess } from '../debugger/pdb-process';
import type { EventLog } from '../event-log';
import type { LazySandbox } from '../lazy-sandbox';
import type { LiveState } from '../live-state';
import { describeExchange, sendInSandbox } from './exchange';

const START_SECONDS = 30;
// After this the tool returns, and the answer becomes a step whenever it comes.
const ANSWER_MS = 10_000;
const ANSWER_WHILE_PAUSED_MS = 1000;
const MAX_WAITING = 8;
const MAX_COOKIES = 50;

interface Parts {
  log: EventLog;
  live: LiveState;
  lazySandbox: LazySandbox;
  debugger: Debugger;
}

/** What one run of the program has been sent. */
interface Visit {
  cookies: Map<string, string>;
  lastStep?: number;
}

export type Wanted = Omit<HttpRequest, 'port'> & { port?: number };

/** HTTP requests to the program that runs under pdb. */
export class Requests {
  /** Ends the test run that is holding a port, if there is one. */
  endServingRun?: () => Promise<unknown>;
  private readonly visits = new WeakMap<PdbProcess, Visit>();
  private readonly waiting = new Set<HttpRequest>();

  constructor(private readonly parts: Parts) {}

  follow(process: PdbProcess): void {
    process.on('change', () => {
      const ports = [...(this.parts.debugger.program.alive?.ports.keys() ?? [])];
      if (String(ports) !== String(this.parts.live.current.ports ?? []))
        this.parts.live.update({ ports });
    });
  }

  async send(actor: Actor, wanted: Wanted, signal: AbortSignal): Promise<ToolResult> {
    const { debugger: pdb } = this.parts;
    if (this.waiting.size >= MAX_WAITING)
      throw new Refusal(
        `${MAX_WAITING} requests are still waiting. Continue or restart the program.`,
      );
    const process = await this.listening(actor, signal);
    const ports = [...process.ports.keys()];
    const { port = ports[0] ?? 0 } = wanted;
    if (!ports.includes(port))
      throw new Refusal(`The program listens on ${ports.join(' and ')}, and not on ${port}.`);

    const isPaused = (): boolean => process.state === 'paused';
    const wasPaused = isPaused();
    if (!wasPaused) pdb.program.driver = actor;
    let response: EventOf<'response'> | undefined;
    let hasReturned = false;
    const answered = this.exchange(actor, process, { ...wanted, port }).then((event) => {
      response = event;
      // The next pdb command's result then has it.
      if (hasReturned) process.tell(`${describeExchange(event, 1500)}\n(step ${event.step})`);
      process.emit('change');
    });
    inBackground(answered, 'sending a request');
    const isOver = (): boolean => !!response || (!wasPaused && isPaused());
    await until(process, isOver, wasPaused ? ANSWER_WHILE_PAUSED_MS : ANSWER_MS, signal).finally(
      () => (hasReturned = true),
    );
    if (response) {
      const { step, status, error, headers, body } = response;
      const advice = `adi "record --request ${step}" traces it.`;
      return {
        ok: error === undefined,
        text: joinLines(describeExchange(response, 4000), advice),
        data: { response: step, status, headers: Object.fromEntries(headers), body },
      };
    }
    const hasStopped = !wasPaused && isPaused();
    const output = hasStopped && (await pdb.exclusively(actor, async () => process.takeOutput()));
    const why = hasStopped
      ? 'The request has stopped in pdb.'
      : wasPaused
        ? 'The request waits, since the program is paused.'
        : 'The program has not answered yet.';
    const text = `${why} Its answer comes with the pdb command that lets it finish.`;
    return {
      ok: true,
      text: joinLines(output && output.trimEnd(), text),
      data: dataOf(process.describe()),
    };
  }

  /** The program, once it listens. It is started if need be. */
  private async listening(actor: Actor, signal: AbortSignal): Promise<PdbProcess> {
    const { debugger: pdb, log } = this.parts;
    const start = async (): Promise<PdbProcess> =>
      pdb.program.alive ??
      pdb.program.start(actor, { run: log.state.setup.run, stopAtEntry: false });
    const process = pdb.program.alive ?? (await pdb.exclusively(actor, start));
    const isReady = (): boolean => process.ports.size > 0 && process.state !== 'exited';
    await until(
      process,
      () => isReady() || process.state !== 'running',
      START_SECONDS * 1000,
      signal,
    );
    if (isReady()) return process;
    const { file, line } = dataOf(process.describe());
    const output = await pdb.exclusively(actor, async () => keepEnds(process.takeOutput(), 1500));
    const cause = {
      paused: `The program is paused at ${file}:${line}, and does not listen on a port yet. Continue it first.`,
      input: 'The program waits for input, and does not listen on a port yet.',
      running: `The program has not listened on a port within ${START_SECONDS} s.`,
      exited:
        'The program ended without listening on a port. The run command must start its server.',
    };
    throw new Refusal(joinLines(cause[process.state], output.trimEnd()));
  }

  private async exchange(actor: Actor, process: PdbProcess, wanted: HttpRequest) {
    const { log, live, lazySandbox, debugger: pdb } = this.parts;
    const visit: Visit = this.visits.get(process) ?? { cookies: new Map() };
    this.visits.set(process, visit);
    const request = withCookies(wanted, visit.cookies);
    const showWaiting = (): void =>
      live.update({ requests: [...this.waiting].map(describeRequest) });
    this.waiting.add(request);
    showWaiting();
    try {
      const { sandbox } = await lazySandbox.get();
      const { answer, cancel } = sendInSandbox(
        sandbox,
        process.ports.get(request.port) ?? '',
        request,
      );
      process.child.once('exit', cancel);
      const exchange = await answer.finally(() => process.child.off('exit', cancel));
      for (const [name, value] of exchange.headers) {
        const [, cookie, content = ''] = /^\s*([^=;\s]+)=([^;\r\n\0]{0,4000})/.exec(value) ?? [];
        if (!cookie || name.toLowerCase() !== 'set-cookie') continue;
        if (/;\s*max-age=(0|-)/i.test(value)) visit.cookies.delete(cookie);
        else if (visit.cookies.size < MAX_COOKIES) visit.cookies.set(cookie, content);
      }
      pdb.console.print(plainText(`${describeRequest(request)}: ${describeAnswer(exchange)}`));
      const event = await log.append(actor, {
        type: 'response',
        ...exchange,
        after: visit.lastStep,
      });
      visit.lastStep = event.step;
      return event as EventOf<'response'>;
    } finally {
      this.waiting.delete(request);
      showWaiting();
    }
  }
}

/** As a browser would, unless the request has its own. */
function withCookies(request: HttpRequest, cookies: Map<string, string>): HttpRequest {
  const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
  const hasOwn = Object.keys(request.headers).some((name) => name.toLowerCase() === 'cookie');
  if (hasOwn || !cookie || cookie.length > 8000) return request;
  return { ...request, headers: { ...request.headers, Cookie: cookie } };
}

async function until(
  process: PdbProcess,
  holds: () => boolean,
  ms: number,
  signal: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + ms;
  while (!holds() && performance.now() < deadline)
    await unlessAborted(process.changed(deadline - performance.now()), signal);
}
