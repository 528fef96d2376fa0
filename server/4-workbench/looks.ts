import { z } from 'zod';
import { TABLE_TILE } from '@/lib/contract/constants';
import { objectGraph, tableTile } from '@/lib/contract/objects';
import type { Look, Question } from '@/lib/contract/routes/looks';
import { reportedValue } from './debugger/reports';

/** What `runtime/sidestep_runtime/views` answers, at pdb's stop or in a second run. */
export const reportedLook: z.ZodType<Look> = z
  .object({ objects: objectGraph, value: reportedValue, table: tableTile, refusal: z.string() })
  .partial()
  .catch({ refusal: 'That could not be read.' });

export function askedOfRuntime(question: Question): Question & typeof TABLE_TILE {
  const { kind, expression, row, column } = question;
  return { kind, expression, row, column, ...TABLE_TILE };
}
