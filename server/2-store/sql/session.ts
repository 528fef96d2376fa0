import { and, eq, gt, gte, lt, lte, sql } from 'drizzle-orm';
import type { SessionEvent } from '@/lib/contract/events';
import { pace } from '@/server/1-core/pace';
import type { Lease } from '../cluster';
import type { Output, SessionWriter } from '../contents';
import { storageFault } from '../faults';
import type { SessionStore } from '../store';
import { first, firstOf, lesser, placeholders, prepareBatch, type Connection } from './connection';
import { fileStores } from './files';
import type { RecordingsOf } from './recordings';

/** Access to one session's rows: `unfinished` while it is being created, and `live` afterwards. */
export function sessionStores(
  connection: Connection,
  recordingsOf: RecordingsOf,
): (
  sessionId: string,
  lease?: Lease,
) => { live: SessionStore; unfinished: Omit<SessionWriter, 'discard'> } {
  const { db, disk } = connection;
  const { drafts, events, lineage, sessions, terminalOutput } = connection.tables;
  const filesOf = fileStores(connection);
  const given = placeholders('sessionId', 'after', 'last');
  const insertEvent = db.insert(events).values(placeholders('sessionId', 'step', 'event'));
  const addEvent = prepareBatch(insertEvent);
  const appendEvent = prepareBatch(
    insertEvent,
    db
      .update(sessions)
      .set(placeholders('title', 'updatedAt', 'steps', 'solved', 'status', 'puzzle', 'progress'))
      .where(eq(sessions.id, given.sessionId)),
  );
  const insertOutput = prepareBatch(
    db
      .insert(terminalOutput)
      .values(placeholders('sessionId', 'terminal', 'offset', 'cols', 'rows', 'content'))
      .onConflictDoNothing(),
  );
  // As one text, because handing over a row costs the driver more than parsing it does.
  const eventPage = firstOf(
    db
      .select({ all: sql<string | null>`string_agg(${events.event}, ',')` })
      .from(lineage)
      .crossJoin(events)
      .where(
        and(
          eq(lineage.sessionId, given.sessionId),
          eq(events.sessionId, lineage.source),
          gt(events.step, given.after),
          lte(events.step, lesser(lineage.lastStep, given.last)),
        ),
      ),
  );
  const lastStep = firstOf(
    db.select({ steps: sessions.steps }).from(sessions).where(eq(sessions.id, given.sessionId)),
  );

  return (sessionId, lease) => {
    const writer = connection.writerFor(lease);
    const { family, importedSteps, environment, studentId, guest, owner } = sessions;
    const { offset, cols, rows, content } = terminalOutput;
    const isThis = eq(sessions.id, sessionId);
    const { addRevision, addBlobs, ...reader } = filesOf(sessionId, writer);
    const recordings = recordingsOf(sessionId, writer);
    const isOutputOf = (terminal: string) =>
      and(eq(terminalOutput.sessionId, sessionId), eq(terminalOutput.terminal, terminal));
    const rowOf = ({ text, ...chunk }: Output) => ({
      sessionId,
      content: Buffer.from(text),
      ...chunk,
    });

    const live: SessionStore = {
      origin: async () =>
        (await first(
          db
            .select({ family, importedSteps, environment, studentId, guest, owner })
            .from(sessions)
            .where(isThis),
        )) ?? {},
      setEnvironment: (changed) =>
        writer.run(prepareBatch(db.update(sessions).set({ environment: changed }).where(isThis))),
      checkRoom: async () => disk.checkRoom(),
      appendEvent: (event, { puzzle = null, ...summary }) =>
        writer
          .run(appendEvent, { sessionId, step: event.step, event, puzzle, ...summary })
          .catch((error: unknown) => {
            // The step may have been stored all the same, so the history has to be read again.
            if (!storageFault(error)) lease?.lose();
            throw error;
          }),
      async readEvents(after, limit) {
        const row = await eventPage({ sessionId, after, last: after + limit });
        const page = JSON.parse(`[${row?.all ?? ''}]`) as SessionEvent[];
        return page.sort((a, b) => a.step - b.step);
      },

      ...reader,
      async addRevision({ blobs, ...revision }, parent) {
        // The next step is the first that can refer to this revision.
        const step = ((await lastStep({ sessionId }))?.steps ?? 0) + 1;
        const before = new Map(parent?.manifest.map(({ path, hash }) => [path, hash]));
        const replaced = new Map(
          revision.manifest
            .filter(({ hash }) => blobs.has(hash))
            .map(({ path, hash }) => [hash, before.get(path)]),
        );
        await addBlobs(
          [...blobs].map(([hash, content]) => ({ hash, content, like: replaced.get(hash), step })),
        );
        await addRevision(revision, step, parent);
      },

      async saveDraft(draft) {
        await writer.run(
          prepareBatch(
            db
              .insert(drafts)
              .values({ sessionId, ...draft })
              .onConflictDoUpdate({ target: [drafts.sessionId, drafts.path], set: draft }),
          ),
        );
      },
      readDrafts: () => db.select().from(drafts).where(eq(drafts.sessionId, sessionId)),

      async appendOutput(terminal, chunk, keepFrom) {
        await writer.run(insertOutput, rowOf({ terminal, ...chunk }));
        if (keepFrom > 0)
          await writer.run(
            prepareBatch(
              db.delete(terminalOutput).where(and(isOutputOf(terminal), lt(offset, keepFrom))),
            ),
          );
      },
      async readOutput(terminal, from = 0, to = Number.MAX_SAFE_INTEGER) {
        const chunks = await db
          .select({ offset, cols, rows, content })
          .from(terminalOutput)
          .where(and(isOutputOf(terminal), gte(offset, from), lt(offset, to)))
          .orderBy(offset);
        return chunks.map(({ content, ...chunk }) => ({ ...chunk, text: content.toString() }));
      },

      ...recordings,
    };

    const unfinished: Omit<SessionWriter, 'discard'> = {
      ...reader,
      addRevision,
      addBlobs,
      async addEvents(added) {
        const sizes = new Map<SessionEvent, number>();
        for (const event of added) {
          sizes.set(event, JSON.stringify(event).length);
          await pace();
        }
        disk.checkRoomFor([...sizes.values()]);
        const rows = added.map((event) => ({ sessionId, step: event.step, event }));
        await writer.inPieces(addEvent, rows, ({ event }) => sizes.get(event) ?? 0);
      },
      addRecording: (id, content) => recordings.addRecording(id, content, Infinity),
      async addOutput(output) {
        disk.checkRoomFor(output.map(({ text }) => text.length));
        await writer.inPieces(insertOutput, output.map(rowOf), (row) => row.content.length);
      },
    };
    return { live, unfinished };
  };
}
