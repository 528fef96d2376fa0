import { randomInt } from 'node:crypto';
import type { V1Container, V1Pod } from '@kubernetes/client-node';
import type { BackendSettings } from '../../backend';

export const LABELS = {
  /** "sandbox", or "builder" for a pod that may reach a package index. The NetworkPolicies go by it. */
  role: 'dev.sidestep/role',
  installation: 'dev.sidestep/installation',
  server: 'dev.sidestep/server',
};
export const [MAIN, FILLER] = ['sandbox', 'fill'];
/** Where the init container sees the pod's disk. */
export const DISK = '/kept';

/** What a sandbox that is paused at a prompt uses, with room to spare. */
const REQUESTS = { cpu: '20m', memory: '64Mi', 'ephemeral-storage': '64Mi' };
/** The node logs all that a pod prints, counts that against its disk, and rotates it only now and then. */
const LOG_MB = 2048;

/** How one pod differs from another. */
export interface PodPlan {
  image: string;
  command: string[];
  env?: Record<string, string>;
  hasNetwork?: boolean;
  cpus: number;
  memoryMb: number;
  /** Empty folders in memory, with their sizes in MB. */
  inMemory: Record<string, number>;
  /** Folders on the node's disk, which `fill` makes below `DISK` before the sandbox starts. */
  disk?: {
    mb: number;
    /** By the path in the sandbox, the path below `DISK`. */
    folders: Record<string, string>;
    isReadOnly: boolean;
    fill: string[];
    /** Files on the server, which `fill` reads from its stdin. */
    archives: string[];
  };
}

/** A pod that meets the Pod Security standard "restricted", and has no token. */
export function podOf(
  name: string,
  labels: Record<string, string>,
  { image, command, env = {}, hasNetwork, cpus, memoryMb, inMemory, disk }: PodPlan,
  { placement, requests }: BackendSettings['kubernetes'],
): V1Pod {
  // Linux counts processes by user over the whole node, so each pod has a user of its own.
  const user = randomInt(100_000, 2 ** 31 - 1);
  const container = (argv: string[]): Omit<V1Container, 'name'> => ({
    image,
    imagePullPolicy: 'IfNotPresent',
    command: argv.map((each) => each.split('$').join('$$')),
    workingDir: '/',
    // With these, it ends when the server's end of the stream does, even after kill -9.
    stdin: true,
    stdinOnce: true,
    terminationMessagePolicy: 'FallbackToLogsOnError',
    resources: {
      requests: { ...REQUESTS, ...requests },
      limits: {
        cpu: `${Math.ceil(cpus * 1000)}m`,
        memory: `${Math.ceil(memoryMb)}Mi`,
        'ephemeral-storage': `${LOG_MB + (disk?.mb ?? 0)}Mi`,
      },
    },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
  });
  const memory = Object.entries(inMemory).map(([mountPath, mb], at) => ({
    mount: { name: `memory-${at}`, mountPath },
    volume: {
      name: `memory-${at}`,
      emptyDir: { medium: 'Memory', sizeLimit: `${Math.ceil(mb)}Mi` },
    },
  }));
  const onDisk = Object.entries(disk?.folders ?? {}).map(([mountPath, path]) => ({
    name: 'disk',
    mountPath,
    subPath: path.slice(1),
    readOnly: disk?.isReadOnly,
  }));

  return {
    metadata: {
      name,
      labels: { ...labels, [LABELS.role]: hasNetwork ? 'builder' : 'sandbox' },
      annotations: {
        // What it prints is the binary stream to the server, with users' code in it.
        'fluentbit.io/exclude': 'true',
        'sidecar.istio.io/inject': 'false',
      },
    },
    spec: {
      ...placement,
      hostname: 'sandbox',
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // A lookup would wait for a name server that the policy blocks. This one refuses at once.
      ...(!hasNetwork && { dnsPolicy: 'None', dnsConfig: { nameservers: ['127.0.0.1'] } }),
      securityContext: {
        runAsNonRoot: true,
        runAsUser: user,
        runAsGroup: user,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      initContainers: disk && [
        {
          ...container(disk.fill),
          name: FILLER,
          volumeMounts: [{ name: 'disk', mountPath: DISK }],
        },
      ],
      containers: [
        {
          ...container(command),
          name: MAIN,
          env: Object.entries(env).map(([name, value]) => ({ name, value })),
          volumeMounts: [...memory.map(({ mount }) => mount), ...onDisk],
        },
      ],
      volumes: [...memory.map(({ volume }) => volume), { name: 'disk', emptyDir: {} }],
    },
  };
}
