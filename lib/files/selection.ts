import ignore, { type Ignore } from 'ignore';
import { checkLimits } from './limits';
import { baseName, parentsOf } from './paths';

/** A file in a folder or an archive, not yet read. */
export interface FoundFile {
  path: string;
  size: number;
  /** Unknown for a file that was picked in a browser. */
  executable?: boolean;
  read(): Promise<Uint8Array>;
}

/** A `.gitignore` from above the chosen folder, and the relative path from it to that folder. */
export interface OuterRules {
  text: string;
  prefix: string;
}

/** Folders that tools make, and that are never part of the user's work. */
export const TOOL_FOLDERS = [
  '__pycache__',
  '.git',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.venv',
  'venv',
  'node_modules',
];
const SKIPPED_FOLDERS = [
  ...TOOL_FOLDERS,
  '__MACOSX',
  '.hg',
  '.svn',
  '.tox',
  '.nox',
  '.ipynb_checkpoints',
];
const SKIPPED_FILE = /^(\.DS_Store|Thumbs\.db|\._.*|\.env(\..*)?|\.envrc|\.git)$/;
const MARKS_AN_ENVIRONMENT = /^(.+)\/(pyvenv\.cfg|conda-meta\/history)$/;

/** A package that was uploaded by itself has its list in its own folder. */
export function requirementsFile(paths: string[]): string {
  const isInPackage = (path: string): boolean =>
    /^\w+\/requirements\.txt$/.test(path) && paths.includes(`${parentsOf(path)[0]}/__init__.py`);
  return (!paths.includes('requirements.txt') && paths.find(isInPackage)) || 'requirements.txt';
}

export function executablesIn(files: FoundFile[]): string[] {
  return files.flatMap(({ path, executable }) => (executable ? path : []));
}

/** Lets a directory walk skip what `selectFiles` would leave out anyway. */
export function isSkippedFolder(name: string): boolean {
  return SKIPPED_FOLDERS.includes(name);
}

/** An archive or a dropped folder has its own name as the start of every path. */
export function withoutTopFolder<File extends FoundFile>(
  all: File[],
): { found: File[]; folder?: string } {
  const found = all.filter(({ path }) => !path.startsWith('__MACOSX/') && path !== '.DS_Store');
  const [top] = parentsOf(found[0]?.path ?? '');
  if (!top || !found.every(({ path }) => path.startsWith(`${top}/`))) return { found };
  return {
    found: found.map((file) => ({ ...file, path: file.path.slice(top.length + 1) })),
    folder: top,
  };
}

/** Leaves out tool folders, secrets and ignored files, and checks the limits before the rest is read. */
export async function selectFiles<File extends FoundFile>(
  found: File[],
  /** Null to keep what git ignores. */
  outer: OuterRules[] | null = [],
  /** Awaited between files, so that a server can yield to other requests. */
  pause?: () => Promise<void>,
): Promise<{ files: File[]; leftOut: string[] }> {
  const matcher = (text: string): Ignore =>
    ignore({ allowRelativePaths: true, ignorecase: false }).add(text);
  // A source archive ships generated files, such as its version, beside the rules that ignore them.
  const keepsIgnored = !outer || found.some(({ path }) => path === 'PKG-INFO');
  const rules = (outer ?? []).map(({ text, prefix }) => ({
    patterns: matcher(text),
    folder: '',
    prefix,
  }));
  const ignoreFiles = found.filter(
    ({ path, size }) => baseName(path) === '.gitignore' && size < 1e6,
  );
  for (const { path, read } of ignoreFiles.sort((a, b) => a.path.length - b.path.length)) {
    const patterns = matcher(new TextDecoder().decode(await read()));
    rules.push({ patterns, folder: path.slice(0, -'.gitignore'.length), prefix: '' });
  }
  // The rules of a deeper folder win, as in git.
  const isIgnored = (path: string): boolean =>
    !keepsIgnored &&
    rules.reduce((verdict, { patterns, folder, prefix }) => {
      if (!path.startsWith(folder) || path === folder) return verdict;
      const { ignored, unignored } = patterns.test(prefix + path.slice(folder.length));
      return ignored || (verdict && !unignored);
    }, false);
  const environments = new Set(found.map(({ path }) => MARKS_AN_ENVIRONMENT.exec(path)?.[1]));

  const leftOut = new Set<string>();
  const files: File[] = [];
  for (const file of found) {
    const { path } = file;
    const folder = parentsOf(path).find(
      (each) => isSkippedFolder(baseName(each)) || environments.has(each) || isIgnored(`${each}/`),
    );
    const isLeftOut = folder !== undefined || SKIPPED_FILE.test(baseName(path)) || isIgnored(path);
    if (isLeftOut) leftOut.add(folder ? `${folder}/` : path);
    else files.push(file);
    await pause?.();
  }
  checkLimits(files);
  return { files, leftOut: [...leftOut] };
}
