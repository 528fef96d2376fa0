import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Seal } from '@/server/1-core/seal';
import { whenWhole } from '@/server/1-core/whole-file';
import { hashOf } from './revision';

export const MODELS_FILE = 'models.json';
export const PUZZLES_FOLDER = 'puzzles';
export const TASKS_FOLDER = 'benchmark-tasks';

/** What must last besides the store's rows, by its path in a data folder. */
export interface Documents {
  /** Where it is kept, for a message. */
  placeOf(name: string): string;
  read(name: string): Promise<Buffer | undefined>;
  write(name: string, content: Buffer): Promise<void>;
}

export interface StoredDocument {
  name: string;
  kind: 'file' | 'executable' | 'folder';
  content: Buffer;
}

export type ListedDocument = Omit<StoredDocument, 'content'> & { hash: string };

/** In a cluster they are in the database, and a server's folder has only copies. */
export interface SharedDocuments extends Documents {
  list(folder: string): Promise<ListedDocument[]>;
  /** It differs after any change in the folder. */
  versionOf(folder: string): Promise<string>;
  /** All at once. */
  change(changed: AsyncIterable<StoredDocument>, removed: string[]): Promise<void>;
}

export function hashOfDocument({ kind, content }: Omit<StoredDocument, 'name'>): string {
  return `${kind} ${hashOf(content)}`;
}

export function documentsIn(folder: string): Documents {
  return {
    placeOf: (name) => join(folder, name),
    read: (name) =>
      readFile(join(folder, name)).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'ENOENT') throw error;
        return undefined;
      }),
    write: (name, content) =>
      whenWhole(join(folder, name), (draft) =>
        writeFile(draft, content, { mode: 0o600, flush: true }),
      ),
  };
}

export function sealDocument(seal: Seal, name: string, content: Buffer): Buffer {
  return Buffer.from(seal.close(name, content.toString()));
}

/** For keys, which no copy of a database may hold in the clear. Under another host key, there are none. */
export function sealed(documents: Documents, seal: Seal): Documents {
  return {
    ...documents,
    async read(name) {
      const text = seal.open(name, String((await documents.read(name)) ?? ''));
      return typeof text === 'string' ? Buffer.from(text) : undefined;
    },
    write: (name, content) => documents.write(name, sealDocument(seal, name, content)),
  };
}
