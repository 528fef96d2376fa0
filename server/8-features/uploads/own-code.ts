import { z } from 'zod';
import { ownCode, uploadedFile } from '@/lib/contract/routes/sessions';
import { MAX_TITLE_CHARS, type Setup } from '@/lib/contract/setup';
import { FILE_LIMITS } from '@/lib/files/limits';
import { normalizeFilePath } from '@/lib/files/paths';
import { isNotebook } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { checkRunCommand } from '@/lib/running/check-run-command';
import { DEBUG_GYM_RUN, inferRun, isTestFile } from '@/lib/running/infer-run';
import { isPytestConfig } from '@/lib/running/pytest-config';
import { renameInCommand } from '@/lib/running/rename-in-command';
import { PROJECT_SECONDS } from '@/lib/running/time-limit';
import { shorten } from '@/lib/text';
import { parseOrThrow } from '@/server/1-core/errors';
import { pace } from '@/server/1-core/pace';
import { decodeFile, decodeText, encodeText } from '@/server/1-core/text-file';
import type { InitialFiles } from '@/server/7-session/new-history';
import type { NewSession } from '@/server/7-session/sessions';
import { packageNameOf } from './package-folder';
import { readZip } from './zip';

const MAX_PASTED_FILES = 10;

type OwnCode = Omit<z.infer<typeof ownCode>, 'files' | 'zip'> & {
  files: Map<string, Buffer>;
  zip?: Buffer;
};

/** Validates as `ownCode` does, but yields to the event loop between files. `body.zip` is already bytes. */
export async function parseOwnCode(body: Record<string, unknown>, what: string): Promise<OwnCode> {
  const { files: given = {}, zip } = body;
  const hasFiles = typeof given === 'object' && given !== null && !Array.isArray(given);
  const rest = { ...body, files: hasFiles ? {} : given, zip: Buffer.isBuffer(zip) ? '' : zip };
  const fields = parseOrThrow(ownCode, rest, what);
  const files = new Map<string, Buffer>();
  for (const [name, each] of Object.entries(given as object)) {
    await pace();
    const value = uploadedFile.safeParse(each).data ?? refuseFile(name, each, what);
    const path = normalizeFilePath(name);
    if (files.has(path)) throw new Refusal(`The file ${path} is given twice.`);
    files.set(
      path,
      typeof value === 'string' ? encodeText(path, value) : Buffer.from(value.base64, 'base64'),
    );
  }
  const executable = fields.executable?.map(normalizeFilePath);
  const stray = executable?.find((path) => !files.has(path));
  if (stray) throw new Refusal(`"executable" names ${stray}, which is not among "files".`);
  return { ...fields, files, executable, zip: zip as Buffer | undefined };
}

function refuseFile(name: string, value: unknown, what: string): never {
  const place = `files.${name}`;
  return parseOrThrow(z.object({ [place]: uploadedFile }), { [place]: value }, what) as never;
}

/** `folder` is the name of the one that held the files. */
export async function sessionFromOwnCode(
  { files, executable, zip, folder, project, ...fields }: Omit<OwnCode, 'install' | 'python'>,
  hasPytest: boolean,
): Promise<{ session: NewSession; folder?: string }> {
  const { folder: top = folder, ...first } = zip ? await readZip(zip) : { files, executable };
  const isProject = project ?? (zip !== undefined || looksLikeProject([...first.files.keys()]));
  const seconds = fields.seconds ?? (isProject ? PROJECT_SECONDS : undefined);
  const session = await sessionFromFiles(first, { ...fields, seconds }, hasPytest, top);
  return { session, folder: top };
}

function checkNotebook(path: string, content: Buffer = Buffer.alloc(0)): void {
  if (decodeFile(path, content)?.notebookJson === undefined)
    throw new Refusal(
      `${path} is no notebook of version 4: JSON with a list of "cells". Open it in Jupyter and save it again. If it came from a web page, download the raw file.`,
    );
}

function looksLikeProject(paths: string[]): boolean {
  return paths.length > MAX_PASTED_FILES || paths.some((path) => path.includes('/'));
}

export async function sessionFromFiles(
  { files, executable }: InitialFiles,
  fields: Partial<Setup>,
  hasPytest: boolean,
  folder?: string,
): Promise<NewSession> {
  // These two files count only at the root, so a folder that has them is never moved into a package.
  const hasRules = files.has('.debugignore') || files.has('.debugreadonly');
  const mayBePackage = folder !== undefined && !hasRules && files.has('__init__.py');
  const name = mayBePackage && (await packageNameOf(folder, await sourcesOf(files)));
  if (name) {
    const renames = new Map([...files.keys()].map((path) => [path, `${name}/${path}`]));
    const inside = new Map([...files].map(([path, content]) => [`${name}/${path}`, content]));
    const run = fields.run && renameInCommand(fields.run, renames, [...inside.keys()]);
    return sessionFromFiles(
      { files: inside, executable: executable?.map((path) => `${name}/${path}`) },
      { ...fields, run, title: fields.title ?? shorten(name, MAX_TITLE_CHARS) },
      hasPytest,
    );
  }
  if (!files.size && !fields.run)
    throw new Refusal('There are no files. Give at least one Python file.');

  const isTask = files.has('test.py') && hasRules;
  const run =
    fields.run ??
    (isTask && hasPytest ? DEBUG_GYM_RUN : undefined) ??
    inferRun(await sourcesOf(files), hasPytest);
  const script = checkRunCommand(run, [...files.keys()]);
  if (script && isNotebook(script)) checkNotebook(script, files.get(script));
  const mainFile =
    script ?? [...files.keys()].find((path) => path.endsWith('.py') && !isTestFile(path));
  const title = fields.title ?? shorten(mainFile ?? run, MAX_TITLE_CHARS);
  const input = fields.input || undefined;
  return {
    files,
    executable,
    setup: { ...fields, title, run, input, include: fields.include ?? [] },
  };
}

/** The text of the Python files and of those that can configure pytest, and the notebooks' names. */
async function sourcesOf(files: ReadonlyMap<string, Buffer>): Promise<Map<string, string>> {
  const sources = new Map<string, string>();
  for (const [path, bytes] of files) {
    if ((path.endsWith('.py') || isPytestConfig(path)) && bytes.length <= FILE_LIMITS.textBytes)
      sources.set(path, decodeText(bytes)?.text ?? '');
    else if (isNotebook(path)) sources.set(path, '');
    await pace();
  }
  return sources;
}
