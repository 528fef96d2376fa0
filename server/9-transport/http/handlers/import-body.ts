import type { Context } from 'hono';
import type { Store } from '@/server/2-store/store';
import { importFile, type Importer } from '@/server/8-features/formats/import';
import {
  MAX_SESSION_FILE_BYTES,
  MAX_WHOLE_FILE_BYTES,
} from '@/server/8-features/formats/session-file/limits';
import { OPENING_BYTES, opensAsSessionFile } from '@/server/8-features/formats/session-file/read';
import { bodyChunks, readBytes } from '../request';

/** Returns the new session's id. A session file is read as it arrives, and any other file whole. */
export async function importBody(
  store: Store,
  context: Context,
  importer: Importer,
): Promise<string> {
  const chunks = bodyChunks(context, MAX_SESSION_FILE_BYTES);
  let start = Buffer.alloc(0);
  for (let next; start.length < OPENING_BYTES && !(next = await chunks.next()).done;)
    start = Buffer.concat([start, next.value]);
  if (!opensAsSessionFile(start)) {
    await chunks.return(undefined);
    const rest = await readBytes(context, MAX_WHOLE_FILE_BYTES);
    return importFile(store, Buffer.concat([start, rest]), importer);
  }

  async function* whole(): AsyncGenerator<Buffer> {
    yield start;
    yield* chunks;
  }
  try {
    return await importFile(store, whole(), importer);
  } catch (error) {
    // A browser shows no answer until it has sent the whole body.
    while (!(await chunks.next()).done);
    throw error;
  }
}
