import { Refusal } from '@/lib/refusal';

/** The message never repeats it, since it holds a password. */
export function checkDatabaseUrl(name: string, url: string): string {
  if (/^postgres(ql)?:\/\//.test(url) && URL.canParse(url)) return url;
  throw new Refusal(
    `${name} must be like postgres://USER:PASSWORD@HOST/DATABASE, with any "/", "#" or "?" in the password percent-encoded.`,
  );
}

/** Without its user and password. */
export function describeDatabase(url: string): string {
  const { host, pathname } = new URL(url);
  return `PostgreSQL at ${host}${pathname}`;
}
