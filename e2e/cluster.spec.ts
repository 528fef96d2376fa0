import { packagePath } from '@/server/1-core/package';
import { ApiClient } from '../server/testing/api-client';
import { createNamespace, KUBECONFIG, namespaceNamed, run } from '../server/testing/kubernetes';
import { expect, test } from './fixtures';

/** `.ci/cluster` leads it to the Service with the address below. */
const URL_OF_SERVICE = process.env.SIDESTEP_TEST_SERVICE_URL;

const VALUES = {
  image: 'sidestep-server:local',
  publicUrl: 'https://debug.example.org',
  ingress: { enabled: true, tlsSecretName: 'tls' },
  service: { clusterIP: '10.96.0.80' },
  sandboxes: { image: 'sidestep-small:local', quota: { pods: 20 } },
  postgresql: {
    enabled: true,
    image: 'sidestep-postgresql:local',
    user: 65534,
    storage: '',
    clusterIP: '10.96.0.54',
  },
  settings: { SIDESTEP_WARM_SANDBOXES: 1, SIDESTEP_MAX_TOKENS: 2_000_000 },
};

test.skip(!KUBECONFIG || !URL_OF_SERVICE, 'It needs a cluster.');

let namespace;
test.beforeAll(async () => void (namespace = await createNamespace()));
test.afterAll(() =>
  run('helm', ['uninstall', 'sidestep', '--namespace', namespace.name]).finally(namespace.remove),
);

test('the chart installs, and a puzzle is debugged while its server is deleted and all are upgraded', async ({
  visit,
}) => {
  test.setTimeout(600_000);
  const { kubectl, name } = namespace;
  const install = (values) =>
    run(
      'helm',
      [
        'upgrade',
        '--install',
        'sidestep',
        packagePath('chart'),
        '--namespace',
        name,
        '--values',
        '-',
      ],
      JSON.stringify(values),
    ).then(() => kubectl('rollout status deployment/sidestep --timeout 3m'));
  await install(VALUES);
  const key = atob(await kubectl('get secret sidestep -o jsonpath={.data.SIDESTEP_HOST_KEY}'));
  const api = new ApiClient(URL_OF_SERVICE, key);
  await expect
    .poll(() => api.call('GET', '/health').catch(String))
    .toMatchObject({ sandbox: 'kubernetes' });
  expect(await kubectl('logs deployment/sidestep -c sidestep')).not.toContain(key);

  const sandboxes = namespaceNamed(`${name}-sandboxes`);
  const may = (where, what) =>
    where
      .kubectl(`auth can-i ${what} --as system:serviceaccount:${name}:sidestep`)
      .then(Boolean, () => false);
  expect([
    await may(sandboxes, 'create pods'),
    await may(sandboxes, 'create pods --subresource exec'),
    await may(sandboxes, 'delete networkpolicies'),
    await may(namespace, 'create pods'),
    await may(namespace, 'get secrets'),
  ]).toEqual([true, false, false, false, false]);

  const host = await visit(`${URL_OF_SERVICE}/#key=${key}`);
  await host.page.getByRole('button', { name: /^The overcharged parcel/ }).click();
  await expect(host.header).toContainText('2/3 tests passing');
  const link = new URL(await host.link('View link'));
  expect(link.origin).toBe(VALUES.publicUrl);
  const viewer = await visit(URL_OF_SERVICE + link.pathname + link.hash, { name: 'Vic' });
  const everyone = [host, viewer];
  const expectAtBreakpoint = async (expression, value) => {
    await expect(async () => {
      await host.type('continue\r');
      await expect(host.currentLine).toContainText('for limit, price in BANDS', {
        timeout: 15_000,
      });
    }).toPass();
    await host.type(`p ${expression}\r`);
    for (const each of everyone) await expect(each.terminal()).toContainText(value);
  };
  await host.type('break shipping.py:30\r');
  await expect(host.timeline).toContainText('pdb break shipping.py:30');
  await expectAtBreakpoint('1111 * 2', '2222');

  const id = link.pathname.split('/').at(-1);
  const ownerOfSession = async () => {
    const query = `select report::json->>'url' from leases join servers on servers.id = server where key = '${id}'`;
    const url = await run('kubectl', [
      '--namespace',
      name,
      'exec',
      'sidestep-postgresql-0',
      '--',
      'psql',
      '-Atc',
      query,
    ]);
    const pods = await namespace.list('pods');
    return pods.find(({ status }) => url.includes(`//${status.podIP}:`))?.metadata.name;
  };
  const expectMoved = async (from) => {
    await expect
      .poll(async () => ![from, undefined].includes(await ownerOfSession()), { timeout: 90_000 })
      .toBe(true);
    for (const { currentLine } of everyone) await expect(currentLine).toHaveCount(0);
  };
  const first = await ownerOfSession();
  await kubectl(`delete pod ${first}`);
  await expectMoved(first);
  await expectAtBreakpoint('1111 * 3', '3333');

  await host.tab('Agent').click();
  await host.button('Run agent').click();
  for (const { feed, header } of everyone) {
    await expect(feed).toContainText('Solved.', { timeout: 180_000 });
    await expect(header).toContainText('3/3 tests passing');
  }

  const second = await ownerOfSession();
  await install({ ...VALUES, secrets: { ANOTHER: 'one' } });
  await expectMoved(second);
  await expectAtBreakpoint('1111 * 4', '4444');
  const typed = (await api.at({ id, token: key }).events('action')).map(({ args }) => args.command);
  expect(typed.filter((command) => command?.startsWith('p 1111'))).toEqual(
    [2, 3, 4].map((n) => `p 1111 * ${n}`),
  );
  await viewer.page.reload();
  await expect(viewer.code).toContainText('if weight <= limit:');
});
