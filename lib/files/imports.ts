const IMPORT = /^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+([\w., \t]+))/gm;

/** The modules that a Python source imports, as written. A relative one starts with its dots. */
export function importsOf(source: string): string[] {
  return [...source.matchAll(IMPORT)].flatMap(([, from, list = '']) =>
    from ? [from] : list.split(',').flatMap((each) => /[\w.]+/.exec(each)?.[0] ?? []),
  );
}

/** The first name of each absolute import. */
export function topImportsOf(sources: Iterable<string>): Set<string> {
  const modules = [...sources].flatMap(importsOf);
  return new Set(modules.flatMap((module) => module.split('.')[0] || []));
}

/** The modules and packages that can be imported from a folder, given with its final slash. */
export function modulesIn(folder: string, paths: Iterable<string>): Set<string> {
  const inside = [...paths].filter((path) => path.startsWith(folder) && path.endsWith('.py'));
  return new Set(inside.map((path) => path.slice(folder.length).replace(/\/.*|\.py$/s, '')));
}
