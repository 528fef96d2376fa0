import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { Refusal } from '@/lib/refusal';
import { logFailure } from '@/server/1-core/log';
import type { BackendSettings, SandboxStream, Start } from '../../backend';
import { answerOf, ApiRefusal, unlessStatus, type Api } from './api';
import { attach } from './attach';
import { FILLER, LABELS, MAIN, podOf, type PodPlan } from './pod-spec';
import { isRunning, quoted, whyOver, whyUnscheduled } from './pod-status';
import { PodWatcher, type WatchedPod } from './pod-watcher';

/** A node that an autoscaler was asked for keeps coming after this, and serves the next try. */
const UNSCHEDULED_MS = 60_000;
/** Enough to pull an image of several gigabytes. */
const START_MS = 15 * 60_000;
/** After which a start is slow enough to say why. */
const SLOW_START_MS = 5000;
/** The stream closes before the pod's status says why. */
const STATUS_MS = 5000;
const DELETE_RETRY_MS = 30_000;

export interface OpenPod extends SandboxStream {
  address: string;
}

/** Starts and ends the pods of one server, or of one command. */
export class Pods {
  private readonly labels: Record<string, string>;
  private readonly watcher: PodWatcher;

  constructor(
    private readonly api: Api,
    private readonly settings: BackendSettings,
  ) {
    const { installation = 'command', server = randomUUID() } = settings.identity ?? {};
    this.labels = { [LABELS.installation]: installation, [LABELS.server]: server };
    this.watcher = new PodWatcher(api, `${LABELS.server}=${server}`);
  }

  async open(plan: PodPlan, start: Start = {}): Promise<OpenPod> {
    const name = `sandbox-${randomUUID().slice(-12)}`;
    const pod = this.watcher.add(name);
    const ending = new AbortController();
    const end = (): Promise<void> => {
      ending.abort();
      this.watcher.remove(name);
      return this.delete(name);
    };
    try {
      await this.create(podOf(name, this.labels, plan, this.settings.kubernetes));
      if (plan.disk?.archives.length) {
        await this.whenRunning(pod, FILLER, start);
        await this.sendArchives(name, pod, plan.disk.archives, start);
      }
      await this.whenRunning(pod, MAIN, start);
      const { closed, ...streams } = await attach(this.api, name, MAIN).catch((error: unknown) =>
        this.explain(pod, error),
      );
      streams.stdout.prependOnceListener('data', () => (pod.hasStreamed = true));
      void this.whyEnded(pod, closed, ending.signal).then((reason) => {
        streams.stderr.end(reason);
        streams.stdout.end();
      });
      return {
        ...streams,
        address: pod.latest.status?.podIP ?? '',
        destroy() {
          streams.stdin.destroy();
          return end();
        },
      };
    } catch (error) {
      await end();
      throw error;
    }
  }

  async check(): Promise<void> {
    const { core, namespace } = this.api;
    await answerOf(core.listNamespacedPod({ namespace, limit: 1 }));
  }

  /** Deletes the pods of this installation's dead servers, and anyone's that are over. */
  async sweep(liveServers: () => string[]): Promise<void> {
    const { core, namespace } = this.api;
    const { items } = await answerOf(
      core.listNamespacedPod({ namespace, labelSelector: LABELS.server }),
    );
    const isOrphan = ({
      metadata: { labels = {}, creationTimestamp } = {},
      status,
    }: V1Pod): boolean =>
      labels[LABELS.installation] === this.labels[LABELS.installation]
        ? !liveServers().includes(labels[LABELS.server] ?? '')
        : status?.phase === 'Pending'
          ? Date.now() - Number(creationTimestamp) > START_MS
          : status?.phase !== 'Running';
    await Promise.all(
      items.filter(isOrphan).map(({ metadata }) => this.delete(metadata?.name ?? '')),
    );
  }

