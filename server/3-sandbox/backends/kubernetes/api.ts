import { delimiter } from 'node:path';
import { ApiException, CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { messageOf, Refusal } from '@/lib/refusal';
import { unlessAborted } from '@/server/1-core/async';
import type { KubernetesSettings } from '../../backend';

const ANSWER_MS = 15_000;
/** The context that the client makes up when it finds no configuration. */
const MADE_UP_CONTEXT = 'loaded-context';

/** One namespace of a cluster. */
export interface Api {
  config: KubeConfig;
  core: CoreV1Api;
  namespace: string;
}

export class ApiRefusal extends Refusal {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export function connect({ config: files, namespace }: KubernetesSettings): Api {
  const config = new KubeConfig();
  const [first, ...others] = files?.split(delimiter).filter(Boolean) ?? [];
  if (first) config.loadFromFile(first);
  else config.loadFromDefault();
  for (const file of others) {
    const other = new KubeConfig();
    other.loadFromFile(file);
    config.mergeConfig(other, true);
  }
  if (config.currentContext === MADE_UP_CONTEXT || !config.getCurrentCluster())
    throw new Refusal('no cluster is configured. Set KUBECONFIG, or run Sidestep in a pod.');
  return {
    config,
    core: config.makeApiClient(CoreV1Api),
    namespace: namespace ?? config.getContextObject(config.currentContext)?.namespace ?? 'default',
  };
}

/** Rejects in the cluster's own words, without the headers that the client adds to them. */
export async function answerOf<T>(request: Promise<T>): Promise<T> {
  try {
    return await unlessAborted(request, AbortSignal.timeout(ANSWER_MS));
  } catch (error) {
    if (!(error instanceof ApiException))
      throw new ApiRefusal(`the cluster does not answer (${messageOf(error)})`);
    const message = /"message":("(?:[^"\\]|\\.)*")/.exec(String(error.body))?.[1];
    const words = message ? (JSON.parse(message) as string) : `status ${error.code}`;
    throw new ApiRefusal(words, error.code);
  }
}

/** For `catch`: this status is an answer, not a failure. */
export function unlessStatus(status: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ApiRefusal && error.status === status)) throw error;
    return undefined;
  };
}
