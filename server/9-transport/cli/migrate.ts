import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '@/lib/refusal';
import { plural } from '@/lib/text';
import { claimDataFolder, HOST_KEY_FILE, requireData } from '@/server/2-store/data-folder';
import { checkDatabaseUrl, describeDatabase } from '@/server/2-store/database-url';
import { migrateFolder } from '@/server/2-store/migrate';
import type { Settings } from '../settings';
import { withProgress } from './progress';

export async function migrateCommand(
  { dataDir, hostKey: givenKey }: Settings,
  url: string,
): Promise<void> {
  checkDatabaseUrl('--to', url);
  requireData(dataDir);
  const keyFile = join(dataDir, HOST_KEY_FILE);
  if (!givenKey && !existsSync(keyFile))
    throw new Refusal(
      `${dataDir} holds no host key. Set SIDESTEP_HOST_KEY to the one that its server had.`,
    );

  const { hostKey, release } = await claimDataFolder(dataDir, givenKey);
  const counts = await withProgress((progress) =>
    migrateFolder(dataDir, { url, hostKey }, progress),
  ).finally(release);
  const countOf = (table: string): number => counts.get(table) ?? 0;
  const parts = [
    plural(countOf('sessions'), 'session'),
    plural(countOf('events'), 'step'),
    plural(countOf('classes'), 'class', 'classes'),
    plural(countOf('accounts'), 'account'),
  ];
  const database = describeDatabase(url);
  console.log(
    [...counts.values()].some(Boolean)
      ? `Copied to ${database}: ${parts.join(', ')}, and all that goes with them.`
      : `${database} has all of this folder already.`,
  );
  console.log(
    `Start the servers with SIDESTEP_DATABASE_URL, and with ${givenKey ? 'the same' : `the key in ${keyFile} as`} SIDESTEP_HOST_KEY. The folder is still whole.`,
  );
}
