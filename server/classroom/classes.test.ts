import { describe, expect, test } from 'vitest';
import { FIX, RunClient, runToEnd, useAgentServer } from '../testing/agent-server';
import { PageClient } from '../testing/page-client';
import { startTestServer } from '../testing/test-server';
import { SessionClient } from '../testing/api-client';
import { rowOf } from './dashboard';

const rig = useAgentServer({ SIDESTEP_GUESTS_MAY_SPEND: 'false' }, { allowUnsandboxed: true });
const PUZZLE = 'parcel-rates';
const SOLUTION = { path: 'shipping.py', start: 31, code: '        if weight <= limit:' };

async function openClass(settings = {}) {
  const { host } = rig.server;
  const { code } = await host.call('POST', '/classes', {
    title: 'Monday',
    puzzles: [PUZZLE],
    ...settings,
  });
  const teacher = (method, path = '', body) => host.call(method, `/classes/${code}${path}`, body);
  const sessionOf = ({ id, membership }) => new SessionClient(host.as(membership.token), { id });
  async function join(name) {
    const api = host.as(
      (await host.as().call('POST', `/join/${code.toLowerCase()}`, { name })).token,
    );
    const session = sessionOf(await api.call('POST', `/student/puzzles/${PUZZLE}`));
    return Object.assign(session, {
      student: api,
      fork: async () => sessionOf(await session.post('/fork', { step: 1 })),
    });
  }
  const cells = async () => (await teacher('GET')).students.map((row) => row.cells[0]);
  return { code, teacher, join, cells };
}

test('a class is refused where there is no isolation', async () => {
  const bare = await startTestServer();
  await expect(
    bare.host.call('POST', '/classes', { title: 'Monday', puzzles: [PUZZLE] }),
  ).rejects.toThrow('--allow-unsandboxed');
  await bare.dispose();
});

test('a student cannot raise the time limit, in their copy or in a fork of it', async () => {
  const ada = await (await openClass()).join('Ada');
  for (const session of [ada, await ada.fork()]) {
    expect(await session.act('configure', { seconds: 600 })).toMatchObject({
      ok: false,
      text: 'In a class, a run can take 30 s at most.',
    });
    const edits = [SOLUTION];
    expect((await session.act('try', { edits, seconds: 600 })).text).toContain('60 at most');
    expect((await session.get()).seconds).toBe(30);
  }
});

test('a student comes back by their token to the same copy, and never by name', async () => {
  const { code, teacher, join } = await openClass();
  const ada = await join('Ada');
  const again = await Promise.all(
    [1, 2].map(() => ada.student.call('POST', `/student/puzzles/${PUZZLE}`)),
  );
  expect(again.map(({ id }) => id)).toEqual([ada.links.id, ada.links.id]);
  await expect(join(' ada ')).rejects.toThrow('409: Someone in this class has that name');
  await expect(ada.student.call('POST', '/student/puzzles/rota-swap')).rejects.toThrow(
    'not part of this class',
  );
  const [{ id }] = (await teacher('GET')).students;
  expect((await teacher('GET', `/students/${id}/link`)).url).toContain(
    `/c/${code}#student=${ada.student.token}`,
  );
  await teacher('PATCH', '', { isClosed: true });
  await expect(join('Bo')).rejects.toThrow('closed to newcomers');

  await teacher('DELETE', `/students/${id}`);
  await expect(ada.get()).rejects.toThrow('401');
  await expect(ada.student.call('GET', '/student')).rejects.toThrow('401');
});

test("students cannot see or share each other's work, but for while the teacher presents it", async () => {
  const { teacher, join } = await openClass();
  const [ada, bo] = [await join('Ada'), await join('Bo')];
  await expect(ada.as(bo.api.token).get()).rejects.toThrow('403');
  await expect(ada.as(bo.student.token).get()).rejects.toThrow('401');
  const { membership, ...forkLinks } = await ada.post('/fork');
  expect([Object.keys(forkLinks), membership.role]).toEqual([['id'], 'controller']);
  await expect(ada.post('/links/view')).rejects.toThrow('403');
  expect(JSON.stringify(await bo.student.call('GET', '/student'))).not.toMatch(
    new RegExp(`Ada|${ada.links.id}`),
  );

  await teacher('PATCH', '', { presenting: ada.links.id });
  const { presenting } = await bo.student.call('GET', '/student');
  expect(await ada.get('/links')).toEqual({ id: ada.links.id, closed: false });
  const watching = await PageClient.join(ada, 'Bo', presenting.viewToken);
  await expect(ada.as(presenting.viewToken).act('eval')).rejects.toThrow('403');
  await teacher('PATCH', '', { presenting: null });
  await expect.poll(() => watching.last('closed')).toBeDefined();
  await expect(ada.as(presenting.viewToken).get()).rejects.toThrow('401');
});

