import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { createClient } from '@/lib/contract/client';
import { messageOf, Refusal } from '@/lib/refusal';

export const EXIT = { failed: 1, usage: 2, refused: 3, unreachable: 4 } as const;

/** Ends the command with this status, which by default says that the command is wrong. */
export class CommandFailure extends Refusal {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.usage,
    readonly code = 'invalid_request',
  ) {
    super(message);
  }
}

const ignore = (): void => {};

/** A running Sidestep, as the command line calls it. */
export class Remote {
  readonly api = createClient((method, path, body) => this.json(method, path, body));

  constructor(
    readonly url: string,
    readonly token = '',
    /** After which a server that sends nothing counts as gone. By default, never. */
    private readonly silenceMs = 0,
  ) {}

  /** Takes a session's link, or the host link that the server prints. */
  static at(link: string): Remote & { session?: string } {
    const url = URL.canParse(link) ? new URL(link) : undefined;
    if (!url || !/^https?:$/.test(url.protocol))
      throw new CommandFailure(
        'That is not a link. Copy the control link from Share, and put it in quotes.',
      );
    const secrets = new URLSearchParams(url.hash.slice(1));
    const token = secrets.get('token') ?? secrets.get('key') ?? process.env.SIDESTEP_TOKEN;
    if (!token || !/^[!-~]+$/.test(token))
      throw new CommandFailure(
        'That link has no "#token=…". The address bar hides it: copy the link from Share, or set SIDESTEP_TOKEN.',
      );
    return Object.assign(new Remote(url.origin, token), {
      session: /\/(?:s|sessions)\/(\w+)/.exec(url.pathname)?.[1],
    });
  }

  static ofSession(link: string): [Remote, id: string] {
    const remote = Remote.at(link);
    if (remote.session) return [remote, remote.session];
    throw new CommandFailure('That is not the link of a session, which has "/s/ID" in it.');
  }

  async json<T>(method: string, path: string, body?: object): Promise<T> {
    return JSON.parse((await buffer(await this.send(method, path, body))).toString()) as T;
  }

  /** Avoids `fetch`, which is slow to load and times out after five minutes. */
  async send(method: string, path: string, body?: object): Promise<http.IncomingMessage> {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const options = { method, headers: { Authorization: `Bearer ${this.token}` } };
      const request = (this.url.startsWith('https:') ? https : http)
        .request(`${this.url}/api${path}`, options, resolve)
        // The server can reject a large body mid-upload. The write error that follows is expected.
        .on('socket', (socket) => socket.off('error', ignore).on('error', ignore))
        .on('error', (error) =>
          reject(
            new CommandFailure(
              `No Sidestep answers at ${this.url} (${messageOf(error) || 'refused'}).`,
              EXIT.unreachable,
              'unreachable',
            ),
          ),
        );
      if (this.silenceMs)
        request.setTimeout(this.silenceMs, () => request.destroy(new Error('it went silent')));
      request.end(Buffer.isBuffer(body) ? body : body && JSON.stringify(body));
    });
    const { statusCode: status = 500 } = response;
    if (status < 300) return response;
    const isJson = response.headers['content-type']?.includes('json');
    const text = (await buffer(response)).toString();
    const { error } = (isJson ? JSON.parse(text) : {}) as {
      error?: { code: string; message: string };
    };
    const exitCode =
      !error || status >= 500
        ? EXIT.unreachable
        : [400, 413].includes(status)
          ? EXIT.usage
          : EXIT.refused;
    throw new CommandFailure(
      error?.message ?? `${this.url} answered ${status}, and not as Sidestep does.`,
      exitCode,
      error?.code,
    );
  }
}
