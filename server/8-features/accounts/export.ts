import { readdir, readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { Zip, ZipDeflate } from 'fflate';
import { Refusal } from '@/lib/refusal';
import { chunksOf } from '@/server/1-core/json-writer';
import { pace } from '@/server/1-core/pace';
import type { Store, Student } from '@/server/2-store/store';
import type { Sessions } from '@/server/7-session/sessions';
import type { Classes } from '../classroom/classes';
import { dashboardCsv } from '../classroom/dashboard';
import { dashboardOf } from '../classroom/views';
import { EXPORT_FORMATS } from '../formats/registry';
import type { PuzzleLibrary } from '../puzzles/library';

// Compressing this much holds the thread for a few milliseconds.
const SLICE_BYTES = 128 * 1024;

export interface Sources {
  store: Store;
  sessions: Sessions;
  classes: Classes;
  library: PuzzleLibrary;
}

type Entry = [path: string, content: Iterable<Buffer> | AsyncIterable<Buffer>];

const text = (path: string, content: string): Entry => [path, [Buffer.from(content)]];

/** A zip of all that an account owns, in the forms that a server imports. */
export function exportAccount(
  sources: Sources,
  id: string,
  about: object,
): AsyncGenerator<Uint8Array> {
  return zipOf(entriesOf(sources, id, about));
}

export async function* exportStudent(
  { store, sessions }: Sources,
  { code, id }: Student,
): AsyncGenerator<Uint8Array> {
  const work = await store.classes.listWork(code, id);
  yield* zipOf(
    sessionFiles(
      sessions,
      work.map((each) => each.id),
      id,
    ),
  );
}

async function* zipOf(entries: AsyncIterable<Entry>): AsyncGenerator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const zip = new Zip((error, data) => {
    if (error) throw error;
    ready.push(data);
  });
  for await (const [path, content] of entries) {
    const file = new ZipDeflate(path, { level: 1 });
    zip.add(file);
    for await (const chunk of content)
      for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
        file.push(chunk.subarray(at, at + SLICE_BYTES));
        yield* ready.splice(0);
        await pace();
      }
    file.push(new Uint8Array(), true);
  }
  zip.end();
  yield* ready;
}

async function* entriesOf(sources: Sources, id: string, about: object): AsyncGenerator<Entry> {
  const { store, sessions, classes, library } = sources;
  const held = await store.accounts.holdingsOf(id);
  yield text('account.json', JSON.stringify(about, undefined, 2));
  for (const code of held.classes) {
    const found = await classes.get(code);
    yield text(`classes/${code}.json`, JSON.stringify(found.settings, undefined, 2));
    yield text(`classes/${code}.csv`, dashboardCsv(await dashboardOf(sources, found)));
  }
  const { puzzles, drafts } = await library.list();
  for (const { id: puzzle, folder } of [...puzzles, ...drafts]) {
    if (!held.puzzles.includes(puzzle)) continue;
    for (const file of await readdir(folder, { recursive: true, withFileTypes: true })) {
      const path = join(file.parentPath ?? file.path, file.name);
      const name = relative(folder, path).replaceAll(sep, '/');
      if (file.isFile()) yield [`puzzles/${puzzle}/${name}`, [await readFile(path)]];
    }
  }
  yield* sessionFiles(sessions, held.sessions);
}

async function* sessionFiles(
  sessions: Sessions,
  ids: string[],
  student?: string,
): AsyncGenerator<Entry> {
  for (const each of ids) {
    const session = await sessions.read(each);
    // Students' work is theirs, and the class's CSV has its results.
    if (!session || session.studentId !== student) continue;
    try {
      const file = await EXPORT_FORMATS.sidestep.write(session, { forksIn: async () => [] });
      yield [`sessions/${each}.sidestep.json`, Buffer.isBuffer(file) ? [file] : chunksOf(file)];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      yield text(`sessions/${each}.not-exported.txt`, error.message);
    }
  }
}
