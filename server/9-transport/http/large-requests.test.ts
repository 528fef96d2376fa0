import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { io } from 'socket.io-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { PROTOCOL_VERSION } from '@/lib/contract/constants';
import { MAX_UPLOAD_BYTES } from '@/lib/files/limits';
import { MB } from '@/server/1-core/limits';
import { temporaryFolder } from '@/server/testing/environment';
import { useServer } from '@/server/testing/test-server';
import { Remote } from '../cli/remote';
import { createApi } from './api';

const server = useServer();
const SPACES = Buffer.alloc(MB, ' ');

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
function heldBytes() {
  // The second collection waits for the first one's buffers to be freed.
  collectGarbage();
  collectGarbage();
  return process.memoryUsage().arrayBuffers;
}

/** A request whose body the test sends bit by bit, or never. */
function begin(method, path, headers = {}) {
  const outgoing = request(server.url + path, { method, headers, agent: false });
  outgoing.on('error', () => {}).flushHeaders();
  onTestFinished(() => void outgoing.destroy());
  return {
    outgoing,
    answer: once(outgoing, 'response').then(async ([response]) => ({
      status: response.statusCode,
      ...(await json(response)),
    })),
    async send(megabytes) {
      for (let sent = 0; sent < megabytes; sent++)
        await new Promise((resolve) => outgoing.write(SPACES, resolve));
    },
  };
}
const asHost = () => ({ Authorization: `Bearer ${server.hostKey}` });

test('with no token, each route answers without waiting for the body', async () => {
  const routes = createApi({}).routes.filter(({ method }) => /POST|PUT|PATCH/.test(method));
  expect(routes.length).toBeGreaterThan(30);
  for (const route of new Set(routes.map(({ method, path }) => `${method} ${path}`))) {
    const [method, path] = route.replace(/:\w+(\{[^}]*\})?/g, 'x').split(' ');
    // A sign-in is in the body, which is therefore small.
    if (path.startsWith('/api/sign-in/')) {
      expect((await begin(method, path, { 'Content-Length': 40_000 }).answer).status).toBe(413);
      continue;
    }
    const { status } = await begin(method, path, { 'Transfer-Encoding': 'chunked' }).answer;
    // A class's code stands for a token.
    expect(status, route).toBe(path.startsWith('/api/join/') ? 404 : 401);
  }
});

test('a length that is past the limit is refused before any of the body is sent', async () => {
  const session = await server.host.program('print(1)');
  const { path } = await session.post('/attachments', { name: 'Robot' });
  for (const route of [
    '/api/sessions',
    '/api/imports',
    `/api${session.path}/actions`,
    `/api${session.path}/mcp`,
    `${path}/snapshots`,
    `${path}/openai/v1/responses`,
  ])
    expect(
      await begin('POST', route, { ...asHost(), 'Content-Length': 2 ** 40 }).answer,
      route,
    ).toMatchObject({ status: 413, error: { code: 'too_large' } });
});

test('the command line hears the refusal of a body that it is still sending', async () => {
  const body = Buffer.alloc(MAX_UPLOAD_BYTES + 1);
  const sent = new Remote(server.url, server.hostKey).json('POST', '/sessions', body);
  await expect(sent).rejects.toThrow('750 MB at most');
});

test('an upload with no length waits on disk, and leaves nothing there', async () => {
  const folder = temporaryFolder();
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => (vi.unstubAllEnvs(), rmSync(folder, { recursive: true })));
  const waiting = () => readdirSync(folder).filter((name) => name.includes('upload'));

  const before = heldBytes();
  const tooLarge = begin('POST', '/api/sessions', asHost());
  await tooLarge.send(MAX_UPLOAD_BYTES / MB);
  expect(heldBytes() - before).toBeLessThan(20 * MB);
  tooLarge.outgoing.write('!');
  expect(await tooLarge.answer).toMatchObject({
    status: 413,
    error: { message: expect.stringContaining('750 MB at most') },
  });

  const fitting = begin('POST', '/api/sessions', asHost());
  fitting.outgoing.write('{"files":');
  await fitting.send(3);
  fitting.outgoing.end('{"main.py": "print(1)"}}');
  expect(await server.host.at(await fitting.answer).read('main.py')).toBe('print(1)');
  expect(waiting()).toEqual([]);

  const abandoned = begin('POST', '/api/sessions', asHost());
  await abandoned.send(3);
  await expect.poll(waiting).toHaveLength(1);
  abandoned.outgoing.destroy();
  await expect(abandoned.answer).rejects.toThrow();
  await expect.poll(waiting).toEqual([]);
});

test('a socket that has not been let in can send no more than a handshake', async () => {
  const address = `${server.url}/socket.io/?EIO=4&transport=`;
  const socket = new WebSocket(`${address}websocket`).on('error', () => {});
  await once(socket, 'message');
  socket.send(SPACES, { fin: false });
  const pinged = once(socket, 'message').then(() => 'still open');
  expect(await Promise.race([once(socket, 'close').then(() => 'closed'), pinged])).toBe('closed');

  const { sid } = JSON.parse((await (await fetch(`${address}polling`)).text()).slice(1));
  const post = begin('POST', `/socket.io/?EIO=4&transport=polling&sid=${sid}`, {
    'Content-Length': MB,
  });
  expect((await post.answer).status).toBe(400);
});

test.each([[['websocket']], [['polling']], [['polling', 'websocket']]])(
  'one that has been let in by %s can send a large message',
  async (transports) => {
    const { links } = await server.host.program('print(1)');
    const auth = { version: PROTOCOL_VERSION, session: links.id, token: links.token, after: 0 };
    const socket = io(server.url, { auth, transports, forceNew: true, reconnection: false });
    onTestFinished(() => void socket.disconnect());
    await expect.poll(() => socket.io.engine.transport?.name).toBe(transports.at(-1));
    expect(await socket.emitWithAck('message', { type: 'none', text: String(SPACES) })).toEqual({
      error: expect.stringContaining('That message is wrong'),
    });
  },
);
