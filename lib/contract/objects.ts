import { z } from 'zod';
import { count, flag, text } from './fields';

const label = text.max(2000);
const objectId = text.regex(/^o\d{1,15}$/);

/** It has the `id` of an object, or the `text` of a value that has no contents. */
const entry = z.object({ key: label, id: objectId, text: label }).partial();
export type ObjectEntry = z.infer<typeof entry>;

const objectNode = z.object({
  type: label,
  form: z.enum(['plain', 'sequence', 'set', 'mapping', 'fields', 'table']),
  /** A plain value, or a table's size. */
  text: label.optional(),
  entries: z.array(entry).max(100).optional(),
  /** How many entries follow those. */
  more: count.optional(),
  /** The graph was full before it got here. */
  isUnread: flag,
  /** For a table or an unread object: what names it in the innermost frame. */
  expression: text.max(20_000).optional(),
});
export type ObjectNode = z.infer<typeof objectNode>;

/** Frames, outermost first, and the objects that they lead to. One object has one id. */
export const objectGraph = z
  .object({
    frames: z
      .array(
        z.object({
          name: label,
          /** Its place in the stack, from 1. The globals have 0. */
          depth: count,
          variables: z.array(z.object({ key: text.max(20_000), id: objectId })).max(200),
        }),
      )
      .max(50),
    objects: z.record(objectId, objectNode),
  })
  .meta({ id: 'ObjectGraph' });
export type ObjectGraph = z.infer<typeof objectGraph>;

/** Some rows and columns of an array, a series or a data frame. */
export const tableTile = z.object({
  type: label,
  size: z.object({ rows: count, columns: count }),
  index: z.array(label),
  columns: z.array(
    z.object({
      name: label,
      dtype: label,
      cells: z.array(label),
      /** Cells that differ from the step before, each with its old text. Null if it is new. */
      changed: z.array(z.tuple([count, label.nullable()])).optional(),
    }),
  ),
});
export type TableTile = z.infer<typeof tableTile>;
