/** Why the disk would not take a write, if that is what this error is. Drizzle wraps what the driver throws. */
export function storageFault(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const { code = '' } = error as NodeJS.ErrnoException;
  if (/^(SQLITE_FULL|ENOSPC|EDQUOT)$/.test(code))
    return "The server's disk is full, so this was not saved. All that came before it is safe. The host can free some space, and then it can be tried again.";
  if (code === '53100')
    return "The database's disk is full, so this was not saved. All that came before it is safe.";
  if (String(code).startsWith('SQLITE_IOERR'))
    return 'The server could not write to its disk, which may be full, so this was not saved. All that came before it is safe.';
  return storageFault(error.cause);
}
