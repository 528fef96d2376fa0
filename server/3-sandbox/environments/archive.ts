import { writeFile } from 'node:fs/promises';
import { Refusal } from '@/lib/refusal';
import { MB } from '@/server/1-core/limits';
import { whenWhole } from '@/server/1-core/whole-file';
import { completionOf } from '../launch';
import { lastStep } from '../pip';
import type { Sandbox } from '../sandbox';
import { MOUNTED } from './layout';

export const MAX_ENVIRONMENT_MB = 10_240;
const PACK_MS = 10 * 60_000;

/** The server never opens the archive, which code that ran in the builder could have written. */
export async function archiveFolders(
  sandbox: Sandbox,
  folders: string[],
  file: string,
): Promise<void> {
  const archive = `${MOUNTED.temp}/folders.tar`;
  const script = `tar -cf ${archive} -C / "$@" && gzip -1 ${archive}`;
  const argv = ['sh', '-c', script, 'sh', ...folders.map((path) => path.slice(1))];
  const { exitCode, output } = await completionOf(sandbox.spawn({ argv, folder: 'work' }), PACK_MS);
  if (exitCode !== 0) throw new Refusal(`Saving the environment failed. ${lastStep(output)}`);
  await whenWhole(file, (draft) =>
    writeFile(draft, sandbox.partsOf(`${archive}.gz`, MAX_ENVIRONMENT_MB * MB)),
  );
}
