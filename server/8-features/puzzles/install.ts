import { existsSync } from 'node:fs';
import { lstat, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { isSkippedFolder } from '@/lib/files/selection';
import { Refusal } from '@/lib/refusal';
import { DEBUG_GYM_RUN } from '@/lib/running/infer-run';
import { shorten } from '@/lib/text';
import { Revision } from '@/server/2-store/revision';
import { withClone } from '../git/clone';
import { isGitUrl } from '../git/url';
import { readExecutables, readTree } from '../uploads/folder';
import type { Grader } from './grader';
import type { AuthoringParts } from './proof';
import { Puzzle, PUZZLE_FORMAT } from './puzzle';

const MAX_DEPTH = 4;
const MINI_NIGHTMARE = join('data', 'mini_nightmare');

/** Copies in every puzzle and debug-gym task in a folder or a repository. Adding one again updates it. */
export async function installPuzzles(
  authoring: AuthoringParts,
  source: string,
  isHost = true,
): Promise<Puzzle[]> {
  if (isHost && !isGitUrl(source)) {
    if (!existsSync(source))
      throw new Refusal(
        `"${shorten(source, 200)}" is neither a folder on the server's machine nor a git URL.`,
      );
    return installFrom(authoring, resolve(source), basename(resolve(source)));
  }
  return withClone({ url: source }, { isHost }, async (clone) =>
    installFrom(authoring, await clone.checkOut(), clone.url.name),
  );
}

async function installFrom(
  { library, grader }: AuthoringParts,
  root: string,
  sourceName: string,
): Promise<Puzzle[]> {
  const isMiniNightmare = existsSync(join(root, MINI_NIGHTMARE));
  const folders = await findPuzzles(isMiniNightmare ? join(root, MINI_NIGHTMARE) : root);
  if (!folders.length)
    throw new Refusal(
      `There is no puzzle in ${sourceName}. One is a folder with puzzle.json, or a debug-gym task: test.py beside NAME_code.py or .debugignore.`,
    );
  const license = await readRegularFile(join(root, 'LICENSE'));

  const credit = isMiniNightmare ? `Mini-nightmare, from ${sourceName}` : sourceName;
  const { puzzles: present } = await library.list();

  const install = async (folder: string): Promise<Puzzle> => {
    const name = folder === root ? basename(sourceName) : basename(folder);
    const isTask = !existsSync(join(folder, 'puzzle.json'));
    const { fields, parts } = await (isTask
      ? readTask(name, folder, credit, grader)
      : readPuzzle(name, folder));
    const hasSameFiles = async (old: Puzzle): Promise<boolean> =>
      Revision.of((await old.read()).files).id === Revision.of(parts.files).id;

    // A debug-gym task has no description of its own, so keep what the host wrote for it.
    const known = isTask && present.find(({ id, isAdded }) => isAdded && id === name);
    if (known && (await hasSameFiles(known)))
      return library.replace(name, (target) =>
        known.copyTo(target, { needsNetwork: fields.needsNetwork }),
      );

    const tour = await readRegularFile(join(folder, 'tour.json'));
    const fill = async (target: string): Promise<void> => {
      await Puzzle.write(target, fields, parts);
      if (license) await writeFile(join(target, 'LICENSE'), license);
      if (tour) await writeFile(join(target, 'tour.json'), tour);
    };
    return library.add(name, fill, async (old, isRemoved) => {
      const [was, is] = [old.manifest.credit, fields.credit].map(originOf);
      // A matching title is not enough to inherit a removed puzzle's id and results.
      const hasSameOrigin = was === is && (is !== undefined || !isRemoved);
      return (hasSameOrigin && old.manifest.title === fields.title) || hasSameFiles(old);
    });
  };
  // Wait for all of them, even after a failure, since the caller then deletes the clone.
  const results = await Promise.allSettled(folders.map(install));
  return results.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
}

/** Normalizes a credit, so that a repository's URL, clone and unpacked zip compare equal. */
function originOf(credit?: string): string | undefined {
  if (/^mini.nightmare\b/i.test(credit ?? '')) return MINI_NIGHTMARE;
  return credit?.replace(/^.*\/|-(main|master)$/g, '').toLowerCase();
}

/** Ignores symbolic links, which in an untrusted repository could point at any local file. */
async function readRegularFile(file: string): Promise<Buffer | undefined> {
  return (await lstat(file).catch(() => undefined))?.isFile() ? readFile(file) : undefined;
}

async function findPuzzles(folder: string, depth = 0): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const has = (pattern: RegExp): boolean =>
    entries.some((entry) => entry.isFile() && pattern.test(entry.name));
  if (
    has(/^puzzle\.json$/) ||
    (has(/^test\.py$/) && has(/_code\.py$|^\.debug(ignore|readonly)$/))
  ) {
    const link = entries.find(
      (entry) => entry.isSymbolicLink() && /^(files|hidden|solution)$/.test(entry.name),
    );
    if (link)
      throw new Refusal(`${join(basename(folder), link.name)} is a link, and must be a folder.`);
    return [folder];
  }
  const found = [];
  for (const entry of depth < MAX_DEPTH ? entries : [])
    if (entry.isDirectory() && !isSkippedFolder(entry.name))
      found.push(...(await findPuzzles(join(folder, entry.name), depth + 1)));
  return found;
}

async function readPuzzle(name: string, folder: string) {
  const puzzle = await Puzzle.load(name, folder);
  return { fields: puzzle.manifest, parts: await puzzle.read() };
}

async function readTask(name: string, folder: string, credit: string, grader: Grader) {
  const files = await readTree(folder);
  const fields = {
    format: PUZZLE_FORMAT,
    title: name.replaceAll(/[_-]+/g, ' ').replace(/^./, (first) => first.toUpperCase()),
    story: 'A debug-gym task. Its tests fail: find out why, and fix the code.',
    run: DEBUG_GYM_RUN,
    credit,
    needsNetwork: await grader.needsNetwork(Revision.of(files), DEBUG_GYM_RUN),
  } as const;
  return { fields, parts: { files, executable: await readExecutables(folder) } };
}
