import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

/** `npm test` finds out which back ends work, Kubernetes aside. Run alone, a test file uses the one that always does. */
export const BACKENDS = (process.env.SIDESTEP_TEST_BACKENDS ?? 'process').split(',');

/** The runtime's behaviour is tested on each of these interpreters. */
export const PYTHONS = (process.env.SIDESTEP_TEST_PYTHONS ?? 'python3').split(delimiter);

/** The first records by a trace function, and the last by `sys.monitoring`. */
export const FIRST_AND_LAST_PYTHON = PYTHONS.filter(
  (_, at) => at === 0 || at === PYTHONS.length - 1,
);

const inFullRun = (sandbox: string) => process.env.SIDESTEP_TEST_ALL && BACKENDS.includes(sandbox);

/**
 * A name and the server's flags for each interpreter.
 * Bubblewrap can run any of them, so in a full run one pass covers both it and the last.
 */
export const INTERPRETERS = PYTHONS.map((python): [string, object] => [python, { python }]);
if (inFullRun('bubblewrap')) {
  const python = PYTHONS.at(-1);
  if (PYTHONS.length > 1) INTERPRETERS.pop();
  INTERPRETERS.push([`${python} in bubblewrap`, { sandbox: 'bubblewrap', python }]);
}

export const OLDEST_AND_NEWEST = INTERPRETERS.filter(
  (_, at) => at === 0 || at === INTERPRETERS.length - 1,
);

/** For terminals, signals and processes, which depend more on the sandbox than on the Python. */
export const SANDBOXES = [...OLDEST_AND_NEWEST];
if (inFullRun('docker')) SANDBOXES.push(['docker', { sandbox: 'docker' }]);

export function temporaryFolder() {
  return mkdtempSync(join(tmpdir(), 'sidestep-test-'));
}

/** Removes the indentation that a template literal has from the test around it. */
export function py(strings: TemplateStringsArray, ...values: unknown[]) {
  const lines = String.raw(strings, ...values)
    .split('\n')
    .slice(1, -1);
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  return lines.map((line) => `${line.slice(indent)}\n`).join('');
}
