import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Docker from 'dockerode';
import { CONTAINER_LABEL, ownerOf } from '@/server/3-sandbox/backends/docker';
import { BACKENDS, temporaryFolder } from '../server/testing/environment';
import { ProductionServer } from '../server/testing/production-server';
import { expect, test } from './fixtures';

const LOOP = 'for n in range(10**6):\n    n += 1\n';
const containersOf = ({ dataDir }, docker = new Docker()) =>
  docker.listContainers({
    all: true,
    filters: { label: [`${CONTAINER_LABEL}=${ownerOf(dataDir)}`] },
  });
const lastNotice = (session) =>
  expect.poll(async () => (await session.events('notice')).at(-1)?.text);

/** The processes on this machine with `mark` among their arguments, whichever sandbox they are in. */
function marked(mark) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(mark);
    } catch {
      return false;
    }
  });
}

for (const sandbox of BACKENDS) {
  test(`kill -9 in mid-run loses no acknowledged step, leaves no ${sandbox} sandbox, and the agent can go on`, async ({
    model,
  }) => {
    test.skip(!existsSync('/proc/self'), 'it looks for processes in /proc');
    const env = { OPENAI_API_KEY: 'test-key', OPENAI_BASE_URL: model.url };
    const server = await new ProductionServer(
      ['--sandbox', sandbox, '--model', 'openai:scripted'],
      env,
    ).start();
    try {
      const [busy, helped] = [await server.host.program(LOOP), await server.host.program(LOOP)];
      const mark = `left-behind-${busy.links.id}`;
      await busy.act('shell', {
        command: `python -c 'import time; time.sleep(600)' ${mark} >/dev/null 2>&1 &`,
      });
      await expect.poll(() => marked(mark)).not.toEqual([]);
      Object.assign(model, {
        requests: [],
        script: [() => ({ tool: 'listdir' }), () => ({ text: 'Hm', hold: new Promise(() => {}) })],
      });
      const { run } = await helped.post('/runs');
      await expect.poll(() => model.requests.length).toBe(2);

      const acknowledged = [];
      const stepping = (async () => {
        for (;;) acknowledged.push(await busy.pdb('next'));
      })().catch(() => {});
      await expect.poll(() => acknowledged.length).toBeGreaterThan(20);
      await server.stop('SIGKILL');
      await stepping;
      await expect.poll(() => marked(mark)).toEqual([]);

      const left = sandbox === 'docker' ? await containersOf(server) : [];
      await server.start();
      if (sandbox === 'docker')
        await expect
          .poll(async () =>
            (await containersOf(server)).filter(({ Id }) => left.some((old) => old.Id === Id)),
          )
          .toEqual([]);
      const events = await busy.events();
      for (const { step, text } of acknowledged)
        expect(events[step - 1]).toMatchObject({ step, type: 'action', text });
      expect(await helped.get(`/runs/${run}`)).toMatchObject({
        state: 'failed',
        reason: 'The server stopped during this run.',
      });
      model.script = [() => ({ text: 'Back.' })];
      const next = await helped.post('/runs', { continues: run });
      await expect.poll(async () => (await helped.get(`/runs/${next.run}`)).steps).toBe(2);
      expect(model.requests[2].body.input.slice(0, 4)).toEqual(model.requests[1].body.input);
    } finally {
      await server.dispose();
    }
  });
}

test('SIGTERM lets a command finish, saves it, and logs no token', async () => {
  const server = await new ProductionServer([], { SIDESTEP_LOG_LEVEL: 'debug' }).start();
  try {
    let log = '';
    server.child.stderr.on('data', (chunk) => (log += chunk));
    const session = await server.host.program(LOOP);
    const { path } = await session.post('/attachments', { name: 'Robot' });
    await fetch(`${server.host.url}${path}/end`, { method: 'POST' });
    const command = session.act('shell', { command: 'touch begun; sleep 2; echo finished' });
    await expect
      .poll(async () => (await session.act('shell', { command: 'ls' })).text)
      .toContain('begun');
    await expect(server.host.as(session.links.ownerToken).call('GET', '/metrics')).rejects.toThrow(
      '403',
    );
    expect(await server.host.metric('sidestep_steps_total{type="joined"}')).toBe(1);

    await server.stop();
    expect((await command).text).toBe('finished');
    expect(server.child.exitCode).toBe(0);
    if (BACKENDS[0] === 'docker') await expect.poll(() => containersOf(server)).toEqual([]);
    const lines = log
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines).toContainEqual(
      expect.objectContaining({ level: 'debug', route: '/api/attached/:token/end', status: 200 }),
    );
    for (const secret of [server.host.token, session.links.token, path.split('/').at(-1)])
      expect(log).not.toContain(secret);
    await server.start();
    expect((await session.events('action')).map(({ text }) => text)).toContain('finished');
  } finally {
    await server.dispose();
  }
});

