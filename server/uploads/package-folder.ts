import { importsOf, modulesIn, topImportsOf } from '@/lib/files/imports';
import { parentsOf } from '@/lib/files/paths';

const DOWNLOAD_SUFFIX = /(-(main|master|v?\d.*)| \(\d+\))+$/;

type Sources = ReadonlyMap<string, string>;

/**
 * The name under which an uploaded folder must stay, if its code imports it as a package. Many a
 * folder has an `__init__.py` and is run from inside all the same.
 */
export function packageNameOf(folder: string, sources: Sources): string | undefined {
  if (!sources.has('__init__.py')) return undefined;
  const name = folder
    .replace(DOWNLOAD_SUFFIX, '')
    .replace(/\W+/g, '_')
    .replace(/^(?=\d|$)/, '_');
  const inside = modulesIn('', sources.keys());
  const imported = [...topImportsOf(sources.values())].filter((each) => !inside.has(each));
  const exact = imported.find((each) => each.toLowerCase() === name.toLowerCase());
  if (exact) return exact;

  // Such as `shop` in `python-shop` or `shop copy`. The last is likeliest: `flask-shop` imports both.
  const placeOf = (each: string): number =>
    `_${name}_`.toLowerCase().indexOf(`_${each}_`.toLowerCase());
  const part = imported
    .filter((each) => placeOf(each) >= 0 && isImportedWith(each, inside, sources))
    .sort((a, b) => placeOf(b) - placeOf(a));
  if (part[0] || !reachesTop(sources)) return part[0];
  return inside.has(name) ? `${name}_package` : name;
}

/** Whether something is imported from `name` that the folder has. */
function isImportedWith(name: string, modules: Set<string>, sources: Sources): boolean {
  const member = new RegExp(`^\\s*(?:(?:from|import) ${name}\\.|from ${name} import )(\\w+)`, 'gm');
  const defined = new Set(
    sources
      .get('__init__.py')
      ?.replace(new RegExp(`^from ${name} .*`, 'gm'), '')
      .match(/\w+/g),
  );
  return [...sources.values()].some((source) =>
    [...source.matchAll(member)].some(([, each = '']) => modules.has(each) || defined.has(each)),
  );
}

/** Whether a relative import leads to the folder itself. */
function reachesTop(sources: Sources): boolean {
  return [...sources].some(([path, source]) =>
    importsOf(source).some((module) => module.search(/[^.]|$/) > parentsOf(path).length),
  );
}
