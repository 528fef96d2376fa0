import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { UV_VERSION } from '@/server/8-features/install/uv';
import { taskNamed, TASKS, WITHHELD } from '@/server/testing/benchmark-tasks';
import { temporaryFolder } from '@/server/testing/environment';
import { createNamespace, KUBECONFIG, KUBERNETES_VARIABLES } from '@/server/testing/kubernetes';
import { startTestServer } from '@/server/testing/test-server';

const PROJECT = {
  'pyproject.toml':
    '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n' +
    '[project]\nname = "sizes"\nversion = "1"\ndescription = ""\ndependencies = ["humanize"]\n',
  'src/sizes/__init__.py': 'import humanize\ndef show(n):\n    return humanize.intcomma(n + 1)\n',
  'main.py': 'import sizes\nprint(sizes.show(1000))\n',
};

describe.runIf(KUBECONFIG)('environments in pods', () => {
  const wheels = temporaryFolder();
  let namespace, server;

  /** The cluster has no route out, so the package index is a pod. */
  async function startIndex() {
    const wanted = [`uv==${UV_VERSION}`, 'flit_core', 'humanize'];
    execFileSync('python3', [
      '-m',
      'pip',
      'download',
      '-q',
      '--python-version',
      '3.11',
      '--only-binary',
      ':all:',
      '-d',
      wheels,
      ...wanted,
    ]);
    const container = {
      name: 'index',
      image: KUBERNETES_VARIABLES.SIDESTEP_IMAGE,
      command: ['python3', '-m', 'http.server', '-d', '/tmp'],
      readinessProbe: { tcpSocket: { port: 8000 }, periodSeconds: 1 },
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    };
    const securityContext = {
      runAsNonRoot: true,
      runAsUser: 1000,
      seccompProfile: { type: 'RuntimeDefault' },
    };
    const spec = { containers: [container], securityContext, terminationGracePeriodSeconds: 0 };
    await namespace.kubectl('create -f -', {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'index' },
      spec,
    });
    await namespace.kubectl('wait --for condition=Ready --timeout 2m pod/index');
    await namespace.kubectl(`cp ${wheels} index:/tmp/wheels`);
    for (const name of ['uv', 'flit-core', 'humanize'])
      await namespace.kubectl(`exec index -- ln -s wheels /tmp/${name}`);
    return `http://${await namespace.kubectl('get pod/index -o jsonpath={.status.podIP}')}:8000`;
  }

  beforeAll(async () => {
    namespace = await createNamespace();
    const index = await startIndex();
    server = await startTestServer(
      { sandbox: 'kubernetes' },
      {
        ...KUBERNETES_VARIABLES,
        SIDESTEP_NAMESPACE: namespace.name,
        PIP_INDEX_URL: index,
        PIP_TRUSTED_HOST: new URL(index).hostname,
        PIP_CONFIG_FILE: '/dev/null',
      },
    );
  });
  afterAll(async () => {
    await server?.dispose();
    await namespace.remove();
  });

  test('a project is installed, runs as edited, and cannot change its environment', async () => {
    const session = await server.host.program(PROJECT, { install: true, run: 'python main.py' });
    expect((await session.act('eval')).data.output).toBe('1,001\n');
    await session.act('rewrite', {
      path: 'src/sizes/__init__.py',
      start: 3,
      code: '    return humanize.intcomma(n)',
    });
    expect((await session.act('eval')).data.output).toBe('1,000\n');
    expect((await session.adi('call-tree')).text).toContain("show#1(n=1000) → '1,000'");
    const { text } = await session.act('shell', {
      command: 'touch /opt/environment/x /opt/baseline/x',
    });
    expect(text.match(/Read-only/g)).toHaveLength(2);
  });

  test('a package is added by name', async () => {
    const session = await server.host.program('import humanize\nprint(humanize.ordinal(2))\n');
    await session.as(server.hostKey).post('/packages', { add: 'humanize' });
    expect((await session.act('eval')).data.output).toBe('2nd\n');
  });

  async function expectSolvable(benchmark, fix) {
    const session = await server.host.createSession({
      benchmark: { ...benchmark, tests: 'shown' },
    });
    const { failed } = (await session.act('eval')).data;
    const command =
      'git cat-file --batch-all-objects --batch | grep -ao "withheld_[cf][a-z]*"; ls /r2e_tests; git log --oneline';
    const { text } = await session.act('shell', { command });
    expect(text).toMatch(/^[0-9a-f]{7,} /m);
    expect(text).not.toMatch(WITHHELD);
    expect(text).not.toContain('test_1.py');
    await session.act('rewrite', fix);
    expect((await session.act('eval')).data.failed).toBeLessThan(failed);
    expect((await session.post('/check')).solved).toBe(true);
  }

  test.runIf(TASKS)(
    "a SWE-bench task runs in its image, and passes the benchmark's check",
    { timeout: 240_000 },
    async () => {
      const { benchmark, fix } = taskNamed('pytest');
      await expectSolvable(benchmark, fix);
    },
  );

  test.runIf(TASKS)(
    "an image with its Python in root's home says what to change, and then works",
    { timeout: 240_000 },
    async () => {
      const { benchmark, fix, row, image } = taskNamed('r2e-gym');
      await expect(server.host.createSession({ benchmark })).rejects.toThrow('RUN chmod a+x /root');
      const dataset = join(server.dataDir, 'open.jsonl');
      writeFileSync(dataset, JSON.stringify({ ...row, docker_image: `${image}-open` }));
      await expectSolvable({ dataset, id: `${benchmark.id}-open` }, fix);
    },
  );
});
