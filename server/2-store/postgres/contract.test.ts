import { getTableColumns } from 'drizzle-orm';
import { describe, expect, test } from 'vitest';
import { createDatabase, HAS_POSTGRES } from '@/server/testing/postgres';
import { openPostgresStore } from '.';
import * as sqlite from '../sqlite/schema';
import { describeStore } from '../testing/contract';
import * as postgres from './schema';

describe.runIf(HAS_POSTGRES)('on a real server', () =>
  describeStore('PostgreSQL', async () => {
    const { url, remove } = await createDatabase();
    return { open: () => openPostgresStore(url, 'key'), remove };
  }),
);

test('the two schemas have the same tables and columns', () => {
  const shapeOf = (schema) =>
    Object.entries(schema).map(([table, columns]) => [
      table,
      Object.entries(getTableColumns(columns)).map(([field, each]) => [
        field,
        each.name,
        each.notNull,
      ]),
    ]);
  expect(shapeOf(postgres)).toEqual(shapeOf(sqlite));
});
