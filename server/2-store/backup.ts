import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { messageOf, Refusal } from '@/lib/refusal';
import { DATABASE_FILE, HOST_KEY_FILE, requireData } from './data-folder';
import { MODELS_FILE, PUZZLES_FOLDER, TASKS_FOLDER } from './documents';
import { firstValue } from './sqlite/open';

/** The rest of a data folder is a lock, or packages and environments that can be made again. */
const COPIED = [HOST_KEY_FILE, MODELS_FILE, PUZZLES_FOLDER, TASKS_FOLDER];

/** Copies a data folder as it was at one moment, even while a server uses it. Returns how many sessions it has. */
export async function backUp(dataDir: string, target: string): Promise<number> {
  requireData(dataDir);
  if (existsSync(target) && (await readdir(target).catch(() => ['a file'])).length)
    throw new Refusal(`${target} is not an empty folder. Name a new one.`);

  // The database gets its name last, so that a backup which broke off cannot pass for a whole one.
  const draft = join(target, `${DATABASE_FILE}.unfinished`);
  try {
    await mkdir(target, { recursive: true, mode: 0o700 });
    withDatabase(join(dataDir, DATABASE_FILE), (source) =>
      source.prepare('VACUUM INTO ?').run([draft]),
    );
    const sessions = withDatabase(draft, (copy) => {
      const verdict = firstValue(copy, 'PRAGMA integrity_check');
      if (verdict !== 'ok') throw new Error(`the copy is damaged: ${String(verdict)}`);
      return Number(firstValue(copy, 'SELECT count(*) FROM sessions'));
    });
    for (const name of COPIED)
      if (existsSync(join(dataDir, name)))
        await cp(join(dataDir, name), join(target, name), { recursive: true });
    await rename(draft, join(target, DATABASE_FILE));
    return sessions;
  } catch (error) {
    await rm(draft, { force: true });
    throw new Refusal(`The backup failed (${messageOf(error)}).`);
  }
}

function withDatabase<T>(file: string, use: (sqlite: Sqlite.Database) => T): T {
  const sqlite = new Sqlite(file);
  try {
    return use(sqlite);
  } finally {
    sqlite.close();
  }
}
