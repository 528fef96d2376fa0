import { z } from 'zod';
import { replaceLines, splitLines } from '@/lib/files/lines';
import { normalizeFilePath } from '@/lib/files/paths';
import { Refusal } from '@/lib/refusal';
import { keepEnds } from '@/lib/text';
import { encodeText, normalizeLineEnds } from '@/server/1-core/text-file';
import type { Edits, Revision } from '@/server/2-store/revision';
import { asToolsSee } from '@/server/4-workbench/files/tool-view';
import { defineTool, type PreviewContext } from './tool';

const rewriteArgs = z.object({
  path: z.string(),
  code: z.string(),
  start: z.int().min(1).optional().describe('First line, counted from 1'),
  end: z.int().min(0).optional().describe('Last line, inclusive'),
  baseRevision: z
    .string()
    .optional()
    .describe('Refuse the edit if the file has changed since this revision'),
});

export const rewriteTool = defineTool({
  name: 'rewrite',
  group: 'editing',
  description:
    'Replaces lines start to end of a file with code, which must carry its own indentation. ' +
    'With only start, it replaces that line; with end = start - 1, it inserts before start. ' +
    'With no range, it replaces or creates the whole file.',
  args: rewriteArgs,
  uses: ['workspace', 'viewedFiles', 'log'],
  activity: ({ path }) => `Editing ${path}`,
  async preview(args, context) {
    const { head } = context.workbench.workspace;
    return head.diffWith(await editsOf(args, context, head));
  },
  async run(args, context) {
    const { workbench, actor } = context;
    const path = normalizeFilePath(args.path);
    const { workspace, viewedFiles } = workbench;
    const { after, changes } = await workspace.edit(actor, 'tool', (head) =>
      editsOf(args, context, head),
    );
    if ((args.end ?? args.start) === undefined) viewedFiles.saw(actor, path, after);

    const [change] = changes;
    const diff = change?.diff ?? '';
    const summary = change
      ? `${change.status === 'added' ? 'Created' : 'Changed'} ${path}.`
      : `${path} already had that text.`;
    return {
      ok: true,
      text: `${summary}\n${keepEnds(diff, 4000)}`.trimEnd(),
      data: { diff, revision: after.id },
    };
  },
});

async function editsOf(
  { path: given, code, start, end = start, baseRevision }: z.infer<typeof rewriteArgs>,
  { workbench, actor }: PreviewContext<'workspace' | 'viewedFiles' | 'log'>,
  newest: Revision,
): Promise<Edits> {
  const { workspace, viewedFiles, log } = workbench;
  const head = asToolsSee(newest, log.state.setup);
  const seen = asToolsSee(
    viewedFiles.lastSeen(actor, normalizeFilePath(given)) ?? newest,
    log.state.setup,
  );
  const path = normalizeFilePath(given);
  const hasChanged = baseRevision
    ? (await workspace.revision(baseRevision)).hashAt(path) !== head.hashAt(path)
    : await differsUpTo(end, path, seen, head);
  if (hasChanged) {
    const since = baseRevision ? `revision ${baseRevision}` : 'you last saw it';
    throw new Refusal(
      `${path} has changed since ${since}, so nothing was written. View it again, then edit.`,
    );
  }
  if (end === undefined) return new Map([[path, encodeText(path, code, await head.text(path))]]);
  return lineEdit(head, { path, code, start: start ?? 1, end });
}

export async function lineEdit(
  revision: Revision,
  { path, code, start, end }: { path: string; code: string; start: number; end: number },
): Promise<Edits> {
  const file = await revision.requireText(path);
  const text = replaceLines(file.text, normalizeLineEnds(code), start, end);
  return new Map([[path, encodeText(path, text, file)]]);
}

/** A change below the lines to be replaced does not move them. */
async function differsUpTo(
  line: number | undefined,
  path: string,
  seen: Revision,
  head: Revision,
): Promise<boolean> {
  if (seen.hashAt(path) === head.hashAt(path)) return false;
  if (line === undefined) return true;
  const startOf = async (revision: Revision): Promise<string> =>
    splitLines(await revision.textOrEmpty(path))
      .slice(0, line)
      .join('\n');
  return (await startOf(seen)) !== (await startOf(head));
}
