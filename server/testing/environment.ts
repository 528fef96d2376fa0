import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

/** `npm test` finds out which back ends work. Run alone, a test file uses the one that always does. */
export const BACKENDS = (process.env.SIDESTEP_TEST_BACKENDS ?? 'process').split(',');

/** The runtime's behaviour is tested on each of these interpreters. */
export const PYTHONS = (process.env.SIDESTEP_TEST_PYTHONS ?? 'python3').split(delimiter);

const otherBackends = process.env.SIDESTEP_TEST_ALL
  ? BACKENDS.filter((sandbox) => sandbox !== 'process')
  : [];

/** Each interpreter, and in a full run each other back end: a name, and the server's flags. */
export const SANDBOXES: [string, object][] = [
  ...PYTHONS.map((python): [string, object] => [python, { python }]),
  ...otherBackends.map((sandbox): [string, object] => [sandbox, { sandbox }]),
];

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
