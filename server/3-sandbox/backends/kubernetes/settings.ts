import { z } from 'zod';
import { messageOf, Refusal } from '@/lib/refusal';
import { parseOrThrow } from '@/server/1-core/errors';
import type { KubernetesSettings } from '../../backend';

const texts = z.record(z.string(), z.string());

/** Nothing among these can weaken a pod's isolation. */
const podOptions = z
  .strictObject({
    nodeSelector: texts,
    tolerations: z.array(z.looseObject({})),
    affinity: z.looseObject({}),
    priorityClassName: z.string(),
    imagePullSecrets: z.array(z.strictObject({ name: z.string() })),
    requests: texts,
  })
  .partial();

export function readKubernetesSettings(
  variable: (name: string) => string | undefined,
): KubernetesSettings {
  try {
    const given: unknown = JSON.parse(variable('SIDESTEP_POD_OPTIONS') ?? '{}');
    const { requests, ...placement } = parseOrThrow(podOptions, given, 'it is not as expected');
    return {
      config: variable('KUBECONFIG'),
      namespace: variable('SIDESTEP_NAMESPACE'),
      placement: { ...placement, runtimeClassName: variable('SIDESTEP_RUNTIME_CLASS') },
      requests,
    };
  } catch (error) {
    throw new Refusal(`SIDESTEP_POD_OPTIONS must be a JSON object, and ${messageOf(error)}`);
  }
}
