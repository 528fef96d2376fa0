import { z } from 'zod';
import { queryNumber } from '../api';
import { valueTree } from '../debugger';
import { objectGraph, tableTile } from '../objects';
import { callTimeline, loopCharts } from '../trace-views';
import { withCommon, type RouteTable } from './route';

const question = z.object({
  kind: z.enum(['objects', 'value', 'table']),
  expression: z.string().min(1).max(8000),
  /** Where a table's tile starts. */
  row: queryNumber.default(0),
  column: queryNumber.default(0),
});
export type Question = z.infer<typeof question>;

const look = z
  .object({
    objects: objectGraph,
    /** The objects of the step before. */
    before: objectGraph,
    value: valueTree,
    table: tableTile,
    /** Why there is no answer. */
    refusal: z.string(),
    warning: z.string(),
  })
  .partial();
export type Look = z.infer<typeof look>;

const inFrame = z.object({ frame: z.string(), step: queryNumber });

/** Pictures of a program. They add no step and change nothing in it, so viewers may ask. */
export const LOOK_ROUTES = withCommon({ access: 'viewer', isUnlisted: true } as const, {
  'GET /sessions/:id/look': {
    summary: "An expression's value at pdb's stop",
    query: question,
    answer: look,
  },
  'GET /sessions/:id/recordings/:recording/look': {
    summary: 'The same, after a step of a frame',
    query: question.extend(inFrame.shape),
    answer: look,
  },
  'GET /sessions/:id/recordings/:recording/objects': {
    summary: 'The frames and objects after a step of a frame',
    query: inFrame,
    answer: look,
  },
  'GET /sessions/:id/recordings/:recording/charts': {
    summary:
      "The numbers that change in the loops around a step, or else in the frame's last loops",
    query: inFrame.partial({ step: true }),
    answer: z.object({ loops: z.array(loopCharts) }),
  },
  'GET /sessions/:id/recordings/:recording/timeline': {
    summary: 'The calls within a frame, or within the run, as bars',
    query: z.object({ frame: z.string().optional() }),
    answer: callTimeline,
  },
}) satisfies RouteTable;
