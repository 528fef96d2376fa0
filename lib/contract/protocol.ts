import { z } from 'zod';
import { actor, type Actor, type Role } from './actor';
import { MAX_KEYS_CHARS, MAX_TERMINAL_SIZE, TERMINALS } from './constants';
import { toolResult, type SessionEvent } from './events';
import { count, text } from './fields';
import { cursor, view, type Cursor, type Keyboard, type Person, type View } from './presence';
import type { SessionState } from './session-state';

const terminal = z.enum(TERMINALS);
export type TerminalName = z.infer<typeof terminal>;

export const terminalChunk = z.object({
  offset: count,
  cols: z.int().min(2).max(MAX_TERMINAL_SIZE.cols),
  rows: z.int().min(1).max(MAX_TERMINAL_SIZE.rows),
  text,
});
export type TerminalChunk = z.infer<typeof terminalChunk>;
export type TerminalSize = Pick<TerminalChunk, 'cols' | 'rows'>;

/** Work in progress that people are waiting for. */
export const activity = z.object({
  id: count,
  actor,
  /** The tool at work, or `sandbox` while one starts. */
  kind: text,
  label: text,
  /** How far it has come. */
  detail: text.optional(),
  /** In milliseconds since 1970. */
  startedAt: count,
  canCancel: z.boolean(),
});
export type Activity = z.infer<typeof activity>;

/** What is happening right now. It is not history, and is gone after a restart. */
export interface Live {
  activities: Activity[];
  /** The replies that models are streaming, by run. */
  thinking: Record<string, string>;
  /** The runs that pause at their next point. */
  pausing: string[];
  /** Its place in the queue for a sandbox. `limit` names the limit that is reached, if one is. */
  line?: { place: number; limit: string };
  /** Set in a student's session, and in its forks. */
  inClass?: { code: string; student: string };
  /** The whole class is watching it. */
  isPresented?: boolean;
  /** The ports that the program under pdb listens on, and the requests that it has yet to answer. */
  ports?: number[];
  requests?: string[];
  unsaved: string[];
  keyboards: Record<TerminalName, Keyboard>;
}

export const serverInfo = z.object({
  version: text,
  sandbox: text,
  /** The sites whose pages may show a view link in a frame. */
  embedOrigins: z.array(text).optional(),
});
export type ServerInfo = z.infer<typeof serverInfo>;

export const handshake = z.object({
  version: z.number(),
  session: text,
  token: text,
  /** The last step that the client has. */
  after: count,
  /** The page is inside another site's, where nobody is asked for a name. */
  isEmbedded: z.boolean().optional(),
});

const bytes = z.instanceof(Uint8Array<ArrayBufferLike>);

export const clientMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('action'), tool: text, args: z.unknown() }),
  z.object({
    type: z.literal('watch-terminal'),
    terminal,
    cursor: z.object({ epoch: text, offset: count }).optional(),
  }),
  z.object({ type: z.literal('terminal-ack'), terminal, offset: count }),
  z.object({ type: z.literal('open-shell') }),
  z.object({ type: z.literal('keys'), terminal, text: text.max(MAX_KEYS_CHARS) }),
  z.object({
    type: z.literal('resize'),
    terminal,
    cols: z.int().min(10).max(MAX_TERMINAL_SIZE.cols),
    rows: z.int().min(2).max(MAX_TERMINAL_SIZE.rows),
  }),
  z.object({
    type: z.literal('keyboard'),
    terminal,
    move: z.enum(['ask', 'take', 'give', 'keep']),
  }),
  z.object({ type: z.literal('look'), view }),
  z.object({ type: z.literal('follow'), id: text.max(100).nullable() }),
  z.object({ type: z.literal('cursor'), cursor: cursor.nullable() }),
  z.object({ type: z.literal('open-draft'), path: text }),
  z.object({ type: z.literal('draft-update'), path: text, update: bytes }),
  z.object({ type: z.literal('save') }),
]);

export type ClientMessage = z.infer<typeof clientMessage>;

export const actionResult = toolResult.extend({ step: count });
export type ActionResult = z.infer<typeof actionResult>;

/** The acknowledgement of a client message. */
export type Acknowledgement = { error: string } | { result?: ActionResult };

export type ServerMessage =
  /** `isInCharge` is the host, the account that owns the session, or one of its class's staff. */
  | { type: 'welcome'; you: Actor; role: Role; isInCharge: boolean; server: ServerInfo }
  /** Replaces all that the page has. `events` are the latest few, and `state` includes them. */
  | { type: 'snapshot'; state: SessionState; events: SessionEvent[] }
  | { type: 'people'; people: Person[] }
  | { type: 'view'; id: string; view: View }
  | { type: 'cursor'; actor: Actor; cursor: Cursor | null }
  | { type: 'events'; events: SessionEvent[] }
  /** `now` is the server's time, which the page's clock may be far from. */
  | { type: 'live'; live: Live; now: number }
  /** Replaces the screen. Offsets count UTF-16 units of output, and compare within one epoch. */
  | {
      type: 'terminal-snapshot';
      terminal: TerminalName;
      epoch: string;
      offset: number;
      text: string;
      size: TerminalSize;
    }
  | { type: 'terminal-output'; terminal: TerminalName; offset: number; text: string }
  | { type: 'terminal-size'; terminal: TerminalName; size: TerminalSize }
  /** `vector` tells the client what the server lacks, such as edits typed while offline. */
  | { type: 'draft-state'; path: string; update: Uint8Array; vector: Uint8Array }
  | { type: 'draft-update'; path: string; update: Uint8Array }
  | { type: 'closed'; reason: string };
