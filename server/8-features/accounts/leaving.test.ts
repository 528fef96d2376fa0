import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, onTestFinished, test } from 'vitest';
import { PageClient } from '@/server/testing/page-client';
import { serverWith, startTestServer, useServer } from '@/server/testing/test-server';

const server = useServer({ allowUnsandboxed: true });

/** An account with a session, a puzzle, and a class in which a student has started it. */
async function teacher(name) {
  const account = await server.host.account(name);
  const session = await account.program('print(1)\n', { title: 'Sums', expectedOutput: '2' });
  await session.act('rewrite', { path: 'main.py', code: 'print(2)\n' });
  const draft = { title: `Sums of ${name}`, story: 'Too small.', start: 'first' };
  const puzzle = (await session.as(account.token).post('/puzzle', draft)).puzzle.id;
  const { code } = await account.call('POST', '/classes', {
    title: 'Lab',
    puzzles: [puzzle],
    size: 0,
  });
  const student = account.as((await account.call('POST', `/join/${code}`, { name: 'Sam' })).token);
  const work = await student.call('POST', `/student/puzzles/${puzzle}`);
  const paths = [session.path, `/classes/${code}`, `/puzzles/${puzzle}`, `/sessions/${work.id}`];
  const reachedBy = (who) =>
    Promise.all(paths.map(async (path) => (await who.request('GET', path)).status));
  return { account, session, puzzle, code, student, work, reachedBy };
}

async function pageOf(account, { id }) {
  const page = new PageClient(server.url, id, account.token);
  await page.connect();
  return page;
}

test('a removal ends tokens, links, sockets and runs at once, and the heir has the rest', async () => {
  const { account, session, student, reachedBy } = await teacher('Ada');
  const [heir, elsewhere] = [
    await server.host.account('Heir'),
    await server.host.program('assert 0\n'),
  ];
  const colleague = await PageClient.join(session);
  await account.call('POST', '/account/shared', { token: elsewhere.links.token });
  const pages = [await pageOf(account, session.links), await pageOf(account, elsewhere.links)];
  const { run } = await elsewhere.as(account.token).post('/runs', { paused: true });

  await server.host.call('DELETE', `/accounts/${account.id}?heir=${heir.id}`);
  expect((await elsewhere.get(`/runs/${run}`)).state).toBe('stopped');
  for (const page of pages) await expect.poll(() => page.last('closed')).toBeDefined();
  const { token, viewToken, ownerToken } = session.links;
  for (const each of [account.token, token, viewToken, ownerToken])
    expect((await account.as(each).request('GET', session.path)).status).toBe(401);
  expect(await reachedBy(heir)).toEqual([200, 200, 200, 200]);
  expect(await heir.call('GET', `${session.path}/links`)).toMatchObject({
    token: expect.any(String),
  });
  expect(await colleague.send({ type: 'action', tool: 'listdir', args: {} })).toHaveProperty(
    'result',
  );
  expect((await student.call('GET', '/student')).puzzles).toMatchObject([{ title: 'Sums of Ada' }]);
  expect((await server.host.call('GET', '/audit')).entries[0]).toMatchObject({
    by: 'The host',
    text: `Removed Ada (${account.id}). What they owned went to Heir (${heir.id})`,
  });
});

test('a person exports what they own, in forms that import, and deletes it', async () => {
  const { account, session, puzzle, code, student, reachedBy } = await teacher('Ben');
  const headers = { Authorization: `Bearer ${account.token}` };
  const response = await fetch(`${server.url}/api/account/export`, { headers });
  const files = unzipSync(new Uint8Array(await response.arrayBuffer()));
  const text = (name) => Buffer.from(files[name]).toString();
  expect(JSON.parse(text('account.json')).account.name).toBe('Ben');
  expect(text(`classes/${code}.csv`)).toContain('Sam');
  expect(text(`puzzles/${puzzle}/solution/main.py`)).toBe('print(2)\n');
  const file = Buffer.from(files[`sessions/${session.links.id}.sidestep.json`]);
  expect(await session.at(await server.host.call('POST', '/imports', file)).read('main.py')).toBe(
    'print(2)\n',
  );

  await account.call('DELETE', '/account');
  expect(await reachedBy(server.host)).toEqual([404, 404, 404, 404]);
  expect((await student.request('GET', '/student')).status).toBe(401);
  expect(JSON.stringify(await server.host.call('GET', '/accounts'))).not.toContain(account.id);
});

