import type { Actor } from '@/lib/contract/actor';
import type { SessionEvent } from '@/lib/contract/events';
import { NO_PROGRESS } from '@/lib/history/progress';
import type { ListedFiles, NewRevision } from '../contents';
import { nextRevision } from '../revision';
import type { Digest, Link, Origin, SessionStore, Store, StoredClass, Student } from '../store';

/** An empty store. `reopen` closes it and opens the same database again, as a restart does. */
export type NewStore = () => Promise<{ store: Store; reopen(): Promise<Store> }>;

export const ADA: Actor = { kind: 'human', name: 'Ada', id: 'ada', colour: 1 };

export const timeAt = (second: number): string => new Date(second * 1000).toISOString();

export function eventAt(step: number, text = `step ${step}`): SessionEvent {
  return {
    step,
    at: timeAt(step),
    actor: ADA,
    offsets: { pdb: 0, shell: 0 },
    type: 'message',
    text,
    toAgent: false,
  };
}

export function digestAt(steps: number, more?: Partial<Digest>): Digest {
  const state = { solved: false, status: 'untested', progress: NO_PROGRESS } as const;
  return { title: 'A session', updatedAt: timeAt(steps), steps, ...state, ...more };
}

export function linkTo(sessionId: string, role: Link['role'], through: string[] = []): Link {
  return { token: `${role} of ${sessionId}`, sessionId, role, through };
}

export function revisionOf(files: Record<string, string>, parent?: ListedFiles): NewRevision {
  const edits = Object.entries(files).map(([path, text]) => [path, Buffer.from(text)] as const);
  return nextRevision(parent?.manifest ?? [], new Map(edits));
}

/** A session of one step. */
export async function addSession(
  store: Store,
  id: string,
  summary?: Partial<Digest> & Origin,
  links: Link[] = [],
): Promise<SessionStore> {
  const unfinished = await store.beginSession(id);
  await unfinished.addEvents([eventAt(1)]);
  await unfinished.finish({ ...digestAt(1), ...summary }, links);
  return store.session(id);
}

/** A fork with one step of its own, whose text is its id. */
export async function addFork(
  store: Store,
  id: string,
  session: string,
  step: number,
  recordings: string[] = [],
): Promise<SessionStore> {
  const { family = session } = await store.session(session).origin();
  const unfinished = await store.beginSession(id, { session, step, recordings });
  await unfinished.addEvents([eventAt(step + 1, id)]);
  await unfinished.finish({ ...digestAt(step + 1), family, parent: session, forkedAt: step }, []);
  return store.session(id);
}

export function append(session: SessionStore, step: number, text?: string): Promise<void> {
  return session.appendEvent(eventAt(step, text), digestAt(step));
}

export function classOf(code: string, second = 0): StoredClass {
  const settings: StoredClass['settings'] = {
    title: 'Débogage',
    puzzles: ['one', 'two'],
    size: 30,
    agent: 'unlock',
    attempts: 3,
    model: 'builtin',
    classTokens: null,
    studentTokens: 1000,
    isPaused: false,
    isClosed: false,
  };
  return { code, settings, owner: null, presenting: null, createdAt: timeAt(second) };
}

export function studentOf(id: string, code: string): Student {
  return {
    id,
    code,
    name: id,
    colour: 2,
    token: `${id}'s`,
    identity: null,
    email: null,
    handRaisedAt: null,
    tokens: 0,
    cost: 0,
  };
}

export const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id);
