import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { onTestFinished } from 'vitest';

/** A server on which the tests may create databases. */
const SERVER = process.env.SIDESTEP_TEST_DATABASE_URL ?? '';

export const HAS_POSTGRES = Boolean(SERVER);

export async function query(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

export async function createDatabase(options = '') {
  const name = `sidestep_${randomUUID().replaceAll('-', '')}`;
  await query(SERVER, `create database ${name} ${options}`);
  return {
    url: Object.assign(new URL(SERVER), { pathname: name }).href,
    remove: async () => void (await query(SERVER, `drop database ${name} with (force)`)),
  };
}

/** An empty database for this one test. */
export async function useDatabase(options = '') {
  const { url, remove } = await createDatabase(options);
  onTestFinished(remove);
  return url;
}
