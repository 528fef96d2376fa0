import { Refusal } from '@/lib/refusal';
import { MB, type Limits } from '@/server/1-core/limits';
import {
  SANDBOX_BASE,
  type Backend,
  type CreateBackend,
  type Fittings,
  type SandboxLimit,
} from '../../backend';
import { MAX_ENVIRONMENT_MB } from '../../environments/archive';
import { MOUNTED, pythonOf, sandboxArguments } from '../../environments/layout';
import { folderSizesMb } from '../../environments/room';
import { appliedLimits } from '../docker-limits';
import { connect } from './api';
import {
  ENVIRONMENT_VARIABLES,
  foldersOf,
  PACKAGES,
  PodEnvironments,
  unpacking,
} from './environments';
import { ensurePolicies, probeNetwork } from './network';
import type { PodPlan } from './pod-spec';
import { Pods } from './pods';

const WARMS_AT_ONCE = 8;

export const createBackend: CreateBackend = async (kind, settings) => {
  const { image: usual, limits } = settings;
  if (!usual)
    throw new Refusal(
      'it needs SIDESTEP_IMAGE: an image with Python that the cluster can pull, such as one built from runtime/Dockerfile.',
    );
  const api = connect(settings.kubernetes);
  await ensurePolicies(api);
  const pods = new Pods(api, settings);

  const backendOf = (
    planFor: (bootSource: string) => PodPlan,
    enforces: SandboxLimit[] = [],
  ): Backend => ({
    ...kind,
    place: `${api.config.getCurrentCluster()?.server}, in the namespace ${api.namespace}`,
    limits,
    enforces,
    // A pod's spec cannot limit its processes, or the one file of the node's that it may write.
    rlimits: { RLIMIT_NPROC: limits.processes, RLIMIT_FSIZE: limits.diskMb * MB, RLIMIT_CORE: 0 },
    warmsAtOnce: WARMS_AT_ONCE,
    environments,
    measured: async (runPython) =>
      backendOf(planFor, [...(await appliedLimits(runPython, limits)), 'processes']),
    check: () => pods.check(),
    sweep: (liveServers) => pods.sweep(liveServers),
    probe: () => probeNetwork(backendOf(planFor)),
    open: async (bootSource, start) => pods.open(planFor(bootSource), start),
    async with(fittings, progress) {
      const { built, image = built?.recipe.image ?? usual, requirements } = fittings;
      const archives = [
        ...(built ? [environments.archiveOf(built.id)] : []),
        ...(requirements ? [await environments.packagesFor(image, requirements, progress)] : []),
      ];
      return backendOf(
        (source) => sandboxPlan(source, { ...fittings, image }, archives, limits),
        enforces,
      );
    },
  });
  const environments = new PodEnvironments(settings, usual, backendOf);
  return backendOf((source) => sandboxPlan(source, { image: usual }, [], limits));
};

/** A pod for a program: no network, and nothing writable but memory. */
function sandboxPlan(
  bootSource: string,
  { image, built, requirements, projectMb = 0 }: Fittings & { image: string },
  archives: string[],
  limits: Limits,
): PodPlan {
  const sizes = folderSizesMb(limits.diskMb, projectMb, Boolean(built));
  const python = built ? pythonOf(built, MOUNTED) : 'python3';
  const kept = [...(built ? foldersOf(built.recipe) : []), ...(requirements ? [PACKAGES] : [])];
  const folders = kept.map((path) => [path === MOUNTED.root ? MOUNTED.baseline : path, path]);
  return {
    image,
    command: [python, '-c', bootSource, ...sandboxArguments(SANDBOX_BASE, MOUNTED, built)],
    env: { ...(built && ENVIRONMENT_VARIABLES), ...(requirements && { PYTHONPATH: PACKAGES }) },
    cpus: limits.cpus,
    memoryMb: limits.memoryMb + 2 * projectMb,
    inMemory: {
      [SANDBOX_BASE]: sizes.base,
      [MOUNTED.temp]: sizes.temp,
      ...(built && { [MOUNTED.root]: sizes.root }),
    },
    disk: archives.length
      ? {
          mb: MAX_ENVIRONMENT_MB,
          folders: Object.fromEntries(folders),
          isReadOnly: true,
          ...unpacking(archives),
        }
      : undefined,
  };
}
