import { Agent, request as send, type IncomingMessage, type ServerResponse } from 'node:http';
import { connect } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { SessionMoved } from '@/server/1-core/errors';

// Not a proxy library: a request must stay unread until the other server has accepted the
// connection, so that it can still go elsewhere if that server is dead.

/** How many servers have passed a request on. It only ends loops, so it needs no trust. */
export const HOPS_HEADER = 'x-sidestep-hops';
const NOT_PASSED_ON = ['connection', 'keep-alive', 'expect'];

/** It closes an idle connection before the other server would. */
const agent = new Agent({ keepAlive: true, noDelay: true, timeout: 30_000 });

export function hopsOf({ headers }: IncomingMessage): number {
  return Number(headers[HOPS_HEADER]) || 0;
}

/** Resolves once the exchange is over: to false if it has had no effect, and can be tried elsewhere. */
export function forwardRequest(
  url: string,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<boolean> {
  const { method, url: path } = request;
  const headers = { ...endToEnd(request), [HOPS_HEADER]: hopsOf(request) + 1 };
  const onward = send(url, { method, path, headers, agent, signal });
  const abandon = (): void => void onward.destroy();
  let isSent = false;
  return new Promise<boolean>((resolve, reject) => {
    response.once('close', abandon);
    onward.once('socket', (socket) => {
      const start = (): void => {
        isSent = true;
        request.pipe(onward);
      };
      if (socket.connecting) socket.once('connect', start);
      else start();
    });
    onward.once('response', (answer) => {
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer));
      // A stream's first event may be long in coming.
      if (!answer.headers['content-length']) response.flushHeaders();
      pipeline(answer, response, () => resolve(true));
    });
    onward.on('error', () => {
      if (response.headersSent) return;
      if (!isSent || method === 'GET') resolve(false);
      else reject(new SessionMoved());
    });
  }).finally(() => {
    response.off('close', abandon);
    // The other server may have answered without reading the body.
    if (isSent && !request.complete) request.unpipe().resume();
  });
}

/** The same for a WebSocket. */
export function forwardUpgrade(
  url: string,
  request: IncomingMessage,
  socket: Duplex,
  head: Buffer,
  signal: AbortSignal,
): Promise<boolean> {
  const { hostname, port } = urlToHttpOptions(new URL(url));
  const onward = connect({ host: hostname ?? '', port: Number(port ?? 80), noDelay: true, signal });
  const headers = Object.entries({ ...request.headers, [HOPS_HEADER]: hopsOf(request) + 1 });
  return new Promise((resolve) => {
    const fail = (): void => resolve(false);
    onward.on('error', () => {}).once('close', fail);
    onward.once('connect', () => {
      const lines = headers.map(([name, value]) => `${name}: ${String(value)}\r\n`);
      onward
        .off('close', fail)
        .write(`GET ${request.url} HTTP/1.1\r\n${lines.join('')}\r\n`, 'latin1');
      onward.write(head);
      pipeline(socket, onward, socket, () => {
        for (const each of [socket, onward]) each.destroy();
        resolve(true);
      });
    });
  });
}

function endToEnd({ headers }: IncomingMessage): IncomingMessage['headers'] {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !NOT_PASSED_ON.includes(name)),
  );
}