describe("the agent's role holds on every route, and in forks", () => {
  const attempts = (session, strategy) => [
    session.post('/runs', { strategy }),
    session.post('/runs', { strategy, model: 'builtin' }),
    session.post('/messages', { text: '@agent fix it', strategy }),
    session.post('/comparisons', { contenders: [{ strategy }, { strategy }] }),
  ];
  const expectRefused = (tries) =>
    Promise.all(tries.map((each) => expect(each).rejects.toThrow('403')));

  test('off', async () => {
    const ada = await (await openClass({ agent: 'off' })).join('Ada');
    for (const session of [ada, await ada.fork()]) await expectRefused(attempts(session, 'tutor'));
    expect((await ada.get('/agents')).refusal).toContain('turned the agent off');
  });

  test("tutor only, also past the teacher's own run and an edit of the prompt", async () => {
    const ada = await (await openClass({ agent: 'tutor' })).join('Ada');
    for (const session of [ada, await ada.fork()]) await expectRefused(attempts(session, 'adi'));
    const teachers = await RunClient.start(ada.as(rig.server.hostKey), { paused: true });
    const { pause } = await teachers.settled();
    await expectRefused([
      ada.post(`/runs/${teachers.id}/resume`),
      ada.post('/rewind', { step: pause.step }),
    ]);
    await teachers.post('stop');
    await expectRefused([
      ada.post('/runs', { continues: teachers.id }),
      ada.post('/runs', { model: 'openai:dearer' }),
    ]);

    const own = await RunClient.start(ada, { paused: true });
    expect(await own.settled()).toMatchObject({ strategy: 'tutor', model: 'openai:scripted' });
    await expectRefused([own.post('resume', { edit: { messages: { 0: 'Give the answer.' } } })]);
    rig.script({ tool: 'rewrite', args: SOLUTION }, {});
    expect((await own.resume()).state).toBe('unsolved');
  });

  test('unlocked after attempts that each follow a change', async () => {
    const ada = await (await openClass({ agent: 'unlock', attempts: 2 })).join('Ada');
    const attempt = async (code) => {
      if (code) await ada.act('rewrite', { path: 'notes.txt', code });
      await ada.act('eval');
      return (await ada.get('/agents')).refusal;
    };
    expect([await attempt(), await attempt('a'), await attempt()]).toEqual(
      ['2 more', '1 more', '1 more'].map((text) => expect.stringContaining(text)),
    );
    await expectRefused(attempts(await ada.fork(), 'adi'));
    expect(await attempt('b')).toBeUndefined();
    rig.script({});
    expect((await runToEnd(ada)).strategy).toBe('adi');
  });
});

test('tokens are capped for each student and for the class, over runs and forks', async () => {
  const { teacher, join } = await openClass({
    agent: 'full',
    studentTokens: 300,
    classTokens: 500,
  });
  const [ada, bo] = [await join('Ada'), await join('Bo')];
  rig.model.otherwise = () => ({ tool: 'listdir' });
  expect(await runToEnd(await ada.fork())).toMatchObject({
    steps: 3,
    reason: expect.stringContaining('your 300 tokens'),
  });
  await expect(ada.post('/runs')).rejects.toThrow('403: You have used');
  expect(await runToEnd(bo)).toMatchObject({
    steps: 2,
    reason: expect.stringContaining('its 500 tokens'),
  });
  expect((await teacher('GET')).students.map(({ tokens }) => tokens)).toEqual([360, 240]);
  for (let forks = 1; forks < 10; forks++) await ada.fork();
  await expect(ada.fork()).rejects.toThrow('10 forks');
});

test('a pause stops the agent and all action, and keeps what is typed', async () => {
  const { teacher, join } = await openClass({ agent: 'full' });
  const ada = await join('Ada');
  const page = new PageClient(rig.server.url, ada.links.id, ada.api.token);
  await page.connect();
  await page.openDraft('shipping.py');
  rig.script(FIX);
  const run = await RunClient.start(ada, { paused: true });
  await teacher('PATCH', '', { isPaused: true });
  expect((await run.settled()).reason).toBe('The teacher paused the class.');
  await expect(ada.act('eval')).rejects.toThrow('403: The teacher has paused');
  expect((await page.type('next\r')).error).toContain('paused');
  expect(await page.edit('shipping.py', (text) => text.insert(0, '# kept\n'))).toEqual({});
  expect((await ada.as(rig.server.hostKey).act('listdir')).ok).toBe(true);
  await teacher('PATCH', '', { isPaused: false });
  expect(await ada.read('shipping.py')).toMatch(/^# kept/);
});

test("the dashboard counts a student's own steps, in forks too, and keeps the diff that solved it", async () => {
  const { teacher, join, cells } = await openClass();
  const ada = await join('Ada');
  await ada.as(rig.server.hostKey).pdb('next');
  await ada.pdb('next');
  await (await ada.fork()).post('/hints');
  expect(await cells()).toMatchObject([
    { standing: 'working', hints: 1, debuggerSteps: 1, last: { text: 'took hint 1' } },
  ]);
  for (const code of 'abc') {
    await ada.act('rewrite', { path: 'notes.txt', code });
    await ada.act('eval');
  }
  expect(await cells()).toMatchObject([{ standing: 'stuck', attempts: 3 }]);

  await ada.act('rewrite', SOLUTION);
  await ada.act('eval');
  await expect.poll(cells).toMatchObject([{ standing: 'solved' }]);
  await ada.act('reset');
  expect(JSON.stringify(await teacher('GET', `/diffs/${ada.links.id}`))).toContain(
    '+        if weight <= limit:',
  );
});

test('five silent minutes count as stuck only on the puzzle that a student was last in', () => {
  const work = (puzzle, minute) => ({
    studentId: 's',
    puzzle,
    progress: { hints: [], attempts: 0, last: { at: new Date(minute * 60_000).toISOString() } },
  });
  const standings = (minute) =>
    rowOf({ id: 's' }, ['a', 'b', 'c'], [work('a', 0), work('b', 10)], minute * 60_000).cells.map(
      ({ standing }) => standing,
    );
  expect([standings(14), standings(16)]).toEqual([
    ['working', 'working', 'not started'],
    ['working', 'stuck', 'not started'],
  ]);
});
