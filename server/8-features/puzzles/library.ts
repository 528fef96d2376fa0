import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import type { PuzzleSummary } from '@/lib/contract/puzzles';
import { didYouMean } from '@/lib/did-you-mean';
import { Refusal } from '@/lib/refusal';
import { shorten } from '@/lib/text';
import { packagePath } from '@/server/1-core/package';
import { PUZZLES_FOLDER } from '@/server/2-store/documents';
import { STAGING_PREFIX, type FolderCopy } from '@/server/2-store/folder-copy';
import { hashOf, type Revision } from '@/server/2-store/revision';
import { Puzzle } from './puzzle';
import { PuzzleIndex, type Listing } from './puzzle-index';

/** How stale the listing may be for the calls that a whole class polls. */
const MAX_LISTING_AGE_MS = 1000;
const ID = /^[^./\\\0][^/\\\0]{0,200}$/;

type IsVersionOf = (old: Puzzle, isRemoved: boolean) => Promise<boolean>;
type Fill = (folder: string) => Promise<void>;

/** With several owners: whose a puzzle is, and how a new one becomes the adder's. */
interface Ownership {
  isOwn(id: string): Promise<boolean>;
  claim(id: string): Promise<void>;
}

/** The library, or one owner's part of it. */
export interface Shelf extends Pick<
  PuzzleLibrary,
  'list' | 'get' | 'getOrDraft' | 'replace' | 'remove'
> {
  add(name: string, fill: Fill, isVersionOf?: IsVersionOf): Promise<Puzzle>;
}

/**
 * The bundled puzzles and those in the data folder. A removed or replaced puzzle moves to
 * `.kept/ID/N` for the sessions and classes that use it, so its id is never reused.
 */
export class PuzzleLibrary {
  private readonly added: string;
  private readonly archived: string;
  private readonly index: PuzzleIndex;
  private readonly writing = new Mutex();
  private pulledAt = -Infinity;

  /** In a cluster, the folder is a `copy` of what the database holds. */
  constructor(
    root: string,
    private readonly copy?: FolderCopy,
  ) {
    this.added = join(root, PUZZLES_FOLDER);
    this.archived = join(this.added, '.kept');
    this.index = new PuzzleIndex(packagePath('puzzles'), this.added, this.archived);
  }

  /** The gallery. One broken folder does not hide the rest. */
  async list(): Promise<{ puzzles: Puzzle[]; drafts: Puzzle[]; problems: string[] }> {
    const { current, problems } = await this.read();
    const order = ({ manifest }: Puzzle): number => manifest.order ?? Number.MAX_SAFE_INTEGER;
    const all = [...current.values()].sort(
      (a, b) =>
        Number(a.isAdded) - Number(b.isAdded) || order(a) - order(b) || a.id.localeCompare(b.id),
    );
    return {
      puzzles: all.filter(({ manifest }) => !manifest.draft),
      drafts: all.filter(({ manifest }) => manifest.draft),
      problems: [...problems.values()],
    };
  }

  /** Refuses a draft. */
  async get(id: string): Promise<Puzzle> {
    const puzzle = await this.getOrDraft(id);
    const { title, draft } = puzzle.manifest;
    if (draft) throw new Refusal(`"${title}" is a draft, since it failed its proof: ${draft}`);
    return puzzle;
  }

  async getOrDraft(id: string): Promise<Puzzle> {
    const listing = await this.read();
    return listing.current.get(id) ?? refuse(id, listing);
  }

  /** Also finds a removed puzzle, for a class that still uses it. */
  async getEvenIfRemoved(id: string): Promise<Puzzle> {
    const listing = await this.readFor(id);
    return versionsOf(id, listing)[0] ?? refuse(id, listing);
  }

  /** In the order given, including removed puzzles. If a folder is gone, the id is the title. */
  async summaries(ids: string[]): Promise<PuzzleSummary[]> {
    const listing = await this.read(MAX_LISTING_AGE_MS);
    const unknown = { story: '', concepts: [], isAdded: true, hasTour: false, needsNetwork: false };
    return ids.map((id) => ({
      ...(versionsOf(id, listing)[0]?.summary ?? { id, title: id, ...unknown }),
      ...(!listing.current.has(id) && { isRemoved: true }),
    }));
  }

  /** The newest version that starts from these files, or else the newest. */
  async versionFor(id: string, first: Revision): Promise<Puzzle | undefined> {
    const versions = versionsOf(id, await this.readFor(id));
    for (const puzzle of versions.length > 1 ? versions : []) {
      const { files } = await puzzle.read();
      const isSame = [...files].every(([path, content]) => first.hashAt(path) === hashOf(content));
      if (isSame && files.size === first.files.size) return puzzle;
    }
    return versions[0];
  }

