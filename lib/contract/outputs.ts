import { z } from 'zod';
import { count, id, text, texts } from './fields';

/** A PNG, which is the file `path` of `revision`. */
export const figure = z.object({ title: text, path: text, revision: id });
export type Figure = z.infer<typeof figure>;

/** What a run showed and wrote. `revision` is the files that it ran on, with these added. */
export const runOutput = z.object({
  source: z.enum(['eval', 'pdb']),
  revision: id,
  figures: z.array(figure),
  files: z.array(z.object({ path: text, size: count })),
  /** Files that it wrote, and that were too large or too many to keep. */
  leftOut: texts,
});
export type RunOutput = z.infer<typeof runOutput>;
