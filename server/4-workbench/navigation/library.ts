import { z } from 'zod';
import { FILE_LIMITS } from '@/lib/files/limits';
import { decodeText } from '@/server/1-core/text-file';
import type { EventLog } from '../event-log';
import type { LazySandbox } from '../lazy-sandbox';

const found = z.tuple([z.string(), z.string()]).nullable();

export interface Source {
  path: string;
  text: string;
}

/** The source of the sandbox's standard library and installed packages. */
export class Library {
  constructor(
    private readonly lazySandbox: LazySandbox,
    private readonly log: EventLog,
  ) {}

  /**
   * `name` is absolute, or starts below a folder on Python's path. The answer has the path that pdb
   * and recordings use: the short one in a package to step into, and otherwise the absolute one.
   */
  async read(name: string): Promise<Source | undefined> {
    if (!name.endsWith('.py') || name.includes('\0')) return undefined;
    const { sandbox } = await this.lazySandbox.get();
    const { result } = await sandbox.request({ type: 'find-library', folder: 'spool', path: name });
    const [absolute, short = ''] = found.parse(result) ?? [];
    const file = absolute && decodeText(await sandbox.get(absolute, FILE_LIMITS.textBytes));
    if (!file) return undefined;
    const module = `${short.replace(/\.py$/, '').replaceAll('/', '.')}.`;
    const isIncluded = this.log.state.setup.include.some((each) => module.startsWith(`${each}.`));
    return { path: isIncluded ? short : absolute, text: file.text };
  }
}
