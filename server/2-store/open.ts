import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Seal } from '@/server/1-core/seal';
import { DATABASE_FILE } from './data-folder';
import { documentsIn, PUZZLES_FOLDER, sealed, type Documents } from './documents';
import { FolderCopy } from './folder-copy';
import { openSqliteStore } from './sqlite';
import type { Store } from './store';

export interface StorageSettings {
  dataDir: string;
  /** With it, the data folder holds only what can be made again. */
  database?: { url: string; hostKey: string };
}

/** What must last besides the store's rows. */
export interface Files {
  documents: Documents;
  secrets: Documents;
  /** Has the folder of added puzzles. */
  puzzleRoot: string;
  /** In a cluster, it keeps that folder in step with the database. */
  puzzleCopy?: FolderCopy;
}

/** The one place that chooses an implementation. All other code sees only `Store`. */
export async function openStorage({
  dataDir,
  database,
}: StorageSettings): Promise<Files & { store: Store }> {
  if (!database)
    return { ...filesIn(dataDir), store: await openSqliteStore(join(dataDir, DATABASE_FILE)) };
  const { openPostgresStore } = await import('./postgres');
  const { documents, ...store } = await openPostgresStore(database.url, database.hostKey);
  // Not the data folder's own, which may hold the puzzles that were migrated.
  const puzzleRoot = join(dataDir, 'copies');
  return {
    store,
    documents,
    secrets: sealed(documents, new Seal(database.hostKey)),
    puzzleRoot,
    puzzleCopy: new FolderCopy(documents, store.cluster, puzzleRoot, PUZZLES_FOLDER),
  };
}

/** For a command, which may run beside a server: it leaves SQLite closed, and the server's copies alone. */
export async function withFiles<T>(
  settings: StorageSettings,
  work: (files: Files) => Promise<T>,
): Promise<T> {
  if (!settings.database) return work(filesIn(settings.dataDir));
  const dataDir = await mkdtemp(join(tmpdir(), 'sidestep-copies-'));
  try {
    const { store, ...files } = await openStorage({ ...settings, dataDir });
    return await work(files).finally(store.close);
  } finally {
    await rm(dataDir, { recursive: true });
  }
}

export function filesIn(dataDir: string): Files {
  const documents = documentsIn(dataDir);
  return { documents, secrets: documents, puzzleRoot: dataDir };
}
