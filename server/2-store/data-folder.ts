import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { messageOf, Refusal } from '@/lib/refusal';
import { newToken } from '@/server/1-core/principal';

export const DATABASE_FILE = 'sidestep.db';
export const HOST_KEY_FILE = 'host-key';

interface DataFolder {
  hostKey: string;
  /** Tells a second server where the first one is. */
  announce(address: string): Promise<void>;
  release(): Promise<void>;
}

class FolderInUse extends Refusal {
  constructor(
    folder: string,
    readonly notice: string,
  ) {
    super(
      `Another Sidestep (${notice}) is using the data folder ${folder}. Use that one, stop it, or name another folder with --data-dir.`,
    );
  }
}

export function requireData(folder: string): void {
  if (!existsSync(join(folder, DATABASE_FILE)))
    throw new Refusal(`${folder} holds no Sidestep data. Name the folder with --data-dir.`);
}

export async function claimDataFolder(folder: string, hostKey?: string): Promise<DataFolder> {
  const noticeFile = join(folder, 'server.txt');
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const lock = takeLock(join(folder, 'lock.db'));
    const announce = (address: string): Promise<void> =>
      writeFile(noticeFile, `process ${process.pid}, ${address}`);
    await announce('still starting');
    return {
      hostKey: hostKey ?? (await readOrCreateHostKey(join(folder, HOST_KEY_FILE))),
      announce,
      release: async () => void lock.close(),
    };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'SQLITE_BUSY') {
      throw new Refusal(
        `The data folder ${folder} cannot be used (${messageOf(error)}). Name another with --data-dir.`,
      );
    }
    throw new FolderInUse(folder, await readFile(noticeFile, 'utf8').catch(() => 'still starting'));
  }
}

/** An open transaction holds a lock of the operating system's, which goes when the process does, however it ends. */
function takeLock(file: string): Sqlite.Database {
  const lock = new Sqlite(file);
  try {
    // With no journal to write, it can be taken on a full disk.
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return lock;
  } catch (error) {
    lock.close();
    throw error;
  }
}

/** The server that is using this data folder, if any. It goes by the lock, since server.txt outlives a crash. */
export async function findRunningServer(
  folder: string,
  hostKey?: string,
): Promise<{ url: string; hostKey: string } | undefined> {
  try {
    await (await claimDataFolder(folder, hostKey)).release();
    return undefined;
  } catch (error) {
    const url = error instanceof FolderInUse && /http\S+$/.exec(error.notice)?.[0];
    if (!url) throw error;
    return { url, hostKey: hostKey ?? (await readOrCreateHostKey(join(folder, HOST_KEY_FILE))) };
  }
}

async function readOrCreateHostKey(file: string): Promise<string> {
  const kept = (await readFile(file, 'utf8').catch(() => '')).trim();
  if (kept) return kept;
  const key = newToken();
  await writeFile(file, `${key}\n`, { mode: 0o600 });
  return key;
}
