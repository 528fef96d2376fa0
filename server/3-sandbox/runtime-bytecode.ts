import { z } from 'zod';
import { MB } from '@/server/1-core/limits';
import { completionOf } from './launch';
import { greetingOf, loadRuntime } from './runtime-bundle';
import type { Sandbox } from './sandbox';

const COMPILE_MS = 30_000;
const MAX_BYTES = 32 * MB;

const COMPILE = `
import base64, compileall, glob, json, os, sys
os.chdir(sys.argv[1])
compileall.compile_dir(".", quiet=2)
names = glob.glob("**/*.pyc", recursive=True)
with open(sys.argv[2], "w") as file:
    json.dump({name: base64.b64encode(open(name, "rb").read()).decode() for name in names}, file)`;

/** By interpreter. */
const greetings = new Map<string, Buffer>();

/**
 * Compiling the runtime takes a third of a new sandbox's time to a prompt, so it is done once. No
 * user's code may have run in `fresh`, since every later sandbox runs what comes out of it.
 */
export async function compiledGreeting(fresh: Sandbox): Promise<Buffer | undefined> {
  const { python, version, base } = fresh.info;
  const [key, file] = [`${fresh.backend.name} ${python} ${version}`, `${base}/bytecode.json`];
  if (greetings.has(key)) return greetings.get(key);
  const argv = [python, '-c', COMPILE, `${base}/runtime`, file];
  const { exitCode } = await completionOf(fresh.spawn({ argv, folder: 'spool' }), COMPILE_MS);
  if (exitCode !== 0) return undefined;
  const bytecode = z
    .record(z.string(), z.string())
    .parse(JSON.parse(String(await fresh.get(file, MAX_BYTES))));
  greetings.set(key, greetingOf({ ...bytecode, ...loadRuntime().sources }));
  return greetings.get(key);
}

/** For a sandbox that did not get the bytecode, because it has an image or a Python of its own. */
export async function compileRuntime(sandbox: Sandbox): Promise<void> {
  if (sandbox.backend.greeting) return;
  const { python, base } = sandbox.info;
  const argv = [python, '-m', 'compileall', '-q', `${base}/runtime`];
  await completionOf(sandbox.spawn({ argv, folder: 'spool' }), COMPILE_MS);
}
