import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import type { SessionEvent } from '@/lib/contract/events';
import { imageTypeOf } from '@/lib/files/images';
import { FILE_LIMITS } from '@/lib/files/limits';
import { spliceBetween } from '@/lib/files/splice';
import { isNotebook } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { REPLAY_DATA_ID, type ReplayData } from '@/lib/replay';
import { base64Of, chunksOf, listOf, objectOf, type TextStream } from '@/server/1-core/json-writer';
import { MB } from '@/server/1-core/limits';
import { packagePath } from '@/server/1-core/package';
import { decodeFile } from '@/server/1-core/text-file';
import {
  archiveOf,
  contentOf,
  eventsOf,
  fileHistoryOf,
  type FileHistory,
} from '@/server/7-session/archive';
import type { Session } from '@/server/7-session/session';
import { sharedSteps, type ContenderForkFinder } from '../comparisons/contenders';
import { replayRecordings } from './replay-recordings';

const MAX_BYTES = 20 * MB;

/** The session screen and the session in one file, which can load nothing and send nothing. */
export async function write(
  session: Session,
  { forksIn }: { forksIn: ContenderForkFinder },
): Promise<TextStream> {
  const [script = '', style = ''] = await Promise.all(['replay.js', 'replay.css'].map(readBuilt));
  const { events, output } = await archiveOf(session, session.log.state.step);
  const { revisions, blobs } = await fileHistoryOf(session, events);
  const forks: [string, TextStream][] = [];
  for (const { contender, fork } of await forksIn(events)) {
    const all = await eventsOf(fork, fork.log.state.step);
    const forkedAt = sharedSteps(all);
    const fields = { forkedAt, events: listOf(all.slice(forkedAt)) };
    forks.push([contender.session, objectOf(Object.entries(fields))]);
  }
  const data: Record<keyof ReplayData, TextStream> = {
    events: listOf(events),
    revisions: listOf(revisions.map(({ id, changed, removed }) => ({ id, changed, removed }))),
    texts: objectOf(textsOf(session, blobs)),
    bytes: objectOf(bytesOf(session, blobs, events)),
    recordings: objectOf(replayRecordings(session, events)),
    output: listOf(output),
    forks: objectOf(forks),
  };
  return pageOf(script, style, objectOf(Object.entries(data)));
}

async function* textsOf(
  session: Session,
  blobs: FileHistory['blobs'],
): AsyncGenerator<[string, ReplayData['texts'][string]]> {
  const textOf = async (hash = ''): Promise<string | undefined> => {
    const { path = '', size = Infinity } = blobs.get(hash) ?? {};
    return size <= FILE_LIMITS.textBytes || isNotebook(path)
      ? decodeFile(path, await contentOf(session, hash))?.text
      : undefined;
  };
  for (const [hash, { like: base = '' }] of blobs) {
    const text = await textOf(hash);
    if (text === undefined) continue;
    const splice = spliceBetween((await textOf(base)) ?? '', text);
    yield [
      hash,
      splice ? { base, ...splice, text: text.slice(splice.head, text.length - splice.tail) } : text,
    ];
  }
}

/** What is viewed or downloaded as it is stored. Runs' outputs come first, the newest of them first. */
async function* bytesOf(
  session: Session,
  blobs: FileHistory['blobs'],
  events: SessionEvent[],
): AsyncGenerator<[string, TextStream]> {
  const outputs = new Set(
    events.flatMap((event) =>
      event.type === 'output' ? [...event.figures, ...event.files].map(({ path }) => path) : [],
    ),
  );
  const all = [...blobs].reverse();
  let room = MAX_BYTES;
  for (const [hash, { size }] of [
    ...all.filter(([, { path }]) => outputs.has(path)),
    ...all.filter(([, { path }]) => !outputs.has(path) && (imageTypeOf(path) || isNotebook(path))),
  ]) {
    if (size > room) continue;
    room -= size;
    yield [hash, base64Of(await contentOf(session, hash))];
  }
}

async function* pageOf(script: string, style: string, data: TextStream): TextStream {
  const scriptHash = createHash('sha256').update(script).digest('base64');
  yield `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-${scriptHash}'; style-src 'unsafe-inline'; font-src data:; img-src data:">
<style>${style}</style>
<body>
<noscript>This is a replay of a Sidestep session. It needs JavaScript.</noscript>
<script type="application/gzip" id="${REPLAY_DATA_ID}">`;
  // A failure reaches the reader of `packed`.
  const packed = pipeline(chunksOf(data), createGzip(), () => {});
  yield* packed.setEncoding('base64') as TextStream;
  yield `</script>
<script>${script}</script>
</html>
`;
}

function readBuilt(name: string): Promise<string> {
  return readFile(packagePath('dist', name), 'utf8').catch(() => {
    throw new Refusal('The replay is not built. Run "npm run build".');
  });
}