  private async create(body: V1Pod): Promise<void> {
    const { core, namespace } = this.api;
    await answerOf(core.createNamespacedPod({ namespace, body })).catch((error: ApiRefusal) => {
      const words = quoted(error.message.replace(/^pods? "[^"]+" is \w+: /i, ''));
      throw new Refusal(
        words.startsWith('exceeded quota')
          ? `the cluster's quota for sandboxes is used up. Try again when others have finished, or ask the host to raise it (${words}).`
          : `${error.status ? 'the cluster refused its pod: ' : ''}${words}.`,
      );
    });
  }

  private async whenRunning(
    pod: WatchedPod,
    container: string,
    { progress, signal }: Start,
  ): Promise<void> {
    const giveUp = new AbortController();
    const after = (ms: number, why: () => string | undefined): NodeJS.Timeout =>
      setTimeout(() => why() && giveUp.abort(new Refusal(why() as string)), ms);
    const report = (): void => {
      const reason = whyUnscheduled(pod.latest);
      progress?.(
        reason
          ? `Waiting for room in the cluster (${reason})`
          : 'The cluster is starting the sandbox, which takes longer while a machine pulls its image',
      );
    };
    const timers = [
      setInterval(report, SLOW_START_MS),
      after(START_MS, () => `its pod did not start in ${START_MS / 60_000} minutes.`),
      after(UNSCHEDULED_MS, () => {
        const reason = whyUnscheduled(pod.latest);
        return (
          reason &&
          `the cluster has no room for it (${reason}). Try again, or ask the host for more machines.`
        );
      }),
    ];
    const isSettled = (latest: V1Pod): boolean => {
      if (whyUnscheduled(latest)) report();
      const reason = this.whyOver(pod);
      if (reason) throw new Refusal(`${reason}.`);
      return isRunning(latest, container);
    };
    try {
      await pod.until(isSettled, AbortSignal.any([giveUp.signal, ...(signal ? [signal] : [])]));
    } finally {
      timers.forEach(clearTimeout);
    }
  }

  private async sendArchives(
    name: string,
    pod: WatchedPod,
    files: string[],
    start: Start,
  ): Promise<void> {
    start.progress?.('Copying the environment into the sandbox');
    const { stdin, stdout, stderr, closed } = await attach(this.api, name, FILLER);
    for (const output of [stdout, stderr]) output.resume();
    try {
      for (const file of files)
        await pipeline(createReadStream(file), stdin, { end: false, signal: start.signal });
      await closed;
    } catch (error) {
      await this.explain(pod, error);
    } finally {
      stdin.destroy();
    }
  }

  /** A container that has just ended cannot be attached to, and its status has the better reason. */
  private async explain(pod: WatchedPod, error: unknown): Promise<never> {
    const reason = await this.whyOverSoon(pod);
    throw reason ? new Refusal(`${reason}.`) : error;
  }

  /** When a node is lost, the pod's status changes while its stream stays open. */
  private async whyEnded(
    pod: WatchedPod,
    closed: Promise<void>,
    signal: AbortSignal,
  ): Promise<string> {
    const over = pod.until(() => this.whyOver(pod), signal).catch(() => '');
    const reason = await Promise.race([over, closed.then(() => this.whyOverSoon(pod))]);
    return reason ?? 'the connection to its pod was lost';
  }

  private whyOver({ latest, hasStreamed }: WatchedPod): string | undefined {
    return whyOver(latest, this.settings.limits, hasStreamed);
  }

  private whyOverSoon(pod: WatchedPod): Promise<string | undefined> {
    return pod
      .until(() => this.whyOver(pod), AbortSignal.timeout(STATUS_MS))
      .catch(() => undefined);
  }

  private async delete(name: string): Promise<void> {
    const { core, namespace } = this.api;
    await answerOf(core.deleteNamespacedPod({ name, namespace, gracePeriodSeconds: 0 }))
      .catch(unlessStatus(404))
      .catch((error: unknown) => {
        logFailure(error, 'deleting a pod');
        const isRefused = error instanceof ApiRefusal && error.status === 403;
        if (!isRefused) setTimeout(() => void this.delete(name), DELETE_RETRY_MS).unref();
      });
  }
}
