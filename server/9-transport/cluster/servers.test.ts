import { readdirSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { unzipSync } from 'fflate';
import { io } from 'socket.io-client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PROTOCOL_VERSION } from '@/lib/contract/constants';
import { packagePath } from '@/server/1-core/package';
import { RunClient } from '@/server/testing/agent-server';
import { classOn, PUZZLE } from '@/server/testing/classroom';
import { PageClient } from '@/server/testing/page-client';
import { HAS_POSTGRES, query, useDatabase } from '@/server/testing/postgres';
import { startScriptedModel } from '@/server/testing/scripted-model';
import { cableTo, CLUSTER_KEY, loadedOn, serversWith, via } from '@/server/testing/servers';

const LOOP = 'total = 0\nfor n in range(9):\n    total += n\n';
const AREA = {
  'area.py': 'def area(a, b):\n    return a + b\n',
  'test_area.py': 'from area import area\ndef test_it():\n    assert area(2, 3) == 6\n',
};
const FIX = { path: 'area.py', start: 2, code: '    return a * b' };

async function withEndlessModel() {
  const model = await startScriptedModel();
  onTestFinished(model.close);
  model.otherwise = () => ({ text: 'Hm', hold: new Promise(() => {}) });
  const env = {
    OPENAI_API_KEY: 'key',
    OPENAI_BASE_URL: model.url,
    SIDESTEP_MODEL: 'openai:scripted',
  };
  const startRun = async (session) => {
    const calls = model.requests.length;
    const { id } = await RunClient.start(session);
    await expect.poll(() => model.requests.length).toBe(calls + 1);
    return (host) => host.call('GET', `${session.path}/runs/${id}`);
  };
  return { env, startRun };
}

const placeOf = (page) => page.last('live')?.live.line;

describe.runIf(HAS_POSTGRES)('servers that share a database', () => {
  test('migrate it once, and each answers requests, sockets and MCP calls for any session', async () => {
    const servers = await serversWith(3);
    const [a, b, c] = servers;
    const applied = await query(servers.database, 'select hash from drizzle.__drizzle_migrations');
    expect(applied).toHaveLength(readdirSync(packagePath('drizzle', 'postgres')).length - 1);

    const session = await a.host.program(LOOP, { title: 'Größe (2)' });
    const page = await PageClient.join(via(b, session));
    await page.type('next\r');
    await page.sees('for n in range(9)');
    expect((await via(c, session).pdb('p total')).text).toContain('0');
    await page.sees('p total');

    const auth = {
      version: PROTOCOL_VERSION,
      session: session.links.id,
      token: session.links.token,
      after: 0,
    };
    const polling = io(c.url, {
      auth,
      query: { session: auth.session },
      transports: ['polling'],
      forceNew: true,
    });
    onTestFinished(() => void polling.disconnect());
    const call = { type: 'action', tool: 'pdb', args: { command: 'p 6 * 7' } };
    expect((await polling.emitWithAck('message', call)).result.text).toContain('42');

    const mcp = new Client({ name: 'Test', version: '1' });
    const requestInit = { headers: { Authorization: `Bearer ${session.links.token}` } };
    await mcp.connect(
      new StreamableHTTPClientTransport(new URL(`${b.url}/api${session.path}/mcp`), {
        requestInit,
      }),
    );
    onTestFinished(() => mcp.close());
    const { content } = await mcp.callTool({ name: 'pdb', arguments: { command: 'p "\\0" * 2' } });
    expect(content[0].text).toContain('\\x00\\x00');

    const { path } = await via(b, session).post('/attachments', { name: 'Mine' });
    await c.host.as().call('POST', `${path.replace('/api', '')}/end`, { reason: 'Done\0\ud800.' });
    expect((await session.events('run-ended')).at(-1).reason).toContain('Done\0');
    expect((await c.host.call('GET', '/sessions?search=grÖße+(2')).total).toBe(1);
    expect(await Promise.all(servers.map(loadedOn))).toEqual([1, 0, 0]);
  });

  test('one that stops hands its sessions over, with all that was typed and was under way', async () => {
    const [a, b] = await serversWith(2);
    const session = await a.host.program(LOOP);
    await session.pdb('break 3', 'next');
    const page = await PageClient.join(via(b, session));
    await page.openDraft('main.py');
    const underWay = via(b, session).act('shell', { command: 'touch started; sleep 1; echo done' });
    await expect
      .poll(async () => (await session.get('/activities')).activities)
      .toMatchObject([{ kind: 'shell' }]);
    await page.edit('main.py', (text) => text.insert(text.length, '# typed\n'));

    const closing = a.close();
    expect((await underWay).text).toBe('done');
    await closing;
    expect((await via(b, session).pdb('continue')).data).toMatchObject({
      state: 'paused',
      line: 3,
    });
    expect(await via(b, session).read('main.py')).toContain('# typed');
    expect(await loadedOn(b)).toBe(1);
    expect(await via(b, session).events('notice')).toMatchObject([
      { text: expect.stringContaining('moved between servers') },
    ]);
  });

  test('a write from a server that has lost the lease is refused, and it gives the session up', async () => {
    const servers = await serversWith(2);
    const [a, b] = servers;
    const session = await a.host.program(LOOP);
    await session.pdb('next');
    await query(servers.database, 'delete from leases');
    await via(b, session).post('/messages', { text: 'From the new owner' });
    await session.post('/messages', { text: 'Late' }).catch(() => {});
    await expect.poll(() => loadedOn(a)).toBe(0);
    const texts = (await session.events('message')).map(({ text }) => text);
    expect(texts[0]).toBe('From the new owner');
    expect(await session.events()).toEqual(await via(b, session).events());
  });

  test('without the database a command gets a 503, and afterwards the paused program goes on', async () => {
    const cable = await cableTo(await useDatabase());
    onTestFinished(cable.close);
    const [a, b] = await serversWith(2, { SIDESTEP_DATABASE_URL: cable.database });
    const session = await a.host.program(LOOP);
    await session.pdb('break 3', 'continue', 'continue', 'continue');
    const page = await PageClient.join(via(b, session));
    const statusOf = async ({ host }, path) => (await host.request('GET', path)).status;

    cable.unplug();
    const call = { tool: 'pdb', args: { command: 'continue' } };
    for (const server of [a, b]) {
      await expect.poll(() => statusOf(server, '/health')).toBe(503);
      expect(await server.host.request('POST', `${session.path}/actions`, call)).toMatchObject({
        status: 503,
        body: { error: { code: 'database_unavailable' } },
      });
      expect([await statusOf(server, '/sessions'), await statusOf(server, '/ready')]).toEqual([
        503, 200,
      ]);
    }
    expect((await page.send({ type: 'action', ...call })).error).toMatch(
      /cannot reach its database/,
    );
    await page.type('typed meanwhile');
    await page.sees('typed meanwhile');
    // A new size makes the server store the output so far.
    await page.send({ type: 'resize', terminal: 'pdb', cols: 90, rows: 20 });

    cable.plug();
    await expect.poll(() => statusOf(b, session.path)).toBe(200);
    await expect
      .poll(async () => JSON.stringify(await session.get('/terminals/pdb?from=0&to=100000')))
      .toContain('typed meanwhile');
    expect((await via(b, session).pdb('p n')).text).toMatch(/^2\b/);
  });

  test("a revocation on one ends pages and runs in a guest's fork on another", async () => {
    const { env, startRun } = await withEndlessModel();
    const [a, b, c] = await serversWith(3, env);
    const session = await a.host.program(LOOP);
    const guest = session.as(
      (await session.api.call('POST', '/credentials', { name: 'Bob' })).token,
    );
    const { id, membership } = await guest.post('/fork');
    await a.close();
    const fork = b.host.at({ id, token: membership.token });
    const page = new PageClient(b.url, id, membership.token);
    await page.connect();
    const runOf = await startRun(fork);

    await c.host.call('DELETE', `${session.path}/links/control`);
    expect([await loadedOn(b), await loadedOn(c)]).toEqual([1, 1]);
    await expect.poll(() => page.last('closed')?.reason).toMatch(/revoked/);
    await expect.poll(() => runOf(c.host)).toMatchObject({ state: 'stopped' });
    expect((await fork.api.request('GET', fork.path)).status).toBe(401);
  });

  test('a class is joined, paused, presented, exported and deleted through any of them', async () => {
    const { env, startRun } = await withEndlessModel();
    const [a, b] = await serversWith(2, env);
    const { code, join } = await classOn(a, { agent: 'full' });
    const teacher = (method, path = '', body?) =>
      b.host.call(method, `/classes/${code}${path}`, body);
    const twins = await Promise.all(
      [a, b, a, b].map(({ host }) => host.as().request('POST', `/join/${code}`, { name: 'Twin' })),
    );
    expect(twins.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409]);

    const ada = await join('Ada');
    const page = new PageClient(b.url, ada.links.id, ada.api.token);
    await page.connect();
    expect(await page.type('n')).toEqual({});
    const runOf = await startRun(ada);
    await teacher('PATCH', '', { isPaused: true });
    await expect
      .poll(() => runOf(b.host))
      .toMatchObject({ reason: 'The teacher paused the class.' });
    expect((await page.type('n')).error).toMatch(/paused/);
    await teacher('PATCH', '', { isPaused: false, presenting: ada.links.id });
    expect((await ada.student.call('GET', '/student')).presenting).toMatchObject({ name: 'Ada' });
    await expect.poll(() => page.last('live').live.isPresented).toBe(true);

    await ada.act('rewrite', { path: 'shipping.py', start: 1, code: '# mine' });
    expect((await teacher('GET', `/diffs/${ada.links.id}`)).changes).toHaveLength(1);
    const headers = { Authorization: `Bearer ${ada.student.token}` };
    const zip = await (await fetch(`${b.url}/api/student/export`, { headers })).arrayBuffer();
    const [exported] = Object.values(unzipSync(new Uint8Array(zip)));
    expect(await loadedOn(b)).toBe(0);
    const copy = b.host.at(await b.host.call('POST', '/imports', Buffer.from(exported)));
    expect(await copy.read('shipping.py')).toContain('# mine');

    await teacher('DELETE');
    await expect.poll(() => page.last('closed')?.reason).toMatch(/deleted|removed/);
    await expect.poll(() => loadedOn(a)).toBe(0);
    expect((await a.host.call('GET', '/sessions')).sessions).toMatchObject([{ id: copy.links.id }]);
  });

  test("the cap on sandboxes and an account's share bind all of them together", async () => {
    const [a, b] = await serversWith(2, {
      SIDESTEP_SANDBOXES: '3',
      SIDESTEP_ACCOUNT_SANDBOXES: '1',
    });
    const account = await a.host.account('Ann');
    const busy = async (api) => {
      const session = await api.program('');
      session.act('shell', { command: 'sleep 600' }).catch(() => {});
      return Object.assign(await PageClient.join(session), { path: session.path });
    };
    const used = async () =>
      (
        await Promise.all([a, b].map(({ host }) => host.metric('sidestep_sandboxes{state="used"}')))
      ).reduce((x, y) => x + y);

    const own = await Promise.all([a, b].map((server) => busy(via(server, account))));
    await expect
      .poll(() => own.map((page) => placeOf(page)?.limit ?? '').sort())
      .toEqual(['', expect.stringContaining('may use 1 sandbox')]);
    const hosts = await Promise.all([a, b, b].map(({ host }) => busy(host)));
    await expect
      .poll(
        () => hosts.filter((page) => placeOf(page)?.limit.includes('SIDESTEP_SANDBOXES')).length,
      )
      .toBe(1);
    expect(await used()).toBe(3);

    await b.host.call('DELETE', hosts.find((page) => !placeOf(page)).path);
    await expect.poll(() => hosts.some(placeOf)).toBe(false);
    for (const { path } of [...own, ...hosts]) await a.host.request('DELETE', path);
  });

  test('an idle sandbox on one goes to someone who waits on another', async () => {
    const [a, b] = await serversWith(2, { SIDESTEP_SANDBOXES: '1', SIDESTEP_IDLE_MINUTES: '3' });
    const idle = await a.host.program('');
    await idle.act('eval');
    expect((await (await b.host.program('print(1)')).act('eval')).data.output).toBe('1\n');
    expect(await a.host.metric('sidestep_sandboxes{state="used"}')).toBe(0);
  });

  test("puzzles and keys are shared, outlive every server's disk, and are in no row in the clear", async () => {
    const servers = await serversWith(2);
    const [a, b] = servers;
    const session = await a.host.program(AREA);
    await session.act('rewrite', FIX);
    const { puzzle } = await session
      .as(CLUSTER_KEY)
      .post('/puzzle', { title: 'Area', story: 'Small.', start: 'first' });
    await b.host.call('PATCH', `/puzzles/${puzzle.id}`, { story: 'Too small.' });
    const attempt = await a.host.createSession({ puzzle: puzzle.id });
    expect((await a.host.call('GET', '/puzzles')).puzzles.at(-1).story).toBe('Too small.');
    await b.host.call('DELETE', `/puzzles/${puzzle.id}`);
    await a.host.call('PATCH', '/settings', {
      steps: 7,
      providers: { openai: { key: 'a-secret-key' } },
    });
    expect((await b.host.call('PATCH', '/settings', { rewrites: 3 })).steps).toBe(7);
    await Promise.all(servers.map((server) => server.dispose()));

    const fresh = await servers.add();
    expect(await fresh.host.call('GET', '/settings')).toMatchObject({
      steps: 7,
      rewrites: 3,
      providers: { openai: { hasKey: true } },
    });
    expect((await fresh.host.call('GET', '/puzzles')).puzzles.map(({ id }) => id)).not.toContain(
      puzzle.id,
    );
    await via(fresh, attempt).act('rewrite', FIX);
    expect((await via(fresh, attempt).post('/check')).solved).toBe(true);
    const rows = await query(servers.database, 'select content from documents');
    expect(rows.map(({ content }) => String(content)).join()).not.toContain('a-secret-key');
  });

  test('a slow request is followed and cancelled through another, and sessions can be spread', async () => {
    const [a, b] = await serversWith(2);
    await a.host.call('POST', '/sessions?progress=mine', { puzzle: PUZZLE });
    await expect.poll(async () => (await b.host.request('GET', '/progress/mine')).status).toBe(200);
    expect((await b.host.request('POST', '/progress/mine/cancel')).status).toBe(204);
    expect((await (await b.host.account('Ann')).request('GET', '/progress/mine')).status).toBe(404);
    const spread = () => a.host.call('POST', '/sessions?spread=1', { files: { 'main.py': '' } });
    await expect.poll(() => spread().then(() => loadedOn(b))).toBeGreaterThan(0);
  });

  test('a server that cannot be one of them says why', async () => {
    const servers = await serversWith(1);
    const { database } = servers;
    const refusals = {
      'another host key': { SIDESTEP_HOST_KEY: 'another' },
      'needs SIDESTEP_HOST_KEY': { SIDESTEP_HOST_KEY: '' },
      'must be like postgres://': { SIDESTEP_DATABASE_URL: 'mysql://me:hunter2@db/x' },
      'does not exist': { SIDESTEP_DATABASE_URL: `${database.replace('@', ':hunter2@')}_missing` },
      'must be UTF8': {
        SIDESTEP_DATABASE_URL: await useDatabase("template template0 encoding 'LATIN1' locale 'C'"),
      },
      'SIDESTEP_PEER_URL must be like': { SIDESTEP_PEER_URL: 'server-1:3000' },
    };
    for (const [words, env] of Object.entries(refusals)) {
      const { message } = await servers.add(env).catch((error) => error);
      expect(message).toContain(words);
      expect(message).not.toContain('hunter2');
    }
  });
});
