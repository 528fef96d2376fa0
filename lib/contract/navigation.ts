import { z } from 'zod';
import { count, flag, text } from './fields';

/** `start` and `end` count in `text`, which is the line or the part of it around the match. */
const match = z.object({
  line: count,
  column: count,
  text,
  start: count,
  end: count,
  /** It has the name, and the source does not tell whether it means the same. */
  isByName: flag,
});
export type Match = z.infer<typeof match>;

export const matchesByFile = z.object({
  files: z.array(z.object({ path: text, matches: z.array(match) })),
  /** There are more. */
  isCut: z.boolean(),
});
export type MatchesByFile = z.infer<typeof matchesByFile>;

export const nameMatches = matchesByFile.extend({ name: text });
export type NameMatches = z.infer<typeof nameMatches>;
