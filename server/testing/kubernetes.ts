import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';

/** Of a cluster that the tests may use, such as `.ci/cluster` starts. Without it, they are skipped. */
export const KUBECONFIG = process.env.SIDESTEP_TEST_KUBECONFIG ?? '';

/** What a server on that cluster needs. */
export const KUBERNETES_VARIABLES = { KUBECONFIG, SIDESTEP_IMAGE: 'sidestep-small:local' };

export async function run(command: string, args: string[], input = '') {
  const running = promisify(execFile)(command, args, { env: { ...process.env, KUBECONFIG } });
  running.child.stdin?.end(input);
  return (await running).stdout;
}

export function namespaceNamed(name: string) {
  const kubectl = (args: string, input?: object) =>
    run('kubectl', ['--namespace', name, ...args.split(' ')], input && JSON.stringify(input));
  const list = async (kind: string) => JSON.parse(await kubectl(`get ${kind} -o json`)).items;
  const remove = () => run('kubectl', ['delete', 'namespace', name, '--wait=false']);
  return { name, kubectl, list, remove };
}

/** It refuses any pod that does not meet the Pod Security standard "restricted". */
export async function createNamespace() {
  const namespace = namespaceNamed(`test-${randomUUID().slice(0, 8)}`);
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await namespace.kubectl('create -f -', {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace.name, labels },
  });
  await namespace.kubectl('wait --for create serviceaccount/default');
  return namespace;
}