test('a student exports their own work, and leaves with it', async () => {
  const { account, code, student, work } = await teacher('Bo');
  const headers = { Authorization: `Bearer ${student.token}` };
  const response = await fetch(`${server.url}/api/student/export`, { headers });
  const files = unzipSync(new Uint8Array(await response.arrayBuffer()));
  expect(Object.keys(files)).toEqual([`sessions/${work.id}.sidestep.json`]);
  await student.call('DELETE', '/student');
  expect((await account.call('GET', `/classes/${code}`)).students).toEqual([]);
  expect((await account.request('GET', `/sessions/${work.id}`)).status).toBe(404);
});

test('a class outlives its owner if it has a co-teacher, and a place on its staff can be taken back', async () => {
  const { account, code, student, work, puzzle } = await teacher('Cy');
  const [second, helper] = await Promise.all(
    ['Second', 'Helper'].map((name) => server.host.account(name)),
  );
  await account.call('POST', `/classes/${code}/staff`, { who: 'second', role: 'teacher' });
  await second.call('POST', `/classes/${code}/staff`, { who: helper.id, role: 'assistant' });
  const page = await pageOf(helper, work);
  await account.call('DELETE', '/account');
  expect(await second.call('GET', `/classes/${code}`)).toMatchObject({
    yourRole: 'owner',
    staff: [{ name: 'Helper' }],
  });
  const newcomer = student.as((await student.call('POST', `/join/${code}`, { name: 'New' })).token);
  await newcomer.call('POST', `/student/puzzles/${puzzle}`);
  expect((await second.call('GET', '/account')).account.usage.sessions).toBe(2);

  expect(page.last('closed')).toBeUndefined();
  await second.call('DELETE', `/classes/${code}/staff/${helper.id}`);
  await expect.poll(() => page.last('closed')).toBeDefined();
});

test("revoking an API token ends its sockets and its agents, and not the account's others", async () => {
  const account = await server.host.account('Dee');
  const { id, token } = await account.call('POST', '/account/tokens', { label: 'Laptop' });
  const session = (await account.program('assert 0\n')).as(token);
  const page = await pageOf({ token }, session.links);
  const { run } = await session.post('/attachments', { name: 'Outside' });
  await account.call('DELETE', `/account/tokens/${id}`);
  await expect(session.get()).rejects.toThrow('401');
  await expect.poll(() => page.last('closed')).toBeDefined();
  expect((await session.as(account.token).get(`/runs/${run}`)).state).toBe('stopped');
});

test('the retention setting deletes old sessions that nobody has open, and gives the space back', async () => {
  const first = await startTestServer();
  onTestFinished(first.dispose);
  const { dataDir } = first;
  const { path } = await first.host.program({
    'main.py': '',
    'data.txt': randomBytes(3_000_000).toString('base64'),
  });
  await first.close();
  const size = () => statSync(join(dataDir, 'sidestep.db')).size;
  expect(size()).toBeGreaterThan(4_000_000);

  const keeping = await serverWith({ SIDESTEP_RETENTION_DAYS: '1' }, { dataDir });
  await keeping.host.call('GET', path);
  await keeping.close();
  const { host, close } = await serverWith({ SIDESTEP_RETENTION_DAYS: '0.000001' }, { dataDir });
  await expect
    .poll(async () => (await host.call('GET', '/audit')).entries)
    .toMatchObject([{ text: expect.stringContaining('Deleted 1 session') }]);
  expect((await host.request('GET', path)).status).toBe(404);
  await close();
  expect(size()).toBeLessThan(1_000_000);
});