  /**
   * `fill` writes a folder, which is added only if it loads as a puzzle. It replaces an existing
   * puzzle if `isVersionOf` says that it is a new version of that one.
   */
  add(name: string, fill: Fill, isVersionOf?: IsVersionOf, ownership?: Ownership): Promise<Puzzle> {
    return this.write(name, fill, async (listing, version) => {
      const base = idFor(name);
      for (let number = 1; ; number++) {
        const id = number === 1 ? base : `${base}-${number}`;
        const isUsed =
          listing.current.has(id) ||
          listing.problems.has(id) ||
          [this.added, this.archived].some((folder) => existsSync(join(folder, id)));
        if (!isUsed) {
          await ownership?.claim(id);
          return id;
        }
        const [old] = versionsOf(id, listing);
        if (ownership && old?.isAdded !== false && !(await ownership.isOwn(id))) continue;
        if (old && (await old.version()) === version) return id;
        if (old?.isAdded && (await isVersionOf?.(old, !listing.current.has(id)))) return id;
      }
    });
  }

  /** `confirm` can throw if the puzzle has changed since the caller read it. */
  replace(id: string, fill: Fill, confirm?: (old: Puzzle) => Promise<void>): Promise<Puzzle> {
    return this.write(id, fill, async (listing) => {
      const old = listing.current.get(id) ?? refuse(id, listing);
      await confirm?.(old);
      return id;
    });
  }

  remove(id: string): Promise<void> {
    return this.change(async (listing) => {
      const { isAdded } = listing.current.get(id) ?? refuse(id, listing);
      if (!isAdded) throw new Refusal('That puzzle comes with Sidestep, and cannot be removed.');
      await this.archive(id);
    });
  }

  /** Takes it out of the gallery, and unless it `isInUse` deletes every version. Its id stays taken. */
  erase(id: string, isInUse: boolean): Promise<void> {
    return this.change(async () => {
      if (existsSync(join(this.added, id))) await this.archive(id);
      if (isInUse) return;
      await rm(join(this.archived, id), { recursive: true, force: true });
      await mkdir(join(this.archived, id), { recursive: true });
    });
  }

  /** Stops new puzzles from taking these ids, even if their folders have been deleted. */
  reserve(ids: Iterable<string>): Promise<void> {
    return this.change(async ({ current, problems }) => {
      for (const id of new Set(ids))
        if (ID.test(id) && !current.has(id) && !problems.has(id))
          // On a full disk the server must still start, and no puzzle can be added either.
          await mkdir(join(this.archived, id), { recursive: true }).catch(() => {});
    });
  }

  private async write(
    name: string,
    fill: Fill,
    chooseId: (listing: Listing, version: string) => Promise<string>,
  ): Promise<Puzzle> {
    await mkdir(this.added, { recursive: true });
    const staging = await mkdtemp(join(this.added, STAGING_PREFIX));
    try {
      await fill(staging);
      const version = await (await Puzzle.load(name, staging)).version();
      return await this.change(async (listing) => {
        const id = await chooseId(listing, version);
        const old = listing.current.get(id);
        if (old && (await old.version()) === version) return old;
        if (old) await this.archive(id);
        await rename(staging, join(this.added, id));
        return Puzzle.load(id, join(this.added, id));
      });
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  }

  private async archive(id: string): Promise<void> {
    const folder = join(this.archived, id);
    await mkdir(folder, { recursive: true });
    const last = Math.max(0, ...(await readdir(folder)).map((name) => Number(name) || 0));
    await rename(join(this.added, id), join(folder, String(last + 1)));
  }

  private change<T>(work: (listing: Listing) => Promise<T>): Promise<T> {
    const change = async (): Promise<T> => {
      try {
        return await work(await this.index.read());
      } finally {
        this.index.expire();
      }
    };
    return this.writing.runExclusive(() => this.copy?.change(change) ?? change());
  }

  /** An id that it does not know may have just been added on another server. */
  private async readFor(id: string): Promise<Listing> {
    const listing = await this.read(MAX_LISTING_AGE_MS);
    return versionsOf(id, listing).length ? listing : this.read();
  }

  private async read(maxAgeMs = 0): Promise<Listing> {
    const [{ copy }, askedAt] = [this, performance.now()];
    if (copy)
      await this.writing.runExclusive(async () => {
        const now = performance.now();
        if (this.pulledAt > askedAt - maxAgeMs) return;
        if (await copy.pull()) this.index.expire();
        this.pulledAt = now;
      });
    else await this.writing.waitForUnlock();
    return this.index.read(maxAgeMs);
  }
}

/** Newest first. */
function versionsOf(id: string, { current, archived }: Listing): Puzzle[] {
  return [current.get(id) ?? [], archived.get(id) ?? []].flat();
}

function refuse(id: string, { current, problems }: Listing): never {
  throw new Refusal(
    problems.get(id) ?? `There is no puzzle "${shorten(id, 80)}".${didYouMean(id, current.keys())}`,
  );
}

/** ASCII, for URLs and commands. A name that loses letters by that gets a hash in their place. */
function idFor(name: string): string {
  const plain = name.toLowerCase().normalize('NFKD').replaceAll(/\p{M}/gu, '');
  const words = (plain.match(/[a-z0-9_]+/g) ?? ['puzzle']).join('-').slice(0, 60);
  return /(?![a-z])\p{L}/u.test(plain) ? `${words}-${hashOf(plain).slice(0, 6)}` : words;
}
