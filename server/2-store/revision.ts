import { createHash } from 'node:crypto';
import { didYouMean } from '@/lib/did-you-mean';
import { changesBetween, joinDiffs } from '@/lib/files/changes';
import { checkLimits, FILE_LIMITS } from '@/lib/files/limits';
import {
  entryAt,
  FilesByPath,
  firstInFolder,
  withChanges,
  type Manifest,
  type ManifestChange,
  type ManifestEntry,
} from '@/lib/files/manifest';
import { baseName, parentsOf } from '@/lib/files/paths';
import { isNotebook } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { formatBytes } from '@/lib/text';
import { pace } from '@/server/1-core/pace';
import { decodeFile, decodeText, type TextFile } from '@/server/1-core/text-file';
import type { FileReader, NewRevision } from './contents';

/** New contents by path; null removes the file. */
export type Edits = ReadonlyMap<string, Buffer | null>;

/** Whether each of these edited files is executable. */
export type Modes = ReadonlyMap<string, boolean>;

export function hashOf(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 32);
}

/** The files at one moment. It never changes, and its id follows from its contents. */
export class Revision {
  readonly files: ReadonlyMap<string, Manifest[number]>;

  /** A revision of these files, in memory only. */
  static of(files: Edits, modes?: Modes): Revision {
    return new Revision('', [], { readBlob: async () => undefined }).with(files, modes);
  }

  constructor(
    readonly id: string,
    readonly manifest: Manifest,
    private readonly store: Pick<FileReader, 'readBlob'>,
    private readonly showsCells = true,
  ) {
    this.files = new FilesByPath(manifest);
  }

  /** The same files, but a notebook's text is its JSON and not the script of its cells. */
  asStored(): Revision {
    return new Revision(this.id, this.manifest, this.store, false);
  }

  /** This revision with some edits, in memory only. */
  with(edits: Edits, modes?: Modes): Revision {
    const { id, manifest, blobs } = nextRevision(this.manifest, edits, modes);
    return new Revision(id, manifest, {
      readBlob: async (hash) => blobs.get(hash) ?? this.store.readBlob(hash),
    });
  }

  async diffWith(edits: Edits): Promise<string> {
    return joinDiffs(await changesBetween(this, this.with(edits)));
  }

  hashAt(path: string): string | undefined {
    return this.files.get(path)?.hash;
  }

  isExecutable(path: string): boolean {
    return this.files.get(path)?.executable === true;
  }

  async read(path: string): Promise<Buffer> {
    const content = await this.store.readBlob(this.entry(path).hash);
    if (!content) throw new Error(`the store has no content for ${path}`);
    return content;
  }

  /** Null for a missing file, which as an edit removes it. */
  async readOrNull(path: string): Promise<Buffer | null> {
    return this.files.has(path) ? this.read(path) : null;
  }

  /** Undefined for a file that is missing, binary or too large. */
  async text(path: string): Promise<TextFile | undefined> {
    const size = this.files.get(path)?.size ?? Infinity;
    if (!this.hasCells(path))
      return size <= FILE_LIMITS.textBytes ? decodeText(await this.read(path)) : undefined;
    // Most of a large notebook is its outputs.
    const file = size < Infinity ? decodeFile(path, await this.read(path)) : undefined;
    return file && file.text.length <= FILE_LIMITS.textBytes ? file : undefined;
  }

  /** Equal for files that have the same text. */
  textKey(path: string): string {
    return `${this.hashAt(path)}${this.hasCells(path) ? ' cells' : ''}`;
  }

  private hasCells(path: string): boolean {
    return this.showsCells && isNotebook(path);
  }

  /** Empty where `text` has no file. */
  async textOrEmpty(path: string): Promise<string> {
    return (await this.text(path))?.text ?? '';
  }

