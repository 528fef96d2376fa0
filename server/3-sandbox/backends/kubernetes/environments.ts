// A restricted pod is not root and cannot be committed as an image. So a builder works in folders
// that are mounted over its image, and what it leaves there is kept as an archive on the server.
import { existsSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { BuilderBase } from '@/server/1-core/environment';
import type { Backend, BackendSettings, EnvironmentHost, Progress } from '../../backend';
import { archiveFolders, MAX_ENVIRONMENT_MB } from '../../environments/archive';
import { builderArguments, MOUNTED } from '../../environments/layout';
import { completionOf } from '../../launch';
import { installFailure, lastStep } from '../../pip';
import { cacheKey, singleFlight } from '../../requirements';
import { Sandbox } from '../../sandbox';
import { DISK, type PodPlan } from './pod-spec';

export const PACKAGES = '/opt/packages';
/** The image's own site-packages are read-only, so the user's take what an environment adds. */
export const ENVIRONMENT_VARIABLES = { PYTHONUSERBASE: `${MOUNTED.own}/user` };

const BUILDER_BASE = '/builder';
const BUILD_CPUS = 2;
const INSTALL_MS = 10 * 60_000;

const COPY = `for each; do
  mkdir -p "${DISK}$each"
  if [ -d "$each" ]; then cp -a "$each/." "${DISK}$each" || exit; fi
done`;
const UNPACK = `mkdir "${DISK}${MOUNTED.temp}"
for size; do head -c "$size" | tar -xzf - -C ${DISK} || exit; done`;

export function unpacking(archives: string[]): { fill: string[]; archives: string[] } {
  const sizes = archives.map((file) => String(statSync(file).size));
  return { fill: ['sh', '-c', UNPACK, 'sh', ...sizes], archives };
}

export function foldersOf({ changes = [] }: BuilderBase): string[] {
  return [MOUNTED.root, MOUNTED.own, ...changes];
}

export class PodEnvironments implements EnvironmentHost {
  readonly name = 'kubernetes';
  readonly folder: string;
  private readonly installing = new Map<string, Promise<string>>();

  constructor(
    private readonly settings: BackendSettings,
    readonly base: string,
    private readonly backendOf: (planFor: (bootSource: string) => PodPlan) => Backend,
  ) {
    this.folder = join(settings.dataDir, 'environments');
  }

  archiveOf(id: string): string {
    return join(this.folder, id, 'folders.tar.gz');
  }

  async siteFor(base: BuilderBase): ReturnType<EnvironmentHost['siteFor']> {
    return {
      backend: this.builderOn(base),
      places: MOUNTED,
      isWholeSystem: false,
      keep: async (id, archive) => {
        await archive(foldersOf(base), this.archiveOf(id));
        return { bytes: (await stat(this.archiveOf(id))).size };
      },
    };
  }

  async has({ id }: { id: string }): Promise<boolean> {
    return existsSync(this.archiveOf(id));
  }

  async remove(): Promise<void> {}

  /** Returns an archive of the folder `PACKAGES`. Only its builder has a network. */
  packagesFor(image: string, requirements: string[], progress: Progress): Promise<string> {
    const { dataDir, packageIndex, trustedHosts } = this.settings;
    const file = join(dataDir, 'python', `packages-${cacheKey(image, ...requirements)}.tar.gz`);
    return singleFlight(this.installing, file, async () => {
      if (existsSync(file)) return file;
      const base = { image, network: true, changes: [PACKAGES] };
      const sandbox = await Sandbox.open(this.builderOn(base), { progress });
      try {
        const options = ['--no-cache-dir', '--disable-pip-version-check', '--retries=1'];
        const child = sandbox.spawn({
          argv: [
            sandbox.info.python,
            '-m',
            'pip',
            'install',
            ...options,
            '--target',
            PACKAGES,
            ...requirements,
          ],
          env: {
            ...(packageIndex && { PIP_INDEX_URL: packageIndex }),
            ...(trustedHosts && { PIP_TRUSTED_HOST: trustedHosts }),
          },
          folder: 'work',
        });
        child.on('output', (text) => progress(lastStep(text)));
        const { exitCode, output } = await completionOf(child, INSTALL_MS);
        if (exitCode !== 0) throw installFailure(output);
        await archiveFolders(sandbox, [PACKAGES], file);
        return file;
      } finally {
        await sandbox.close();
      }
    });
  }

  private builderOn(base: BuilderBase): Backend {
    const { image = this.base, interpreter = 'python3', network, after } = base;
    const { limits } = this.settings;
    const folders = foldersOf(base);
    const backend = this.backendOf((bootSource) => ({
      image,
      command: [interpreter, '-c', bootSource, ...builderArguments(BUILDER_BASE, MOUNTED)],
      env: { ...ENVIRONMENT_VARIABLES, HOME: MOUNTED.temp },
      hasNetwork: network,
      cpus: Math.max(BUILD_CPUS, limits.cpus),
      memoryMb: limits.buildMemoryMb,
      inMemory: { [BUILDER_BASE]: limits.diskMb },
      disk: {
        mb: MAX_ENVIRONMENT_MB,
        folders: Object.fromEntries([...folders, MOUNTED.temp].map((path) => [path, path])),
        isReadOnly: false,
        ...(after
          ? unpacking([this.archiveOf(after)])
          : { fill: ['sh', '-c', COPY, 'sh', ...folders, MOUNTED.temp], archives: [] }),
      },
    }));
    return { ...backend, enforces: [], rlimits: { RLIMIT_CORE: 0 } };
  }
}
