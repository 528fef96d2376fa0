import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import Docker from 'dockerode';
import { io, type Socket } from 'socket.io-client';
import { PROTOCOL_VERSION } from '@/lib/contract/constants';
import type {
  Acknowledgement,
  ClientMessage,
  ServerMessage,
  TerminalName,
} from '@/lib/contract/protocol';
import { CONTAINER_LABEL, ownerOf } from '@/server/3-sandbox/backends/docker';
import type { SessionClient } from '../server/testing/api-client';
import type { ProductionServer } from '../server/testing/production-server';

export const LOOP = `stock = {name: 0 for name in "abcdefgh"}
for order in range(10**6):
    name = "abcdefgh"[order % 8]
    stock[name] += order
    print(order, name)
`;

/** The default of SIDESTEP_SANDBOXES. */
export const DEFAULT_SANDBOXES = 200;

export async function until(holds: () => boolean | Promise<boolean>, what: string): Promise<void> {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(50))
    if (Date.now() > deadline) throw new Error(`Two minutes were not enough for ${what}.`);
}

export function untilReady({ host }: ProductionServer, count: number): Promise<void> {
  return until(
    async () => (await host.metric('sidestep_sandboxes{state="ready"}')) >= count,
    'the warm pool',
  );
}

export function containersOf({ dataDir }: ProductionServer): Promise<Docker.ContainerInfo[]> {
  return new Docker().listContainers({
    all: true,
    filters: { label: [`${CONTAINER_LABEL}=${ownerOf(dataDir)}`] },
  });
}

/** `count` pieces of work, `width` at a time. */
export async function inParallel<T>(
  count: number,
  width: number,
  work: (at: number) => Promise<T>,
): Promise<T[]> {
  const results: T[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    for (let at; (at = next++) < count;) results[at] = await work(at);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}

const ACKNOWLEDGE_CHARS = 16 * 1024;

/** A page's socket, without the drawing. It acknowledges output as seldom as a page does. */
export class PageSocket {
  readonly steps: number[] = [];
  /** It has been shown a place in the queue for a sandbox. */
  hasWaited = false;
  onStep?: (step: number) => void;
  private readonly acknowledged = { pdb: 0, shell: 0 };
  private onOutput?: (terminal: TerminalName, text: string) => void;

  static async join({ api, links }: SessionClient, linkToken = links.token): Promise<PageSocket> {
    const { token } = (await api.as(linkToken).call('POST', '/credentials', { name: 'Bench' })) as {
      token: string;
    };
    return PageSocket.connect(api.url, links.id, token);
  }

  static async connect(url: string, session: string, token: string): Promise<PageSocket> {
    const auth = { version: PROTOCOL_VERSION, session, token, after: 0 };
    const page = new PageSocket(
      io(url, {
        auth,
        query: { session },
        transports: ['websocket'],
        reconnection: false,
        forceNew: true,
      }),
    );
    await once(page.socket as never, 'connect');
    for (const terminal of ['pdb', 'shell'] as const)
      await page.send({ type: 'watch-terminal', terminal });
    return page;
  }

  private constructor(private readonly socket: Socket) {
    const receive = (message: ServerMessage): void => {
      if (message.type === 'events' || message.type === 'snapshot')
        for (const { step } of message.events) {
          this.steps.push(step);
          this.onStep?.(step);
        }
      if (message.type === 'live' && message.live.line) this.hasWaited = true;
      if (message.type === 'terminal-snapshot')
        socket.emit('message', {
          type: 'terminal-ack',
          terminal: message.terminal,
          offset: message.offset,
        });
      if (message.type !== 'terminal-output') return;
      const { terminal, offset, text } = message;
      this.onOutput?.(terminal, text);
      if (offset - this.acknowledged[terminal] < ACKNOWLEDGE_CHARS) return;
      this.acknowledged[terminal] = offset + text.length;
      socket.emit('message', { type: 'terminal-ack', terminal, offset: offset + text.length });
    };
    socket.on('messages', (messages: ServerMessage[]) => messages.forEach(receive));
  }

  async send(message: ClientMessage): Promise<Acknowledgement> {
    const reply = (await this.socket.emitWithAck('message', message)) as Acknowledgement;
    if ('error' in reply) throw new Error(reply.error);
    return reply;
  }

  async act(tool: string, args: object = {}): Promise<{ state?: string }> {
    const reply = await this.send({ type: 'action', tool, args });
    const result = 'result' in reply ? reply.result : undefined;
    if (!result?.ok) throw new Error(result?.text);
    return result.data;
  }

  /** Milliseconds from a key to its echo. The key is then erased. */
  async echo(terminal: TerminalName): Promise<number> {
    const press = (text: string, shows: RegExp): Promise<void> =>
      new Promise((resolve, reject) => {
        this.onOutput = (from, output) => from === terminal && shows.test(output) && resolve();
        this.send({ type: 'keys', terminal, text }).catch(reject);
      });
    const start = performance.now();
    await press('~', /~/);
    const ms = performance.now() - start;
    await press('\x7f', /./s);
    return ms;
  }

  async openShell(): Promise<void> {
    const prompt = new Promise<void>(
      (resolve) =>
        (this.onOutput = (from, text) => from === 'shell' && text.includes('$') && resolve()),
    );
    await this.send({ type: 'open-shell' });
    await prompt;
  }

  close(): void {
    this.socket.disconnect();
  }
}
