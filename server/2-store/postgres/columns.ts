import { bigint, customType } from 'drizzle-orm/pg-core';

/** As wide as SQLite's. */
export const integer = (name: string) => bigint(name, { mode: 'number' });

export const bytes = (name: string) =>
  customType<{ data: Buffer }>({ dataType: () => 'bytea' })(name).notNull();

/** Kept as text, since `jsonb` refuses the NULs and half characters that a program can print. */
export const json = <Data>(name: string) =>
  customType<{ data: Data; driverData: string }>({
    dataType: () => 'text',
    toDriver: (value) => JSON.stringify(value),
    fromDriver: (text) => JSON.parse(text) as Data,
  })(name);
