import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { parentsOf } from '@/lib/files/paths';
import { hashOf, type Revision } from '@/server/2-store/revision';
import type { Library, Source } from './library';
import {
  indexModule,
  type Binding,
  type Chain,
  type ModuleIndex,
  type Scope,
  type Use,
} from './module-index';

// Imports and base classes may go round in a circle.
const MAX_STEPS = 300;
const CACHED_CHARS = 6_000_000;

export type Module = Source & ModuleIndex;

/** A module, a name that is bound in one, or a dotted name that is not among the sources. */
export type Target = { module: Module; binding?: Binding } | { external: string };

const indexes = new LRUCache<string, ModuleIndex>({ maxSize: CACHED_CHARS });

/** Equal for the same definition. */
export function keyOf(target: Target): string {
  return 'external' in target
    ? target.external
    : `${target.module.path} ${target.binding?.offset ?? ''}`;
}

/** Follows names through scopes, imports and base classes. It runs nothing. */
export class Resolver {
  /** How much source it has read. */
  chars = 0;
  private steps = 0;
  private readonly modules = new Map<string, Module | undefined>();

  constructor(
    private readonly files: Revision,
    private readonly isHidden: (path: string) => boolean,
    /** Without one, what is imported from outside the project is `external`. */
    private readonly library?: Library,
  ) {}

  async open(path: string): Promise<Module | undefined> {
    if (!this.modules.has(path)) this.modules.set(path, await this.read(path));
    return this.modules.get(path);
  }

  targetOf(module: Module, { chain, scope, imported }: Use): Promise<Target | undefined> {
    this.steps = 0;
    return imported ? this.importedBy(module, imported) : this.follow(module, scope, chain);
  }

  private async read(path: string): Promise<Module | undefined> {
    const isOwn = this.files.files.has(path);
    if (isOwn && this.isHidden(path)) return undefined;
    const source = isOwn
      ? { path, text: await this.files.textOrEmpty(path) }
      : await this.library?.read(path);
    if (!source) return undefined;
    this.chars += source.text.length;
    const key = hashOf(source.text);
    const index = indexes.get(key) ?? (await indexModule(source.text));
    indexes.set(key, index, { size: source.text.length + 1 });
    return { ...source, ...index };
  }

  private async follow(module: Module, scope: Scope, chain: Chain = []) {
    let [first = '', ...rest] = chain;
    let target: Target | undefined;
    if (first === 'super' && rest[0] === '()') {
      [, first = '', ...rest] = rest;
      let owner: Scope | undefined = scope;
      while (owner && owner.kind !== 'class') owner = owner.parent;
      target = owner && (await this.inBases(module, owner, first));
    } else if (first) target = await this.lookUp(module, scope, first);
    for (const name of rest) target = target && (await this.memberOf(target, name));
    return target;
  }

  private async lookUp(module: Module, from: Scope, name: string): Promise<Target | undefined> {
    for (let scope: Scope | undefined = from; scope?.parent; scope = scope.parent) {
      // A method does not see its class's names.
      const binding = scope === from || scope.kind !== 'class' ? scope.names.get(name) : undefined;
      if (binding) return this.bound(module, binding);
    }
    return this.inModule(module, name);
  }

  private async bound(module: Module, binding: Binding): Promise<Target | undefined> {
    return binding.imported ? this.importedBy(module, binding.imported) : { module, binding };
  }

  private async inModule(module: Module, name: string): Promise<Target | undefined> {
    if (++this.steps > MAX_STEPS) return undefined;
    const binding = module.top.names.get(name);
    if (binding) return this.bound(module, binding);
    for (const source of module.starImports) {
      const other = await this.import(module, source);
      const found = other && (await this.inModule(other, name));
      if (found) return found;
    }
    return undefined;
  }

  private async importedBy(
    importer: Module,
    { module: source, name }: NonNullable<Binding['imported']>,
  ): Promise<Target | undefined> {
    const module = await this.import(importer, source);
    const whole = name ? `${source}${source.endsWith('.') ? '' : '.'}${name}` : source;
    // `from . import models`, in the package itself, is no name of that package yet.
    const found = module && name && module !== importer && (await this.inModule(module, name));
    if (found) return found;
    const named = name ? await this.import(importer, whole) : module;
    return named ? { module: named } : source.startsWith('.') ? undefined : { external: whole };
  }

  private async memberOf(target: Target, name: string): Promise<Target | undefined> {
    if (++this.steps > MAX_STEPS) return undefined;
    if ('external' in target)
      return name === '()' ? undefined : { external: `${target.external}.${name}` };
    const { module, binding } = target;
    if (!binding) {
      const isPackage = module.path.endsWith('__init__.py');
      const inner = isPackage ? await this.import(module, `.${name}`) : undefined;
      return (await this.inModule(module, name)) ?? (inner && { module: inner });
    }
    const { body, selfOf, value } = binding;
    const owner = selfOf ?? (body?.kind === 'class' ? body : undefined);
    // An instance has its class's members.
    if (owner) return name === '()' ? target : this.inClass(module, owner, name);
    const type = value && (await this.follow(module, value.scope, value.chain));
    if (type && 'external' in type) return undefined;
    return type && (name === '()' && body ? type : this.memberOf(type, name));
  }

  private async inClass(module: Module, owner: Scope, name: string): Promise<Target | undefined> {
    const binding = owner.names.get(name);
    return binding ? this.bound(module, binding) : this.inBases(module, owner, name);
  }

  private async inBases(module: Module, owner: Scope, name: string): Promise<Target | undefined> {
    for (const chain of owner.bases) {
      const base = await this.follow(module, owner.parent ?? module.top, chain);
      const found = base && 'module' in base && (await this.memberOf(base, name));
      if (found) return found;
    }
    return undefined;
  }

  private async import({ path }: Module, source: string): Promise<Module | undefined> {
    const [, dots = '', dotted = ''] = /^(\.*)(.*)$/.exec(source) ?? [];
    const inner = dotted.replaceAll('.', '/');
    const namesIn = (root: string): string[] => [
      posix.join(root, inner, '__init__.py'),
      ...(inner ? [`${posix.join(root, inner)}.py`] : []),
    ];
    const { files } = this.files;
    // An absolute import starts from a folder that is no package.
    const roots = dots
      ? [posix.join(path, '../'.repeat(dots.length))]
      : [
          ...parentsOf(path)
            .reverse()
            .filter((each) => !files.has(`${each}/__init__.py`)),
          '',
          'src',
          'lib',
        ];
    const own = roots.flatMap(namesIn).find((name) => files.has(name));
    if (own) return this.open(own);
    if (dots && files.has(path)) return undefined;
    for (const name of namesIn(dots ? (roots[0] ?? '') : '')) {
      const found = await this.open(name);
      if (found) return found;
    }
    return undefined;
  }
}
