import type { Setup } from '@/lib/contract/setup';
import type { Revision } from '@/server/2-store/revision';

/**
 * The files as `view`, `grep` and `rewrite` have them. A notebook is a script of cells where the
 * session runs one, and otherwise its JSON, which callers of those tools rely on.
 */
export function asToolsSee(revision: Revision, { run }: Setup): Revision {
  return /\.ipynb\b/.test(run) ? revision : revision.asStored();
}
