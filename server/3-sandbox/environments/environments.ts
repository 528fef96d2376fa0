import { randomUUID } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { Mutex } from 'async-mutex';
import type { Manifest } from '@/lib/files/manifest';
import { messageOf, Refusal } from '@/lib/refusal';
import type { BuilderBase, Recipe, RecipeStep } from '@/server/1-core/environment';
import { logger } from '@/server/1-core/log';
import { hashOf, type Revision } from '@/server/2-store/revision';
import type { Backend, BuildSite, EnvironmentHost, Progress } from '../backend';
import type { Sandbox } from '../sandbox';
import { archiveFolders } from './archive';
import { Builder, DISK_FULL, type Follower } from './builder';
import { Records, type BuiltEnvironment, type ProjectFiles } from './built';
import { finish } from './finish';
import { SharedWork } from './shared-work';

/** Raise it when what `finish` leaves changes, so that older environments are made again. */
const FORMAT = 1;

export interface ListedEnvironment extends Pick<
  BuiltEnvironment,
  'id' | 'base' | 'version' | 'bytes' | 'madeAt'
> {
  title: string;
  kinds: string[];
  usedAt: string;
  isInUse: boolean;
}

type RunStep = (builder: Builder, step: RecipeStep) => Promise<void>;

/** Starts a sandbox within the server's cap. */
type OpenSandbox = (backend: Backend, progress: Progress, signal?: AbortSignal) => Promise<Sandbox>;

/** Makes environments from recipes, once each, and keeps them until they are pruned. */
export class Environments {
  private readonly steps = new Map<string, RunStep>();
  private readonly building = new Map<string, SharedWork<BuiltEnvironment>>();
  /** By id, how many builds and sandboxes need it now. */
  private readonly holds = new Map<string, number>();
  private readonly pruning = new Mutex();
  private readonly closing = new AbortController();
  private readonly records: Records;

  constructor(
    private readonly host: EnvironmentHost,
    private readonly openSandbox: OpenSandbox,
  ) {
    this.records = new Records(host.folder);
  }

  /** Says what a kind of step does. It may be run again for any stored recipe. */
  define<Step extends RecipeStep>(
    kind: Step['kind'],
    run: (builder: Builder, step: Step) => Promise<void>,
  ): void {
    this.steps.set(kind, run as RunStep);
  }

  async make(
    recipe: Recipe,
    { files, ...follower }: Follower & { files?: Revision } = {},
  ): Promise<BuiltEnvironment> {
    const id = this.idOf(recipe);
    while (this.building.get(id)?.isCancelled)
      await Promise.allSettled([this.building.get(id)?.result]);
    this.closing.signal.throwIfAborted();
    let shared = this.building.get(id);
    if (!shared) {
      const release = this.hold(recipe);
      shared = new SharedWork((all) =>
        this.findOrBuild(id, recipe, all, files).finally(() => {
          this.building.delete(id);
          release();
        }),
      );
      this.building.set(id, shared);
    }
    return shared.follow(follower);
  }

  /** Keeps the recipe's environment from being pruned, until the function that it returns is called. */
  hold(recipe: Recipe): () => void {
    return this.holdFolder(this.idOf(recipe));
  }

  baselineOf({ id }: BuiltEnvironment): Promise<Manifest> {
    return this.records.baselineOf(id);
  }

  /** The files that a step named with `track`. */
  filesOf({ id }: BuiltEnvironment): Promise<ProjectFiles> {
    return this.records.filesOf(id);
  }

  /** Lends a builder, of which nothing is kept. */
  async inBuilder<T>(
    base: BuilderBase,
    work: (builder: Builder) => Promise<T>,
    follower: Follower = {},
  ): Promise<T> {
    const name = `discarded-${randomUUID()}`;
    const release = this.holdFolder(name);
    try {
      return await this.withBuilder(name, base, follower, work);
    } finally {
      await rm(this.records.folderOf(name), { recursive: true, force: true }).finally(release);
    }
  }

  /** Most recently used first. */
  async list(): Promise<ListedEnvironment[]> {
    const listed: ListedEnvironment[] = [];
    for (const id of await this.records.ids()) {
      const built = await this.records.find(id);
      if (!built) continue;
      const { base, version, bytes, madeAt, recipe } = built;
      const kinds = recipe.steps.map(({ kind }) => kind);
      const [usedAt, isInUse] = [await this.records.usedAt(id), this.holds.has(id)];
      const title = recipe.steps[0]?.title ?? recipe.image ?? kinds.join();
      listed.push({ id, title, kinds, base, version, bytes, madeAt, usedAt, isInUse });
    }
    return listed.sort((a, b) => b.usedAt.localeCompare(a.usedAt));
  }

