import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { doctorCommand } from '@/server/9-transport/cli/doctor';
import { readSettings } from '@/server/9-transport/settings';
import { temporaryFolder } from '@/server/testing/environment';
import { createNamespace, KUBECONFIG, KUBERNETES_VARIABLES } from '@/server/testing/kubernetes';
import { HAS_POSTGRES } from '@/server/testing/postgres';
import { startProcesses } from '@/server/testing/servers';
import { serverWith, startTestServer } from '@/server/testing/test-server';
import { createBackend } from '.';
import { Sandbox } from '../../sandbox';
import { selectBackend } from '../../select';

const flags = { sandbox: 'kubernetes' };

test.each([
  [{}, 'it needs SIDESTEP_IMAGE'],
  [{ SIDESTEP_IMAGE: 'python', KUBECONFIG: '/no/such/file' }, '/no/such/file'],
  [{ SIDESTEP_POD_OPTIONS: '{"hostNetwork": true}' }, 'hostNetwork'],
])('wrong settings are named: %j', async (env, words) => {
  await expect(async () => selectBackend(readSettings(flags, env), () => {})).rejects.toThrow(
    words,
  );
});

describe.runIf(KUBECONFIG)('pods', () => {
  let namespace, server, env;
  beforeAll(async () => {
    namespace = await createNamespace();
    env = {
      ...KUBERNETES_VARIABLES,
      SIDESTEP_NAMESPACE: namespace.name,
      SIDESTEP_MEMORY_MB: '200',
    };
    server = await startTestServer(flags, env);
  });
  afterAll(async () => {
    await server?.dispose();
    await namespace.remove();
  });

  const backendWith = (more) =>
    createBackend(
      { name: 'kubernetes', isolation: 'container' },
      readSettings(flags, { ...env, ...more }),
      () => {},
    );
  async function sessionWithPod() {
    const session = await server.host.program('n = 1\nn = 2\n');
    onTestFinished(() => server.host.call('DELETE', session.path));
    await session.pdb('break 2');
    const [pod] = await namespace.list('pods');
    const notice = () => expect.poll(async () => (await session.events('notice')).at(-1)?.text);
    return { session, pod, notice };
  }

  test('one is restricted and limited, has no token, and stands behind a policy that allows nothing', async () => {
    const { session, pod } = await sessionWithPod();
    expect(server.selection.backend.enforces.sort()).toEqual([
      'cpus',
      'diskMb',
      'memoryMb',
      'processes',
    ]);
    expect(pod.spec.containers[0].resources.limits).toEqual({
      cpu: '1',
      memory: '200Mi',
      'ephemeral-storage': '2Gi',
    });
    const command = 'ls /var/run/secrets; head -c 150M /dev/zero >/tmp/large; rm /tmp/large';
    expect((await session.act('shell', { command })).text).toMatch(/No such file.*No space left/s);

    const policies = (await namespace.list('networkpolicies')).map(({ spec }) => spec);
    expect(policies).toMatchObject([
      { podSelector: { matchLabels: { 'dev.sidestep/role': 'builder' } } },
      {
        podSelector: { matchExpressions: [{ key: 'dev.sidestep/role' }] },
        policyTypes: ['Ingress', 'Egress'],
      },
    ]);
    expect([
      policies[1].ingress,
      policies[1].egress,
      pod.metadata.labels['dev.sidestep/role'],
    ]).toEqual([undefined, undefined, 'sandbox']);
  });

  test('an eviction reaches the user in plain words, and the next command has a new pod', async () => {
    const { session, pod, notice } = await sessionWithPod();
    const { name } = pod.metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    await namespace.kubectl(
      `create --raw /api/v1/namespaces/${namespace.name}/pods/${name}/eviction -f -`,
      eviction,
    );
    await notice().toContain('The sandbox stopped: the cluster evicted its pod');
    expect((await session.pdb('continue')).data).toMatchObject({ state: 'paused', line: 2 });
  });

  test('so does an out-of-memory kill', async () => {
    const { session, notice } = await sessionWithPod();
    // Files in memory belong to no process, so killing the one that writes them frees nothing.
    await session.act('shell', {
      command: 'while :; do head -c 50M /dev/zero >>/sandbox/large; done',
    });
    await notice().toContain('it ran out of memory. The limit is 200 MB');
  });

  test('and a quota', async () => {
    await namespace.kubectl('create quota none --hard pods=0');
    onTestFinished(() => namespace.kubectl('delete quota none'));
    await namespace.kubectl('wait --for jsonpath={.status.hard.pods}=0 quota/none');
    const session = await server.host.program('');
    expect((await session.act('eval')).text).toMatch(
      /quota for sandboxes is used up.*limited: pods=0/,
    );
  });

  test('and a failed pull, and a runtime class that the cluster lacks', async () => {
    const image = 'localhost:1/missing:1';
    await expect(Sandbox.open(await backendWith({ SIDESTEP_IMAGE: image }))).rejects.toThrow(
      `the cluster could not pull the image ${image}`,
    );
    await expect(
      Sandbox.open(await backendWith({ SIDESTEP_RUNTIME_CLASS: 'gvisor' })),
    ).rejects.toThrow('RuntimeClass "gvisor" not found');
  });

  test('a pod that no node takes says why while it waits, and starts once one does', async () => {
    await namespace.kubectl('cordon node');
    onTestFinished(() => namespace.kubectl('uncordon node'));
    const [session, abandoned] = [
      await server.host.program('print(1)'),
      await server.host.program(''),
    ];
    await expect
      .poll(async () => JSON.stringify(await session.get('/activities')))
      .toMatch(
        /Waiting for room in the cluster \(0\/1 nodes are available: 1 node\(s\) were unschedulable\)/,
      );
    await server.host.call('DELETE', abandoned.path);
    expect(await namespace.list('pods')).toHaveLength(1);
    await namespace.kubectl('uncordon node');
    expect((await session.act('eval')).data.output).toBe('1\n');
    await server.host.call('DELETE', session.path);
  });

  test('a session takes a pod that was kept ready, and a server that stops leaves none', async () => {
    const warm = await serverWith({ ...env, SIDESTEP_WARM_SANDBOXES: '1' }, flags);
    await expect.poll(() => warm.host.metric('sidestep_sandboxes{state="ready"}')).toBe(1);
    const [{ spec }] = await namespace.list('pods');
    const { text } = await (await warm.host.program('')).act('shell', { command: 'id -u' });
    expect(Number(text)).toBe(spec.securityContext.runAsUser);
    await warm.close();
    expect(await namespace.list('pods')).toEqual([]);
  });

  test.runIf(HAS_POSTGRES)(
    "a frozen server's pods are swept by another, and nobody else's are",
    async () => {
      const { pod: bystander } = await sessionWithPod();
      const cluster = await startProcesses(2, env, ['--sandbox', 'kubernetes']);
      onTestFinished(cluster.dispose, 60_000);
      const [frozen, other] = cluster.servers;
      const sessions = await Promise.all(
        [frozen, other].map(({ host }) => host.program('n = 1\nn = 2\n')),
      );
      await Promise.all(sessions.map((session) => session.pdb('next')));
      frozen.child.kill('SIGSTOP');
      const names = async () => (await namespace.list('pods')).map(({ metadata }) => metadata.name);
      await expect.poll(names, { interval: 1000 }).toHaveLength(2);
      expect(await names()).toContain(bystander.metadata.name);
      expect((await sessions[1].pdb('p n')).text).toMatch(/^1\b/);
    },
  );

  test('doctor finds that this cluster does not enforce the policy', async () => {
    const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
    await doctorCommand(readSettings({ ...flags, dataDir: temporaryFolder() }, env), {
      json: true,
    });
    expect(JSON.parse(printed.mock.calls[0][0]).findings).toMatchObject([
      { check: 'data' },
      { check: 'sandbox', state: 'ok' },
      {
        check: 'network',
        state: 'warning',
        text: expect.stringContaining('does not enforce NetworkPolicy'),
      },
      { check: 'python', state: 'ok' },
      { check: 'model' },
    ]);
  });
});
