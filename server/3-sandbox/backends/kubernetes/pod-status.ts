// What a pod's status means, in words for whoever waits for it. Each follows "The sandbox stopped:".
import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import { plainText, shorten } from '@/lib/text';
import { describeLimit, type Limits } from '@/server/1-core/limits';

const KILLED = 137;
const PULL_FAILURES = /^(ErrImage|ImagePullBackOff|InvalidImageName|RegistryUnavailable)/;
const START_FAILURES = /^(Create|Run)Container\w*Error$/;

export function quoted(message = ''): string {
  return shorten(plainText(message).trim().replace(/\.$/, ''), 400);
}

function containersOf({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function isRunning(pod: V1Pod, container: string): boolean {
  return containersOf(pod).some(({ name, state }) => name === container && state?.running);
}

/** Why no node takes it, if that is so. */
export function whyUnscheduled({ status }: V1Pod): string | undefined {
  const condition = status?.conditions?.find(({ reason }) => reason === 'Unschedulable');
  return condition && quoted(condition.message?.split(/\.? (no new claims|preemption:)/)[0]);
}

/**
 * Why it has ended or will never start, if that is so. Once it `hasStreamed`, the end of its log is
 * a part of the stream, and could quote a hidden test.
 */
export function whyOver(pod: V1Pod, limits: Limits, hasStreamed: boolean): string | undefined {
  const { status, metadata } = pod;
  const disruption = status?.conditions?.find(({ type }) => type === 'DisruptionTarget');
  if (status?.reason === 'Evicted')
    return `the cluster evicted its pod (${quoted(status.message)})`;
  if (disruption?.reason === 'PreemptionByScheduler')
    return 'the cluster gave its place to a more important pod';
  if (disruption)
    return 'the cluster evicted its pod, as it does when a machine is taken out of service';
  if (metadata?.deletionTimestamp) return 'someone deleted its pod';

  for (const { image, state: { waiting, terminated } = {} } of containersOf(pod)) {
    if (PULL_FAILURES.test(waiting?.reason ?? ''))
      return `the cluster could not pull the image ${image}. The host can check its name, and the cluster's access to its registry (${quoted(waiting?.message)})`;
    if (START_FAILURES.test(waiting?.reason ?? '')) return quoted(waiting?.message);
    // The runtime can report the exit before the cause. Nothing in a pod can kill its first process.
    if (
      terminated?.reason === 'OOMKilled' ||
      (terminated?.reason === 'Error' && terminated.exitCode === KILLED)
    )
      return `it ran out of memory. ${quoted(describeLimit(limits, 'memoryMb'))}`;
    if (terminated?.reason === 'StartError' && /permission denied/.test(terminated.message ?? ''))
      return `only root can run the Python in ${image}, and a pod is never root. If that Python is in root's home, use an image made from it with "RUN chmod a+x /root"`;
  }
  if (status?.phase !== 'Failed' && status?.phase !== 'Succeeded') return undefined;
  const failed = containersOf(pod).find(({ state }) => state?.terminated?.exitCode);
  const printed = hasStreamed ? undefined : failed?.state?.terminated?.message;
  return quoted(status.message ?? printed) || 'its process ended';
}
