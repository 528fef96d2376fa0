import type { SessionEvent } from '@/lib/contract/events';
import { Refusal } from '@/lib/refusal';
import type { Origin, Store, UnfinishedSession } from '@/server/2-store/store';
import { listOf, type Json } from '@/server/6-agents/outside/dialects/dialect';
import { newLinks } from '@/server/7-session/links';
import { digestOf, newSessionId } from '@/server/7-session/new-history';
import { importedForkId } from '../comparisons/contenders';
import { parseJsonFile, unknownFile } from './json-file';
import { TRAJECTORY_FORMATS } from './registry';
import {
  inOrder,
  opensAsSessionFile,
  readSessionFile,
  withJsonReader,
  type ImportedSession,
  type ImportTarget,
} from './session-file/read';
import { eventsOfTrajectory, NO_FILES } from './trajectories/trajectory';

interface Imported extends ImportedSession {
  id: string;
  store: UnfinishedSession;
  origin: Origin & { parent?: string; forkedAt?: number };
}

export interface Importer {
  owner?: Origin['owner'];
  /** Throws if they may not have a session with these steps. */
  check?(events: SessionEvent[]): Promise<void>;
}

/** The checks that need no store. Of a session file, it checks only that the JSON is complete. */
export async function checkImport(file: Buffer): Promise<void> {
  if (!opensAsSessionFile(file)) return void (await parseWhole(file));
  await withJsonReader(file, async (reader) => {
    for (const keys = reader.keys(); !(await keys.next()).done;) await reader.skip();
  });
}

/**
 * Stores a session, with the forks of its comparisons, and returns its id. `source` may be a stream
 * only if it passes `opensAsSessionFile`. If the file is refused, nothing stays stored.
 */
export async function importFile(
  store: Store,
  source: Buffer | AsyncIterable<Buffer>,
  { owner, check }: Importer = {},
): Promise<string> {
  const isOther = Buffer.isBuffer(source) && !opensAsSessionFile(source);
  const file = isOther ? await parseWhole(source) : { sessionFile: source };
  const id = newSessionId();
  const main: Imported = { id, store: await store.beginSession(id), events: [], origin: {} };
  const all = [main];
  const fork: ImportTarget['fork'] = async (named, step, recordings) => {
    const forkId = importedForkId(id, named);
    const copy = {
      id: forkId,
      store: await store.beginSession(forkId, { session: id, step, recordings }),
      events: main.events.slice(0, step),
      origin: { family: id, parent: id, forkedAt: step },
    };
    all.push(copy);
    return copy;
  };

  try {
    if ('events' in file) {
      await main.store.addRevision(NO_FILES, 1);
      await main.store.addEvents((main.events = file.events));
    } else await readSessionFile(file.sessionFile, { main, fork });
    for (const { events } of all) await check?.(events);
    for (const { id: each, store: unfinished, events, origin } of all) {
      const forkedBy = origin.forkedAt ? events[origin.forkedAt]?.actor.name : undefined;
      await unfinished.finish(
        { ...(await digestOf(events)), ...origin, owner, forkedBy, importedSteps: events.length },
        newLinks(each),
      );
    }
    return id;
  } catch (error) {
    for (const each of all.reverse()) await each.store.discard();
    throw error;
  }
}

/** A trajectory as events, or a session file with its keys in the order that its reader needs. */
export async function parseWhole(
  bytes: Buffer,
): Promise<{ events: SessionEvent[] } | { sessionFile: Buffer }> {
  const file = await parseJsonFile(bytes);
  if (file.format === 'sidestep') return { sessionFile: inOrder(file) };
  const readers = await Promise.all(Object.values(TRAJECTORY_FORMATS).map((load) => load()));
  const readerOf = (value: Json) => readers.find(({ matches }) => matches(value));
  const trajectory = readerOf(file)?.read(file);
  if (trajectory?.turns.length) return { events: eventsOfTrajectory(trajectory) };
  if (trajectory) throw new Refusal(`This ${trajectory.format} file has no steps.`);
  if (listOf(file).some(readerOf))
    throw new Refusal('This file holds a list of runs. Put each in a file of its own.');
  throw unknownFile('This JSON is of no known format.');
}