test('a killed container and a restarted Docker engine are reported, and recovered from', async () => {
  test.skip(
    !BACKENDS.includes('docker') ||
      process.getuid() !== 0 ||
      spawnSync('dockerd', ['-v']).status !== 0,
    'it starts an engine of its own, as root',
  );
  const folder = temporaryFolder();
  const socketPath = join(folder, 'docker.sock');
  const docker = new Docker({ socketPath });
  let engine;
  const startEngine = async () => {
    const places = [
      '--host',
      `unix://${socketPath}`,
      '--data-root',
      join(folder, 'data'),
      '--exec-root',
      join(folder, 'exec'),
      '--pidfile',
      join(folder, 'pid'),
    ];
    engine = spawn(
      'dockerd',
      [
        ...places,
        '--bridge=none',
        '--iptables=false',
        '--ip6tables=false',
        '--ip-forward=false',
        '--ip-masq=false',
      ],
      { stdio: 'ignore' },
    );
    await expect.poll(() => docker.ping().then(String, () => 'down')).toBe('OK');
  };
  const stopEngine = async () => engine.kill() && (await once(engine, 'exit'));
  const { SIDESTEP_TEST_SMALL_IMAGE, SIDESTEP_IMAGE, SIDESTEP_BASE_IMAGE } = process.env;
  const image =
    SIDESTEP_TEST_SMALL_IMAGE ?? SIDESTEP_IMAGE ?? SIDESTEP_BASE_IMAGE ?? 'python:3.12-slim';
  const server = new ProductionServer(['--sandbox', 'docker', '--image', image], {
    DOCKER_HOST: `unix://${socketPath}`,
  });
  try {
    await startEngine();
    await once((await docker.loadImage(await new Docker().getImage(image).get())).resume(), 'end');
    const session = await (await server.start()).host.program(LOOP);
    await session.pdb('break 2');

    const { output } = (await session.act('shell', { command: 'cat /proc/self/mountinfo' })).data;
    await docker.getContainer(/containers\/([0-9a-f]{64})\//.exec(output)[1]).kill();
    await lastNotice(session).toContain('The sandbox stopped');
    expect((await session.pdb('continue')).data).toMatchObject({ state: 'paused', line: 2 });

    await stopEngine();
    await expect.poll(() => session.events('notice')).toHaveLength(2);
    expect(await server.host.request('GET', '/health')).toMatchObject({
      status: 503,
      body: { error: { message: expect.stringContaining('no Docker engine answers') } },
    });
    expect(await session.pdb('continue')).toMatchObject({
      ok: false,
      text: expect.stringContaining('did not start'),
    });
    await startEngine();
    expect((await session.pdb('continue')).data).toMatchObject({ state: 'paused', line: 2 });
    await expect.poll(() => server.host.metric('sidestep_sandboxes{state="ready"}')).toBe(2);
    await expect.poll(() => containersOf(server, docker)).toHaveLength(3);
  } finally {
    await server.dispose();
    await stopEngine();
    rmSync(folder, { recursive: true, force: true });
  }
});

test('a page shows its place in line while the server is full, and goes on by itself', async ({
  visit,
}) => {
  const server = await new ProductionServer([], { SIDESTEP_SANDBOXES: '1' }).start();
  try {
    const first = await server.host.program(LOOP);
    await first.pdb('next');
    const ada = await visit((await server.host.program('print(1)\n')).links.url, { name: 'Ada' });
    await expect(ada.page.getByText('number 1 in line')).toBeVisible();
    await ada.button('Debug').click();
    await server.host.call('DELETE', first.path);
    await expect(ada.currentLine).toContainText('print(1)');
    await expect(ada.page.getByText('in line')).toBeHidden();
  } finally {
    await server.dispose();
  }
});
