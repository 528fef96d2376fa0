import { z } from 'zod';
import { normalizePath } from '@/lib/files/paths';
import { shorten } from '@/lib/text';
import { interpretationsOf } from '@/server/4-workbench/files/pattern';
import { search, type Found } from '@/server/4-workbench/files/search';
import { asToolsSee } from '@/server/4-workbench/files/tool-view';
import { pathsWithin } from './listdir';
import { defineTool } from './tool';

const MAX_MATCHES = 60;
const MAX_LINE_CHARS = 200;

export const grepTool = defineTool({
  name: 'grep',
  group: 'reading',
  isReadOnly: true,
  description:
    "Finds the lines that match a regular expression, in JavaScript's dialect. Start it with (?i) to ignore case.",
  args: z.object({
    pattern: z.string().min(1).max(1000),
    path: z.string().optional().describe('A file or folder; by default all files'),
  }),
  uses: ['workspace', 'log'],
  activity: ({ pattern }) => `Searching for ${pattern}`,
  async run({ pattern, path = '' }, { workbench }) {
    const revision = asToolsSee(workbench.workspace.head, workbench.log.state.setup);
    const paths = pathsWithin(workbench.workspace, normalizePath(path));
    const interpretations = interpretationsOf(pattern);
    let [{ note }] = interpretations;
    let found: Found = { lines: [], count: 0 };
    for (const each of interpretations) {
      found = await search(revision, paths, each.expression, { keep: MAX_MATCHES });
      if (!found.count) continue;
      note = each.note;
      break;
    }
    const { count } = found;
    const matches = found.lines.map(({ path, line, text }) => ({
      path,
      line,
      text: shorten(text, MAX_LINE_CHARS),
    }));
    const lines = matches.map((match) => `${match.path}:${match.line}: ${match.text}`);
    if (count > matches.length)
      lines.push(`… and ${count - matches.length} more. Narrow the pattern or the path.`);
    return {
      ok: true,
      text: note + (lines.join('\n') || 'No line matches.'),
      data: { matches, count },
    };
  },
});
