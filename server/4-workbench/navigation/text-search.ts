import ignore from 'ignore';
import type { Match, MatchesByFile } from '@/lib/contract/navigation';
import { isPython } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { literalPattern } from '@/lib/text';
import type { Revision } from '@/server/2-store/revision';
import { groupBy } from '../collections';
import { interpretationsOf } from '../files/pattern';
import { search, type FoundLine } from '../files/search';

export const MAX_MATCHES = 1000;
const LEAD_CHARS = 14;
const SHOWN_CHARS = 160;

export interface TextQuery {
  text: string;
  within: string;
  case?: boolean;
  word?: boolean;
  regex?: boolean;
}

export async function searchText(
  revision: Revision,
  listed: string[],
  { text, within, case: matchesCase, word, regex }: TextQuery,
): Promise<MatchesByFile> {
  const filters = within.split(',').flatMap((each) => each.trim() || []);
  const isWanted = filters.length ? matcherOf(filters) : undefined;
  const wanted = isWanted ? listed.filter(isWanted) : listed;
  // Code comes before translations and docs.
  const paths = [...wanted.filter(isPython), ...wanted.filter((path) => !isPython(path))];
  const [{ expression, note }] = interpretationsOf(regex ? text : literalPattern(text));
  if (note) throw new Refusal(note.replace(/, so it was searched.*/s, '.'));
  const source = !text ? '^\\b\\B' : word ? `\\b(?:${expression.source})\\b` : expression.source;
  const flags = new Set(expression.flags + (matchesCase ? '' : 'i'));
  const limits = { keep: MAX_MATCHES, stopAt: MAX_MATCHES + 1 };
  const found = await search(revision, paths, new RegExp(source, [...flags].join('')), limits);
  return byFile(found.lines, found.count > MAX_MATCHES);
}

/** A filter that starts with "!" leaves files out. */
function matcherOf(filters: string[]): (path: string) => boolean {
  const listOf = (patterns: string[]) => ignore({ allowRelativePaths: true }).add(patterns);
  const wanted = filters.filter((each) => !each.startsWith('!'));
  const unwanted = filters.flatMap((each) => (each.startsWith('!') ? each.slice(1) : []));
  const [taken, leftOut] = [listOf(wanted), listOf(unwanted)];
  return (path) => (!wanted.length || taken.ignores(path)) && !leftOut.ignores(path);
}

export function byFile(
  lines: (FoundLine & Pick<Match, 'isByName'>)[],
  isCut = false,
): MatchesByFile {
  const files = [...groupBy(lines, ({ path }) => path)].map(([path, inFile]) => ({
    path,
    matches: inFile.map(({ line, text, start, end, isByName }): Match => {
      const indent = Math.min(start, text.length - text.trimStart().length);
      const from = start - indent > 2 * LEAD_CHARS ? start - LEAD_CHARS : indent;
      const lead = from > indent ? '…' : '';
      const shift = lead.length - from;
      const shown = (lead + text.slice(from, from + SHOWN_CHARS)).toWellFormed();
      return { line, column: start, text: shown, start: start + shift, end: end + shift, isByName };
    }),
  }));
  return { files, isCut };
}
