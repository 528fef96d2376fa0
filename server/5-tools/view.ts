import { z } from 'zod';
import { splitLines } from '@/lib/files/lines';
import { normalizeFilePath } from '@/lib/files/paths';
import { Refusal } from '@/lib/refusal';
import { plural, shorten } from '@/lib/text';
import { asToolsSee } from '@/server/4-workbench/files/tool-view';
import { defineTool } from './tool';

const MAX_TEXT_CHARS = 12_000;
const MAX_LINE_CHARS = 500;

export const viewTool = defineTool({
  name: 'view',
  group: 'reading',
  isReadOnly: true,
  description: 'Shows a file with line numbers.',
  args: z.object({
    path: z.string(),
    start: z.int().min(1).optional().describe('First line, counted from 1'),
    end: z.int().min(1).optional().describe('Last line, inclusive'),
  }),
  uses: ['workspace', 'viewedFiles', 'log'],
  activity: ({ path }) => `Reading ${path}`,
  async run({ path: given, start = 1, end }, { workbench, actor }) {
    const path = normalizeFilePath(given);
    workbench.workspace.rules.checkVisible(path);
    const revision = workbench.workspace.head;
    const { text } = await asToolsSee(revision, workbench.log.state.setup).requireText(path);
    const lines = splitLines(text);
    if (start > Math.max(lines.length, 1))
      throw new Refusal(`${path} has only ${plural(lines.length, 'line')}.`);
    if (end !== undefined && end < start)
      throw new Refusal(`The range ends at line ${end}, before its start at ${start}.`);
    workbench.viewedFiles.saw(actor, path, revision);

    const wanted = lines.slice(start - 1, end);
    const last = start + wanted.length - 1;
    const shown = [`${path} (${plural(lines.length, 'line')}, revision ${revision.id})`];
    let room = MAX_TEXT_CHARS;
    for (const [index, line] of wanted.entries()) {
      const numbered = `${String(start + index).padStart(String(last).length)}  ${shorten(line, MAX_LINE_CHARS)}`;
      if ((room -= numbered.length) < 0) {
        shown.push(
          `… lines ${start + index} to ${last} are left out. View again with start: ${start + index}.`,
        );
        break;
      }
      shown.push(numbered);
    }
    const endsLine = wanted.length > 0 && (last < lines.length || text.endsWith('\n'));
    const content = wanted.join('\n') + (endsLine ? '\n' : '');
    return {
      ok: true,
      text: shown.join('\n'),
      data: { content, revision: revision.id },
      logged: { revision: revision.id },
    };
  },
});
