import type { Readable, Writable } from 'node:stream';
import type { Manifest } from '@/lib/files/manifest';
import type { BuilderBase, Dependencies } from '@/server/1-core/environment';
import type { Limits } from '@/server/1-core/limits';
import type { BuiltEnvironment } from './environments/built';
import type { Places } from './environments/layout';

/** Where the workspace and the runtime live, in back ends that have a file system of their own. */
export const SANDBOX_BASE = '/sandbox';

export type SandboxLimit = keyof Pick<Limits, 'memoryMb' | 'cpus' | 'processes' | 'diskMb'>;

/** Reports a long step of starting up, such as building the image or waiting in the queue. */
export type Progress = (message: string, queuePosition?: number) => void;

/** Whoever waits for a sandbox, in back ends where a start can take long. */
export interface Start {
  progress?: Progress;
  signal?: AbortSignal;
}

export interface KubernetesSettings {
  /** The files that KUBECONFIG names. Without it, the user's own or else the pod's account. */
  config?: string;
  namespace?: string;
  /** The fields of a pod's spec that say where and how it runs. */
  placement: object;
  requests?: Record<string, string>;
}

export interface BackendSettings {
  /** For a server: an id that all in its cluster share, and its own. */
  identity?: { installation: string; server: string };
  kubernetes: KubernetesSettings;
  dataDir: string;
  limits: Limits;
  /** The interpreter, for back ends that use the server's machine. */
  python: string;
  /** Used as it is. Without one, the project's Dockerfile is built. */
  image?: string;
  /** The Dockerfile's FROM. */
  baseImage?: string;
  /** For installing packages: Docker's network, and pip's index. */
  buildNetwork?: string;
  packageIndex?: string;
  trustedHosts?: string;
}

/** What is known of a back end before it is loaded. `backends/index.ts` lists them. */
export interface BackendKind {
  name: string;
  /** A container is limited as a whole, and the others process by process. With none, a program can do all that the server can. */
  isolation: 'container' | 'namespaces' | 'none';
  /** `auto` never picks it. */
  isByNameOnly?: boolean;
}

/** What a back end's file exports as `createBackend`. It throws the reason if it cannot work here. */
export type CreateBackend = (
  kind: BackendKind,
  settings: BackendSettings,
  progress: Progress,
) => Promise<Backend>;

/** The standard streams of a Python process that runs `runtime/boot.py`. */
export interface SandboxStream {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Ends the sandbox and all in it. Safe to call twice, and after it has died. */
  destroy(processGroups?: number[]): Promise<void>;
}

/** Runs Python with these arguments in a sandbox. Returns its output, unless it failed. */
export type RunPython = (args: string[]) => Promise<string | undefined>;

/** How a sandbox differs from the usual one. */
export interface Fittings extends Pick<Dependencies, 'image' | 'requirements'> {
  built?: BuiltEnvironment;
  /** The size of the project, for which it gets room on top of its limits. */
  projectMb?: number;
}

/** Packs folders of a running builder into a .tar.gz file on the server. */
export type Archiver = (folders: string[], file: string) => Promise<void>;

/** Where one builder runs. */
export interface BuildSite {
  backend: Backend;
  places: Places;
  /** Whether all its files are kept, and not only the project and the environment's own folder. */
  isWholeSystem: boolean;
  /** Needed unless the builder writes to the environment's folder. The builder is still running. */
  keep?(id: string, archive: Archiver): Promise<Pick<BuiltEnvironment, 'image' | 'bytes'>>;
}

/** How a back end makes and keeps environments. */
export interface EnvironmentHost {
  /** The back end, and its usual image or interpreter. An environment is for these alone. */
  name: string;
  base: string;
  /** Has a folder for each environment. */
  folder: string;
  siteFor(
    base: BuilderBase,
    folder: string,
    progress: Progress,
    signal: AbortSignal,
  ): Promise<BuildSite>;
  /** Whether what it needs outside its folder is still there. */
  has(built: BuiltEnvironment): Promise<boolean>;
  /** Removes what is kept outside its folder. */
  remove(id: string): Promise<void>;
}

/** Back ends differ only in how they open the stream. */
export interface Backend extends BackendKind {
  /** Which engine it uses, in words. */
  place?: string;
  limits: Limits;
  /** The limits that it can hold a program to. */
  enforces: SandboxLimit[];
  /** Limits on each process, by their names in Python's `resource`. */
  rlimits?: Record<string, number>;
  /** This back end, with `enforces` set to what a trial sandbox really has. */
  measured?(runPython: RunPython): Promise<Backend>;
  /** Throws if it could not start a sandbox now. */
  check?(): Promise<void>;
  /** Removes the sandboxes that dead servers left. */
  sweep?(liveServers: () => string[]): Promise<void>;
  /** The runtime with bytecode for its usual Python, in place of the sources alone. */
  greeting?: Buffer;
  /** Slow trials of its isolation, for `doctor`. It returns what is wrong, if anything is. */
  probe?(): Promise<string | undefined>;
  /** How many the pool may make ready at a time, if they do not start on the server's own cores. */
  warmsAtOnce?: number;
  open(bootSource: string, start?: Start): Promise<SandboxStream>;
  /** This back end with another image, or more packages. These are fetched once, outside any sandbox. */
  with(fittings: Fittings, progress: Progress): Promise<Backend>;
  environments: EnvironmentHost;
  /** The environment that its sandboxes are in: the files that their folders start with, and its variables. */
  start?: { baseline: Manifest; env: Record<string, string> };
}
