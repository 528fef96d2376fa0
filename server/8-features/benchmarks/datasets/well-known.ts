import { Forbidden } from '@/server/1-core/errors';
import type { Principal } from '@/server/1-core/principal';

export const WELL_KNOWN = new Map([
  ['SWE-bench/SWE-bench_Verified', 'SWE-bench Verified'],
  ['SWE-bench/SWE-bench_Lite', 'SWE-bench Lite'],
  ['SWE-bench/SWE-bench', 'SWE-bench'],
  ['SWE-bench/SWE-smith', 'SWE-smith'],
  ['R2E-Gym/R2E-Gym-Lite', 'R2E-Gym Lite'],
]);

/** Any other name could be a path on the server, or a private data set that the host's token opens. */
export function checkMayRead({ role }: Principal, dataset: string): void {
  if (role !== 'host' && !WELL_KNOWN.has(dataset.replace(/:\w+$/, '')))
    throw new Forbidden(
      `An account can open these data sets: ${[...WELL_KNOWN.keys()].join(', ')}.`,
    );
}