  async requireText(path: string): Promise<TextFile> {
    const { size } = this.entry(path);
    const file = await this.text(path);
    if (file) return file;
    const cause =
      size > FILE_LIMITS.textBytes
        ? `larger than ${formatBytes(FILE_LIMITS.textBytes)}`
        : 'a binary file';
    throw new Refusal(
      `${path} is ${cause}, so it cannot be shown or edited as text. The shell can read it.`,
    );
  }

  entry(path: string): Manifest[number] {
    const entry = this.files.get(path);
    if (entry) return entry;
    const hint = didYouMean(path, this.files.keys(), (each) => [each, baseName(each)]);
    throw new Refusal(`There is no file ${path}.${hint}`);
  }
}

/** A file keeps its mode, unless `modes` has it. */
export function nextRevision(
  parent: Manifest,
  edits: Edits,
  modes?: Modes,
  hashes?: ReadonlyMap<string, string>,
): NewRevision {
  const change: ManifestChange = { changed: [], removed: [] };
  const blobs = new Map<string, Buffer>();
  for (const [path, content] of edits) {
    if (content) {
      const hash = hashes?.get(path) ?? hashOf(content);
      const isExecutable = modes?.get(path) ?? entryAt(parent, path)?.executable;
      const entry = { path, hash, size: content.length };
      change.changed.push(isExecutable ? { ...entry, executable: true } : entry);
      blobs.set(hash, content);
    } else {
      change.removed.push(path);
    }
  }
  const manifest = withChanges(parent, [change]);
  checkManifest(
    manifest,
    change.changed.filter(({ path }) => !entryAt(parent, path)),
  );
  return { id: idOf(manifest), manifest, blobs };
}

/** As `nextRevision`, but yields to the event loop while it hashes. */
export async function nextLargeRevision(
  parent: Manifest,
  edits: Edits,
  modes?: Modes,
): Promise<NewRevision> {
  const hashes = new Map<string, string>();
  for (const [path, content] of edits) {
    if (content) hashes.set(path, hashOf(content));
    await pace();
  }
  return nextRevision(parent, edits, modes, hashes);
}

/** Sessions that are stored have ids of the first kind, and none of them has more files than this. */
const MAX_HASHED_WHOLE = 10_000;

export function idOf(manifest: Manifest): string {
  const listed = manifest.length <= MAX_HASHED_WHOLE ? manifest : blockHashesOf(manifest);
  return hashOf(JSON.stringify(listed)).slice(0, 16);
}

/** By its first entry, each block that has been hashed. */
const blocks = new WeakMap<ManifestEntry, { entries: Manifest; hash: string }>();

/** A block ends at one path in 256, chosen by the path alone. So an edit leaves the other blocks as they were. */
function blockHashesOf(manifest: Manifest): string[] {
  const hashes: string[] = [];
  const endsBlock = (entry?: ManifestEntry): boolean => !entry || hashOf(entry.path).endsWith('00');
  for (let start = 0, first; (first = manifest[start]);) {
    let block = blocks.get(first);
    if (!block?.entries.every((entry, at) => entry === manifest[start + at])) {
      let last = start;
      while (!endsBlock(manifest[last])) last++;
      const entries = manifest.slice(start, last + 1);
      block = { entries, hash: hashOf(JSON.stringify(entries)) };
      // The last block may be ended by the manifest alone, and a new file would then join it.
      if (last < manifest.length) blocks.set(first, block);
    }
    hashes.push(block.hash);
    start += block.entries.length;
  }
  return hashes;
}

/** Checks the limits, and that no changed path is both a file and a folder. */
export function checkManifest(manifest: Manifest, changed: Manifest): void {
  checkLimits(manifest);
  const refuse = (file: string, inside: string): never => {
    throw new Refusal(`${file} cannot be both a file and the folder of ${inside}.`);
  };
  for (const { path } of changed) {
    const above = parentsOf(path).find((folder) => entryAt(manifest, folder));
    if (above) refuse(above, path);
    const below = firstInFolder(manifest, path);
    if (below) refuse(path, below.path);
  }
}
