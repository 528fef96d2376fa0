import { z } from 'zod';
import { queryNumber } from '../api';
import { benchmarkRequest, datasetSummary, instanceDetails, instanceListing } from '../benchmarks';
import { followed } from './opening';
import type { RouteTable } from './route';

export const BENCHMARK_ROUTES = {
  'GET /benchmarks': {
    summary: 'Well-known data sets, and others that have been downloaded',
    access: 'account',
    answer: z.object({ datasets: z.array(datasetSummary) }),
  },
  'GET /benchmarks/instances': {
    summary: "List or search a data set's instances, after downloading it if need be",
    access: 'account',
    query: followed.extend({
      dataset: benchmarkRequest.shape.dataset,
      search: z.string().max(500).optional().describe('Words of the id or of the issue text'),
      offset: queryNumber.optional(),
      limit: queryNumber.max(100_000).optional().describe('50 by default'),
    }),
    answer: instanceListing,
    isSlow: true,
  },
  'GET /benchmarks/instance': {
    summary: 'One instance, with its issue text',
    access: 'account',
    query: followed.extend(benchmarkRequest.pick({ dataset: true, id: true }).shape),
    answer: instanceDetails,
    isSlow: true,
  },
} satisfies RouteTable;
