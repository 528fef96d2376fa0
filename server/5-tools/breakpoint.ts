import { z } from 'zod';
import { isCode, splitLines } from '@/lib/files/lines';
import { normalizeFilePath } from '@/lib/files/paths';
import { Refusal } from '@/lib/refusal';
import type { Source } from '@/server/4-workbench/navigation/library';
import type { Workbench } from '@/server/4-workbench/workbench';
import { defineTool } from './tool';

const checked = z.object({ line: z.int().nullable(), error: z.string().nullable() });

export const breakpointTool = defineTool({
  name: 'breakpoint',
  description:
    "Sets or clears a line's pdb breakpoint. Unlike pdb's own commands, it works while the program runs, and does not start it.",
  args: z.object({
    path: z.string(),
    line: z.int().min(1),
    condition: z.string().trim().max(1000).optional(),
    clear: z.boolean().optional(),
  }),
  uses: ['debugger', 'lazySandbox', 'library', 'log', 'workspace'],
  activity: () => 'Changing a breakpoint',
  async run({ path: given, line: asked, condition, clear }, { workbench, actor }) {
    const isSet = clear && workbench.log.state.breakpoints.some((each) => each.path === given);
    const library = isSet ? undefined : await inLibrary(workbench, given);
    const path = isSet ? given : (library?.path ?? normalizeFilePath(given));
    const line = clear
      ? asked
      : await stoppingLine(workbench, path, asked, condition, library?.text);
    const place = `${path}:${line}`;
    await workbench.debugger.program.changeBreakpoints(actor, (list) => [
      ...list.filter((each) => each.path !== path || each.line !== line),
      ...(clear
        ? []
        : [{ path, line, enabled: true, temporary: false, ...(condition && { condition }) }]),
    ]);
    // Shown as the pdb command that does the same, which is how a newcomer learns it.
    const command = clear ? `clear ${place}` : `break ${place}${condition ? `, ${condition}` : ''}`;
    workbench.debugger.console.echo(actor, command);
    const text = clear
      ? `Cleared the breakpoint at ${place}.`
      : `Breakpoint at ${place}${condition ? ` if ${condition}` : ''}${line === asked ? '' : `, the first line that runs after ${asked}`}.`;
    return { ok: true, text, data: { breakpoints: workbench.log.state.breakpoints } };
  },
});

function inLibrary(
  { workspace, library }: Pick<Workbench, 'workspace' | 'library'>,
  path: string,
): Promise<Source | undefined> | undefined {
  const isOwn = !path.startsWith('/') && workspace.head.files.has(normalizeFilePath(path));
  return isOwn ? undefined : library.read(path);
}

/** Only the sandbox's own Python knows which lines have code, and what compiles. */
async function stoppingLine(
  { workspace, lazySandbox }: Pick<Workbench, 'workspace' | 'lazySandbox'>,
  path: string,
  line: number,
  condition = '',
  source?: string,
): Promise<number> {
  const text = source ?? (await workspace.head.requireText(path)).text;
  const noCode = new Refusal(`${path}:${line} has no code, so the program could never stop there.`);
  if (!isCode(splitLines(text)[line - 1] ?? '')) throw noCode;
  const { sandbox } = await lazySandbox.get();
  const request = { type: 'check-breakpoint', folder: 'spool', line, condition } as const;
  const answer = checked.parse((await sandbox.request(request, Buffer.from(text))).result);
  if (answer.error) throw new Refusal(answer.error);
  if (answer.line === null) throw noCode;
  return answer.line;
}
