import { existsSync, statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { join } from 'shlex';
import type { NewSessionLinks } from '@/lib/contract/api';
import { pathOf } from '@/lib/contract/client';
import { pythonVersion } from '@/lib/contract/routes/sessions';
import { setupFields } from '@/lib/contract/setup';
import { isPython } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { withServerProgress } from '@/lib/server-progress';
import { formatBytes, plural, shorten } from '@/lib/text';
import { base64Of, chunksOf, objectOf } from '@/server/1-core/json-writer';
import type { InitialFiles } from '@/server/7-session/new-history';
import { isGitUrl, parseGitUrl } from '@/server/8-features/git/url';
import { readProject } from '@/server/8-features/uploads/folder';
import { sessionFromFiles } from '@/server/8-features/uploads/own-code';
import { readZip } from '@/server/8-features/uploads/zip';
import type { Settings } from '../settings';
import { watchCheckout } from './checkout/watch';
import { announceSession } from './links';
import { ownServer } from './own-server';
import { withProgress } from './progress';
import { CommandFailure, EXIT, Remote } from './remote';

export interface OpenFlags {
  server?: string;
  ref?: string;
  install?: boolean;
  pythonVersion?: string;
  dataset?: string;
  showTests?: boolean;
  watch?: boolean;
  seconds?: string;
  ignore: boolean;
  open: boolean;
}

/** Opens a new session, on the server that is running or on one that this starts. */
export async function openCommand(
  settings: Settings,
  source: string,
  command: string[],
  flags: OpenFlags,
): Promise<void> {
  checkFlags(source, flags);
  const seconds = flags.seconds === undefined ? undefined : secondsIn(flags.seconds);
  // One argument is a whole command in quotes.
  const run = command.length > 1 ? join(command) : command[0];
  const { install, pythonVersion: python } = flags;
  const body = { ...(await describeSource(source, run, flags)), run, seconds, install, python };
  const remote = flags.server ? Remote.at(flags.server) : (await ownServer(settings)).remote;
  const links = await createSession(remote, await encode(body));
  await announceSession(remote, links, flags.open);
  if (flags.watch) await watchCheckout(remote, links.id, source, { usesGitignore: flags.ignore });
}

function checkFlags(source: string, flags: OpenFlags): void {
  const { dataset, ref, install, pythonVersion: python, showTests, watch } = flags;
  if (python !== undefined && !pythonVersion.safeParse(python).success)
    throw new CommandFailure(`--python-version must be a version such as 3.9, not "${python}".`);
  if (showTests && dataset === undefined)
    throw new CommandFailure('--show-tests is for a benchmark task, so it needs --dataset.');
  if (dataset !== undefined && (ref || install || python))
    throw new CommandFailure(
      'A benchmark task brings its own code and environment, so --dataset takes no --ref, --install or --python-version.',
    );
  const isFolder = statSync(source, { throwIfNoEntry: false })?.isDirectory();
  if (watch && (dataset !== undefined || ref !== undefined || !isFolder))
    throw new CommandFailure(
      '--watch needs a folder on this machine. Check the code out, and open that folder.',
    );
}

function secondsIn(text: string): number {
  const { data } = setupFields.seconds.safeParse(Number(text));
  if (data) return data;
  throw new Refusal(`--seconds must be a number from 1 up, not "${text}".`);
}

/** Checks what it can before a server is started for it. */
async function describeSource(source: string, run: string | undefined, flags: OpenFlags) {
  const { dataset, ref, showTests } = flags;
  if (dataset !== undefined) {
    const tests = showTests ? ('shown' as const) : undefined;
    return {
      benchmark: { dataset: existsSync(dataset) ? resolve(dataset) : dataset, id: source, tests },
    };
  }
  const isLocal = existsSync(source);
  if (ref !== undefined || (!isLocal && isGitUrl(source))) {
    const url = isLocal ? resolve(source) : source;
    parseGitUrl(url, true);
    return { git: { url, ref } };
  }

  const { files, executable, leftOut, project, folder } = await withProgress(
    () => read(source, flags.ignore),
    'Reading the files',
  );
  await sessionFromFiles({ files }, { run }, true, folder);
  const size = formatBytes([...files.values()].reduce((sum, { length }) => sum + length, 0));
  const promise = flags.watch ? '' : ' The originals are not changed.';
  console.log(`Copying ${plural(files.size, 'file')} (${size}).${promise}`);
  if (leftOut.length) console.log(`Left out: ${shorten(leftOut.join(', '), 400)}`);
  const title = shorten(basename(resolve(source)), 100);
  return { files, executable, title, project, folder };
}

/** A file at a time, since a large project's JSON is longer than a string can be. */
function encode({
  files,
  ...rest
}: {
  files?: InitialFiles['files'];
  run?: string;
}): Promise<Buffer> {
  const entries = [...(files ?? [])].map(
    ([path, content]) => [path, objectOf([['base64', base64Of(content)]])] as const,
  );
  const fields = Object.entries({ ...rest, files: files && objectOf(entries) });
  return buffer(chunksOf(objectOf(fields.filter(([, value]) => value !== undefined))));
}

/** Shows the server's steps and its log meanwhile. Ctrl-C cancels the work there too. */
async function createSession(remote: Remote, body: Buffer): Promise<NewSessionLinks> {
  const cancelling = new AbortController();
  const cancel = (): void => cancelling.abort();
  process.once('SIGINT', cancel);
  let printed = 0;
  try {
    return await withProgress(
      (show, print) =>
        withServerProgress(
          remote.api,
          (query) =>
            remote.json<NewSessionLinks>('POST', pathOf('POST /sessions', { query }), body),
          ({ step, log }) => {
            print(log.slice(printed));
            printed = log.length;
            if (step) show(step);
          },
          cancelling.signal,
        ),
      'Opening the session',
    );
  } catch (error) {
    throw cancelling.signal.aborted ? new CommandFailure('Cancelled.', EXIT.failed) : error;
  } finally {
    process.off('SIGINT', cancel);
  }
}

async function read(
  path: string,
  usesGitignore: boolean,
): Promise<InitialFiles & { leftOut: string[]; project: boolean; folder?: string }> {
  const status = await stat(path).catch(() => undefined);
  if (!status) throw new Refusal(`There is no file or folder ${path}.`);
  const name = basename(resolve(path));
  if (status.isDirectory())
    return { ...(await readProject(path, usesGitignore)), project: true, folder: name };
  const content = await readFile(path);
  if (isPython(path))
    return {
      files: new Map([[name, content]]),
      executable: status.mode & 0o100 ? [name] : [],
      leftOut: [],
      project: false,
    };
  const { folder = name.replace(/\.zip$/i, ''), ...first } = await readZip(content);
  return { ...first, leftOut: [], project: true, folder };
}
