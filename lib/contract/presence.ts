import { z } from 'zod';
import { actor, role, type Actor } from './actor';
import { TERMINALS } from './constants';
import { count, text } from './fields';

const name = text.max(2000);

/** A moment in a recorded call, picked by its step, a line, a loop's iteration or a callee. */
const framePlace = z
  .object({ step: count, line: count, loop: count, turn: count, callee: name })
  .partial()
  .extend({ frame: name });
export type FramePlace = z.infer<typeof framePlace>;

/** What a person's page shows, which is what a follower's page then shows. */
export const view = z.object({
  path: name.optional(),
  /** The line in the middle of the editor. */
  line: count.optional(),
  sidePane: z.enum(['agent', 'trace', 'tests', 'chat']),
  terminal: z.enum(TERMINALS),
  /** What shows in the terminal's place. A table is of an expression. */
  picture: z
    .object({
      view: z.enum(['objects', 'table', 'output', 'request']),
      expression: name.optional(),
    })
    .optional(),
  trace: z.object({
    mode: z.enum(['calls', 'frame', 'find', 'suspects', 'threads']),
    /** The calls show as bars, within this frame. The empty id is the whole run. */
    timeline: name.optional(),
    recording: name.regex(/^\w+$/).optional(),
    at: framePlace.optional(),
    /** The step of the `find` or `history` that is being followed. */
    answer: count.optional(),
  }),
  /** The past step that is being looked at. */
  step: count.min(1).optional(),
  overlay: z
    .union([
      z.object({ view: z.literal('conversation') }),
      z.object({ view: z.literal('comparison'), step: count }),
    ])
    .optional(),
});
export type View = z.infer<typeof view>;

/** The bytes of an encoded Yjs position. */
const position = z.array(count.max(255)).max(64);

/** A selection in a draft, as Yjs positions, which stay in place as the text changes. */
export const cursor = z.object({ path: name, anchor: position, head: position });
export type Cursor = z.infer<typeof cursor>;

export const person = z.object({ actor, role });
export type Person = z.infer<typeof person>;

/** Who may type in a terminal, and who has asked to. */
export interface Keyboard {
  holder?: Actor;
  asking: Actor[];
}
