import { promisify } from 'node:util';
import { inflate } from 'node:zlib';
import { z } from 'zod';
import { isPlainPath } from '@/lib/files/paths';
import { TOOL_FOLDERS } from '@/lib/files/selection';
import { MB } from '@/server/1-core/limits';
import type { Sandbox } from '@/server/3-sandbox/sandbox';

// Of one run. The runtime shows no more figures than this either.
export const MAX_FIGURES = 40;
const MAX_FIGURE_BYTES = 8 * MB;
const MAX_FILES = 30;
const MAX_FILE_BYTES = 20 * MB;
const MAX_LISTED = 200;

export interface DrawnFigure {
  title: string;
  png: Buffer;
}

export interface WrittenFiles {
  files: Map<string, Buffer>;
  leftOut: string[];
}

export type Produced = WrittenFiles & { figures: DrawnFigure[] };

export const figureReport = z.object({ type: z.literal('figure'), title: z.string().max(200) });
const listing = z.array(z.object({ path: z.string(), size: z.int() }));

/** A report's body comes compressed. Undefined if it is damaged. */
export function figureOf(title: string, body: Buffer): Promise<DrawnFigure | undefined> {
  return promisify(inflate)(body, { maxOutputLength: MAX_FIGURE_BYTES }).then(
    (png) => ({ title, png }),
    () => undefined,
  );
}

/** Caches and tools' own files, such as .coverage, are no output. */
export function isOutputPath(path: string): boolean {
  return isPlainPath(path) && !/(^|\/)\.|\.py[co]$/.test(path);
}

/** Reads as many as a run may keep, the smallest first. */
export async function readWritten(
  listed: z.infer<typeof listing>,
  read: (path: string, maxBytes: number) => Promise<Buffer>,
): Promise<WrittenFiles> {
  const written: WrittenFiles = { files: new Map(), leftOut: [] };
  let room = MAX_FILE_BYTES;
  const wanted = listed.filter(({ path }) => isOutputPath(path)).sort((a, b) => a.size - b.size);
  for (const { path, size } of wanted.slice(0, MAX_LISTED)) {
    const fits = size <= room && written.files.size < MAX_FILES;
    // A temporary file may be gone by now.
    const content = fits ? await read(path, room).catch(() => undefined) : undefined;
    if (content) written.files.set(path, content);
    else if (!fits) written.leftOut.push(path);
    room -= content?.length ?? 0;
  }
  return written;
}

/** What the run that has just ended wrote to the scratch copy. */
export async function writtenInScratch(sandbox: Sandbox): Promise<WrittenFiles> {
  const request = { type: 'written', skipped: TOOL_FOLDERS, limit: MAX_LISTED };
  const { result } = await sandbox.request({ ...request, folder: 'copy' });
  return readWritten(listing.parse(result), (path, maxBytes) =>
    sandbox.get(`${sandbox.info.folders.copy}/${path}`, maxBytes),
  );
}
