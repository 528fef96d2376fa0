import type { BENCHMARK_ROUTES } from '@/lib/contract/routes/benchmarks';
import type { Datasets } from '@/server/8-features/benchmarks/datasets/datasets';
import { checkMayRead, WELL_KNOWN } from '@/server/8-features/benchmarks/datasets/well-known';
import type { Handlers } from '../handler';
import type { ProgressBoard } from '../progress-board';

export function benchmarkHandlers(
  datasets: Datasets,
  board: ProgressBoard,
): Handlers<typeof BENCHMARK_ROUTES> {
  return {
    'GET /benchmarks': async ({ principal }) => ({
      datasets: (await datasets.suggestions()).filter(
        ({ name }) => principal.role === 'host' || WELL_KNOWN.has(name),
      ),
    }),

    'GET /benchmarks/instances': ({ principal, query: { progress, ...search } }) => {
      checkMayRead(principal, search.dataset);
      return board.during(principal, progress, (reporter) => datasets.list(search, reporter));
    },

    'GET /benchmarks/instance': ({ principal, query: { progress, ...wanted } }) => {
      checkMayRead(principal, wanted.dataset);
      return board.during(principal, progress, (reporter) => datasets.details(wanted, reporter));
    },
  };
}
