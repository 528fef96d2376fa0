import { countLeading } from '@/lib/bisect';
import type { NameMatches } from '@/lib/contract/navigation';
import { isPython } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { literalPattern } from '@/lib/text';
import type { Revision } from '@/server/2-store/revision';
import { groupBy } from '../collections';
import type { FileRules } from '../files/rules';
import { search, type FoundLine } from '../files/search';
import type { Library } from './library';
import type { Use } from './module-index';
import { keyOf, Resolver, type Module } from './resolver';
import { byFile, MAX_MATCHES } from './text-search';

const MAX_NAMESAKES = 200;
// Parsing takes about a second for each of these. The remaining files are matched by name alone.
const MAX_PARSED_CHARS = 2_000_000;

export interface Position {
  path: string;
  line: number;
  column: number;
}

export interface Project {
  revision: Revision;
  rules: FileRules;
  library: Library;
}

/** Where a name is defined. If the source does not tell, all that is defined under that name. */
export async function definitionsOf(project: Project, position: Position): Promise<NameMatches> {
  const { revision, rules, library } = project;
  const resolver = new Resolver(revision, rules.isHidden, library);
  const { module, use } = await useAt(resolver, position);
  const { name } = use;
  const target = await resolver.targetOf(module, use);
  if (target && 'module' in target) {
    const { offset = 0, name: own = '' } = target.binding ?? {};
    return { name, ...byFile([lineFinder(target.module)(offset, own)]) };
  }
  // A builtin, or part of a module that has no Python source.
  if (target || use.chain?.length === 1) return { name, ...byFile([]) };
  const word = literalPattern(name);
  const pattern = new RegExp(String.raw`\b(def|class) ${word}\b|\bself\.${word} *(:.*)?=[ \w]`);
  const limits = { keep: MAX_NAMESAKES, stopAt: MAX_NAMESAKES + 1 };
  const { lines, count } = await search(revision, sourcesOf(project), pattern, limits);
  const namesakes = lines.map((line) => {
    const start = line.text.indexOf(name, line.start + 'def '.length);
    return { ...line, start, end: start + name.length, isByName: true };
  });
  return { name, ...byFile(namesakes, count > lines.length) };
}

/** The uses that mean the same, and then those of which the source does not tell. */
export async function referencesTo(project: Project, position: Position): Promise<NameMatches> {
  const { revision, rules, library } = project;
  const isInLibrary = !revision.files.has(position.path);
  const resolver = new Resolver(revision, rules.isHidden, isInLibrary ? library : undefined);
  const { module, use } = await useAt(resolver, position);
  const { name } = use;
  const target = await resolver.targetOf(module, use);
  const home = target && 'module' in target ? target : undefined;
  const kind = home?.binding?.scope.kind;
  const isMember = target ? kind === 'class' : use.chain?.length !== 1;

  const word = new RegExp(`(^|[ -/:-@[-^\`{-~\t])${literalPattern(name)}($|[ -/:-@[-^\`{-~\t])`);
  const limits = { keep: 10 * MAX_MATCHES, stopAt: 10 * MAX_MATCHES };
  const mentions =
    kind === 'function' ? [] : (await search(revision, sourcesOf(project), word, limits)).lines;
  const byPath = groupBy(mentions, ({ path }) => path);
  const found: (FoundLine & { isByName?: boolean })[] = [];
  for (const path of new Set([module.path, home?.module.path ?? module.path, ...byPath.keys()])) {
    const other = resolver.chars < MAX_PARSED_CHARS ? await resolver.open(path) : undefined;
    if (!other) {
      for (const line of byPath.get(path) ?? []) {
        const start = line.text.indexOf(name, line.start);
        found.push({ ...line, start, end: start + name.length, isByName: true });
      }
      continue;
    }
    const lineAt = lineFinder(other);
    for (const each of other.uses.filter((candidate) => candidate.name === name)) {
      const meant = await resolver.targetOf(other, each);
      const isSame = meant && target ? keyOf(meant) === keyOf(target) : undefined;
      const isLikeIt = (each.chain?.length !== 1 || each.scope.kind === 'class') === isMember;
      if (isSame ?? (isLikeIt && (isMember || !meant)))
        found.push({ ...lineAt(each.offset, name), isByName: isSame ? undefined : true });
    }
  }
  const certainFirst = found.sort((a, b) => Number(a.isByName ?? 0) - Number(b.isByName ?? 0));
  const { files, isCut } = byFile(certainFirst.slice(0, MAX_MATCHES), found.length > MAX_MATCHES);
  for (const { matches } of files) matches.sort((a, b) => a.line - b.line || a.column - b.column);
  return { name, files, isCut };
}

function sourcesOf({ revision, rules }: Project): string[] {
  return rules.listed(revision).filter(isPython);
}

async function useAt(
  resolver: Resolver,
  { path, line, column }: Position,
): Promise<{ module: Module; use: Use }> {
  const module = isPython(path) ? await resolver.open(path) : undefined;
  if (!module) throw new Refusal(`${path} is no Python file of this session.`);
  const at = (lineStarts(module.text)[line - 1] ?? Infinity) + column;
  const use = module.uses.find(({ offset, name }) => offset <= at && at <= offset + name.length);
  if (!use) throw new Refusal('Put the cursor on the name of a variable, a function or a class.');
  return { module, use };
}

function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
}

function lineFinder({ path, text }: Module): (offset: number, name: string) => FoundLine {
  const starts = lineStarts(text);
  return (offset, name) => {
    const line = countLeading(starts.length, (at) => (starts[at] ?? 0) <= offset);
    const [from = 0, next = text.length + 1] = starts.slice(line - 1, line + 1);
    const start = offset - from;
    return { path, line, text: text.slice(from, next - 1), start, end: start + name.length };
  };
}