  /** Removes these or all, unless in use, and what a killed server left half made. */
  prune(ids?: string[]): Promise<ListedEnvironment[]> {
    return this.pruning.runExclusive(async () => {
      const listed = await this.list();
      const removed: ListedEnvironment[] = [];
      for (const id of await this.records.ids()) {
        const whole = listed.find((each) => each.id === id);
        if (this.holds.has(id) || (ids && !ids.includes(id))) continue;
        // It may have been finished since the list was made.
        if (!whole && ((await this.records.find(id)) || this.holds.has(id))) continue;
        await this.remove(id);
        if (whole) removed.push(whole);
      }
      return removed;
    });
  }

  async close(reason: Error): Promise<void> {
    this.closing.abort(reason);
    await Promise.all([...this.building.values()].map((shared) => shared.cancel(reason)));
  }

  private idOf(recipe: Recipe): string {
    const { name, base } = this.host;
    const { image, interpreter, network = false, steps } = recipe;
    const all = [FORMAT, name, image ?? base, interpreter, network, steps];
    return hashOf(JSON.stringify(all)).slice(0, 16);
  }

  private holdFolder(name: string): () => void {
    this.holds.set(name, (this.holds.get(name) ?? 0) + 1);
    return () => {
      const left = (this.holds.get(name) ?? 1) - 1;
      if (left) this.holds.set(name, left);
      else this.holds.delete(name);
    };
  }

  private async findOrBuild(
    id: string,
    recipe: Recipe,
    follower: Follower,
    files?: Revision,
  ): Promise<BuiltEnvironment> {
    await this.pruning.waitForUnlock();
    const found = await this.records.find(id);
    if (found && (await this.host.has(found))) {
      await this.records.markUsed(id);
      return found;
    }
    const steps = recipe.steps.map((step) => {
      const run = this.steps.get(step.kind);
      if (!run) throw new Refusal(`This Sidestep cannot make an environment by "${step.kind}".`);
      return { step, run };
    });
    await this.remove(id);
    const build = async (builder: Builder, site: BuildSite): Promise<BuiltEnvironment> => {
      for (const { step, run } of steps) await run(builder, step);
      builder.progress('Saving the environment');
      return this.keep(id, recipe, builder, site);
    };
    try {
      return await this.withBuilder(id, recipe, follower, build, files);
    } catch (error) {
      await this.remove(id).catch((err: unknown) =>
        logger.error({ err, environment: id }, 'removing a half-made environment failed'),
      );
      throw error;
    }
  }

  private async keep(
    id: string,
    recipe: Recipe,
    builder: Builder,
    site: BuildSite,
  ): Promise<BuiltEnvironment> {
    const { baseline, contents, ...facts } = await finish(builder, site);
    const { python = builder.python, env } = builder.chosen;
    const built = {
      id,
      recipe,
      base: recipe.image ?? recipe.interpreter ?? this.host.base,
      python,
      hasOwnPython: Boolean(builder.chosen.python ?? recipe.interpreter),
      env,
      ...facts,
      ...(await site.keep?.(id, (folders, file) => archiveFolders(builder.sandbox, folders, file))),
      madeAt: new Date().toISOString(),
    };
    await this.records.add(built, baseline, contents);
    logger.info({ environment: id, bytes: built.bytes }, 'environment made');
    return built;
  }

  private async withBuilder<T>(
    name: string,
    base: BuilderBase,
    follower: Follower,
    work: (builder: Builder, site: BuildSite) => Promise<T>,
    files?: Revision,
  ): Promise<T> {
    const { progress = () => {}, signal = this.closing.signal } = follower;
    const folder = this.records.folderOf(name);
    let sandbox: Sandbox | undefined;
    const stop = (): void => void sandbox?.close();
    const signals = [signal, this.closing.signal];
    for (const each of signals) each.addEventListener('abort', stop);
    try {
      await mkdir(folder, { recursive: true });
      const site = await this.host.siteFor(base, folder, progress, signal);
      sandbox = await this.openSandbox(site.backend, progress, signal);
      signal.throwIfAborted();
      const baselineOf = (built: BuiltEnvironment): Promise<Manifest> => this.baselineOf(built);
      return await work(new Builder(sandbox, site.places, follower, baselineOf, files), site);
    } catch (error) {
      for (const each of signals) each.throwIfAborted();
      throw /no space left on device/i.test(messageOf(error)) ? new Refusal(DISK_FULL) : error;
    } finally {
      for (const each of signals) each.removeEventListener('abort', stop);
      await sandbox?.close();
    }
  }

  private async remove(id: string): Promise<void> {
    await this.host.remove(id);
    await this.records.remove(id);
  }
}
