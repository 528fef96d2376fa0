import { TERMINALS } from '@/lib/contract/constants';
import type { SessionEvent } from '@/lib/contract/events';
import { changeBetween, type ManifestChange, type ManifestEntry } from '@/lib/files/manifest';
import { Refusal } from '@/lib/refusal';
import { pace } from '@/server/1-core/pace';
import type { Output } from '@/server/2-store/contents';
import type { Session } from './session';

/** A session's events and terminal output up to a step. Forks and exports start from this. */
export interface Archive {
  events: SessionEvent[];
  output: Output[];
}

/** The revisions and blobs that a list of events refers to. */
export interface FileHistory {
  /** Each as a change to the one before. `listBytes` is the size of its whole manifest in JSON. */
  revisions: (ManifestChange & { id: string; listBytes: number })[];
  /** By hash, in the order of their first use. `like` is the version that it replaced. */
  blobs: Map<string, { path: string; size: number; like?: string }>;
}

export async function eventsOf({ log }: Session, lastStep: number): Promise<SessionEvent[]> {
  const events: SessionEvent[] = [];
  while (events.length < lastStep) {
    await pace();
    const page = await log.read(events.length);
    if (!page.length) throw new Refusal('This session has been deleted.');
    events.push(...page);
  }
  return events.slice(0, lastStep);
}

export async function archiveOf(session: Session, lastStep: number): Promise<Archive> {
  const { offsets } = await session.log.eventAt(lastStep);
  const [events, { terminals }] = [await eventsOf(session, lastStep), session.workbench];
  const output: Output[] = [];
  for (const terminal of TERMINALS)
    for (const chunk of await terminals[terminal].storedOutput(0, offsets[terminal]))
      output.push({ terminal, ...chunk });
  return { events, output };
}

/** The first step that refers to each revision. */
export function revisionsIn(events: SessionEvent[]): Map<string, number> {
  const steps = new Map<string, number>();
  for (const event of events) {
    const { type } = event;
    if (type !== 'created' && type !== 'files' && type !== 'snapshot' && type !== 'output')
      continue;
    for (const id of event.type === 'files' ? [event.parent, event.revision] : [event.revision])
      if (!steps.has(id)) steps.set(id, event.step);
  }
  return steps;
}

export function revisionAfter(events: SessionEvent[]): string | undefined {
  return events.findLast((event) => event.type === 'created' || event.type === 'files')?.revision;
}

export async function contentOf({ store }: Session, hash: string): Promise<Buffer> {
  const content = await store.readBlob(hash);
  if (content) return content;
  throw new Refusal('This session has been deleted.');
}

export function recordingsIn(events: SessionEvent[]): string[] {
  return events.flatMap((event) => (event.type === 'recorded' ? event.recording.id : []));
}

/** The first revision is given as a change to `start`, or else to no files. */
export async function fileHistoryOf(
  { store, workbench: { workspace } }: Session,
  events: SessionEvent[],
  start?: string,
): Promise<FileHistory> {
  const history: FileHistory = { revisions: [], blobs: new Map() };
  const manifestOf = async (id: string) => (await workspace.revision(id)).manifest;
  const files = new Map((start ? await manifestOf(start) : []).map((each) => [each.path, each]));
  const bytesOf = (entry?: ManifestEntry): number =>
    entry ? Buffer.byteLength(JSON.stringify(entry)) + 1 : 0;
  let [last, listBytes] = [start ?? null, 0];
  for (const id of revisionsIn(events).keys()) {
    if (id === start) continue;
    await pace();
    const stored = await store.readChange(id);
    const { changed, removed } =
      stored?.base === last
        ? stored
        : changeBetween(last ? await manifestOf(last) : [], await manifestOf(id));
    for (const entry of changed) {
      const old = files.get(entry.path);
      if (!history.blobs.has(entry.hash) && old?.hash !== entry.hash)
        history.blobs.set(entry.hash, { path: entry.path, size: entry.size, like: old?.hash });
      listBytes += bytesOf(entry) - bytesOf(old);
    }
    for (const path of removed) {
      listBytes -= bytesOf(files.get(path));
      files.delete(path);
    }
    for (const entry of changed) files.set(entry.path, entry);
    history.revisions.push({ id, changed, removed, listBytes });
    last = id;
  }
  return history;
}
