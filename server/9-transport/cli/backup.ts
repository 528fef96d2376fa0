import { resolve } from 'node:path';
import { Refusal } from '@/lib/refusal';
import { plural } from '@/lib/text';
import { backUp } from '@/server/2-store/backup';
import type { Settings } from '../settings';
import { withProgress } from './progress';

export async function backupCommand({ dataDir, database }: Settings, given: string): Promise<void> {
  if (database)
    throw new Refusal(
      'With SIDESTEP_DATABASE_URL, all that lasts is in PostgreSQL. Back it up with pg_dump.',
    );
  const target = resolve(given);
  const sessions = await withProgress(() => backUp(dataDir, target), 'Copying');
  console.log(
    `Copied ${plural(sessions, 'session')}, with links and keys, so keep it private.\nTo use it: sidestep serve --data-dir ${target}`,
  );
}
