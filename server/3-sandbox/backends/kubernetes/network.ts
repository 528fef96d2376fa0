import { NetworkingV1Api, type V1NetworkPolicy } from '@kubernetes/client-node';
import { messageOf, Refusal } from '@/lib/refusal';
import type { Backend } from '../../backend';
import { completionOf } from '../../launch';
import { Sandbox } from '../../sandbox';
import { answerOf, unlessStatus, type Api } from './api';
import { LABELS } from './pod-spec';
import type { OpenPod } from './pods';

const PROBE_MS = 30_000;

/** The Helm chart has policies of the same names, which a host can adjust. */
const POLICIES: V1NetworkPolicy[] = [
  {
    metadata: { name: 'sidestep-deny-all' },
    spec: {
      podSelector: { matchExpressions: [{ key: LABELS.role, operator: 'Exists' }] },
      policyTypes: ['Ingress', 'Egress'],
    },
  },
  {
    metadata: { name: 'sidestep-builders' },
    spec: {
      podSelector: { matchLabels: { [LABELS.role]: 'builder' } },
      policyTypes: ['Egress'],
      // A cloud gives a machine its credentials at a link-local address.
      egress: [
        { to: [{ ipBlock: { cidr: '0.0.0.0/0', except: ['169.254.0.0/16'] } }] },
        { ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) },
      ],
    },
  },
];

/** Makes those that the namespace lacks. */
export async function ensurePolicies({ config, namespace }: Api): Promise<void> {
  const client = config.makeApiClient(NetworkingV1Api);
  for (const body of POLICIES) {
    const name = body.metadata?.name ?? '';
    try {
      const read = client.readNamespacedNetworkPolicy({ name, namespace });
      if (await answerOf(read).catch(unlessStatus(404))) continue;
      await answerOf(client.createNamespacedNetworkPolicy({ namespace, body })).catch(
        unlessStatus(409),
      );
    } catch (error) {
      throw new Refusal(`the NetworkPolicy ${name} cannot be read or made: ${messageOf(error)}.`);
    }
  }
}

// It stays up after its parent has said that it listens, and has reached it.
const LISTEN = `
import os, socket, sys, time
listener = socket.socket()
listener.bind(("", 8000))
listener.listen(5)
socket.create_connection(("127.0.0.1", 8000), 5)
if not os.fork():
    os.closerange(0, 3)
    time.sleep(600)`;

const CONNECT = `
import socket, sys
try:
    socket.create_connection((sys.argv[1], 8000), 3)
    print("reached")
except OSError:
    print("blocked")`;

/** A cluster accepts a NetworkPolicy even if its network plugin ignores it, so one sandbox tries to reach another. */
export async function probeNetwork(backend: Backend): Promise<string | undefined> {
  const opening = [Sandbox.open(backend), Sandbox.open(backend)] as const;
  try {
    const [listener, caller] = await Promise.all(opening);
    await run(listener, LISTEN);
    if ((await run(caller, CONNECT, (listener.stream as OpenPod).address)) === 'blocked')
      return undefined;
    return 'This cluster does not enforce NetworkPolicy: one sandbox reached another. So a program can reach other pods, the database and the internet. Install a network plugin that enforces it, such as Calico or Cilium.';
  } finally {
    await Promise.allSettled(opening.map(async (sandbox) => (await sandbox).close()));
  }
}

async function run(sandbox: Sandbox, code: string, ...args: string[]): Promise<string> {
  const child = sandbox.spawn({ argv: [sandbox.info.python, '-c', code, ...args], folder: 'work' });
  const { exitCode, output } = await completionOf(child, PROBE_MS);
  if (exitCode === 0) return output.trim();
  throw new Refusal(`The probe did not run. ${output.trim()}`);
}
