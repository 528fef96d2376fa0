import { isNotebook } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { parseRunCommand } from '@/lib/running/run-command';
import type { Session } from '@/server/7-session/session';

/** The notebook that the session runs, as it is now. */
export async function write({ workbench: { log, workspace } }: Session): Promise<Buffer> {
  const { run } = log.state.setup;
  const target = run ? parseRunCommand(run).target : {};
  const path = 'script' in target ? String(target.script).replace(/^\.\//, '') : '';
  if (!isNotebook(path)) throw new Refusal('This session runs no notebook.');
  workspace.rules.checkVisible(path);
  return workspace.head.read(path);
}
