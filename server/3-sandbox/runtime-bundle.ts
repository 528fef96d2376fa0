import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { packagePath } from '@/server/1-core/package';
import { withoutAnnotations } from './python-annotations';

/** Opens the stream in both directions. `runtime/boot.py` has the same line. */
export const STREAM_MARKER = Buffer.from('sidestep-stream-1\n');

interface Runtime {
  bootSource: string;
  sources: Record<string, string>;
  greeting: Buffer;
}

let runtime: Runtime | undefined;

/** The runtime is sent to each sandbox, so that no image needs it and no folder is mounted. */
export function loadRuntime(): Runtime {
  if (runtime) return runtime;
  const folder = packagePath('runtime');
  const read = (name: string): string =>
    withoutAnnotations(readFileSync(join(folder, name), 'utf8'));
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (name) => name.endsWith('.py') && name !== 'boot.py',
  );
  const sources = Object.fromEntries(names.map((name) => [name.replaceAll(sep, '/'), read(name)]));
  return (runtime = { bootSource: read('boot.py'), sources, greeting: greetingOf(sources) });
}

/** What `boot.py` expects first on its stdin: the runtime's files, by their paths. */
export function greetingOf(files: Record<string, string>): Buffer {
  const bundle = Buffer.from(JSON.stringify(files));
  return Buffer.concat([STREAM_MARKER, Buffer.from(`${bundle.length}\n`), bundle]);
}
