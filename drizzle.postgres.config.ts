import { defineConfig } from 'drizzle-kit';

export default defineConfig({
  dialect: 'postgresql',
  schema: ['./server/2-store/postgres/schema.ts', './server/2-store/postgres/cluster-schema.ts'],
  out: './drizzle/postgres',
});
