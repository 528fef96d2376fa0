import type { Stats } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Cluster } from './cluster';
import { hashOfDocument, type SharedDocuments, type StoredDocument } from './documents';

/** A folder that is still being written has a name that starts like this. */
export const STAGING_PREFIX = '.new-';

/** Everything below `root`/`folder`, by its path from `root`. Each folder comes before what it holds. */
export async function* entriesIn(root: string, folder: string): AsyncGenerator<[string, Stats]> {
  for (const each of (await readdir(join(root, folder)).catch(() => [])).sort()) {
    const name = `${folder}/${each}`;
    const status = !each.startsWith(STAGING_PREFIX) && (await stat(join(root, name)));
    if (status) yield [name, status];
    if (status && status.isDirectory()) yield* entriesIn(root, name);
  }
}

export async function readDocument(root: string, name: string): Promise<StoredDocument> {
  const status = await stat(join(root, name));
  if (status.isDirectory()) return { name, kind: 'folder', content: Buffer.alloc(0) };
  const kind = status.mode & 0o100 ? 'executable' : 'file';
  return { name, kind, content: await readFile(join(root, name)) };
}

/** This server's copy of a folder of the cluster's documents. Its caller makes one call at a time. */
export class FolderCopy {
  private version?: string;
  private hashes = new Map<string, { stamp: string; hash: string }>();

  constructor(
    private readonly documents: SharedDocuments,
    private readonly cluster: Cluster,
    private readonly root: string,
    private readonly folder: string,
  ) {}

  /** Brings the copy up to date. Returns whether that may have changed it. */
  async pull(): Promise<boolean> {
    const { documents, root, folder } = this;
    const version = await documents.versionOf(folder);
    if (version === this.version) return false;
    const [own, shared] = [await this.scan(), await documents.list(folder)];
    const wanted = new Map(shared.map(({ name, hash }) => [name, hash]));
    for (const [name, hash] of own)
      if (wanted.get(name) !== hash) await rm(join(root, name), { recursive: true, force: true });
    for (const { name, kind } of shared.filter(({ name, hash }) => own.get(name) !== hash)) {
      const path = join(root, name);
      await mkdir(kind === 'folder' ? path : dirname(path), { recursive: true });
      const content = kind !== 'folder' && (await documents.read(name));
      if (content) await writeFile(path, content, { mode: kind === 'executable' ? 0o755 : 0o644 });
    }
    this.version = version;
    return true;
  }

  /** Lets `work` change the newest copy, and stores what it did. If that fails, the next pull undoes it. */
  change<T>(work: () => Promise<T>): Promise<T> {
    return this.cluster.exclusively(`folder/${this.folder}`, async () => {
      await this.pull();
      const before = await this.scan();
      this.version = undefined;
      const result = await work();
      const after = await this.scan();
      const changed = [...after].flatMap(([name, hash]) => (before.get(name) === hash ? [] : name));
      const removed = [...before.keys()].filter((name) => !after.has(name));
      await this.documents.change(this.read(changed), removed);
      return result;
    });
  }

  private async *read(names: string[]): AsyncGenerator<StoredDocument> {
    for (const name of names) yield readDocument(this.root, name);
  }

  /** By name, each entry's hash. A file is read only if it is new or has changed. */
  private async scan(): Promise<Map<string, string>> {
    const found: typeof this.hashes = new Map();
    for await (const [name, { ino, size, ctimeMs }] of entriesIn(this.root, this.folder)) {
      const [known, stamp] = [this.hashes.get(name), [ino, size, ctimeMs].join()];
      const hash =
        known?.stamp === stamp ? known.hash : hashOfDocument(await readDocument(this.root, name));
      found.set(name, { stamp, hash });
    }
    this.hashes = found;
    return new Map([...found].map(([name, { hash }]) => [name, hash]));
  }
}
