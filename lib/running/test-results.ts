import type { Evaluation, TestResult } from '../contract/test-results';
import { formatCount, plural } from '../text';
import { hasInputFile } from './run-command';

export function hasFailed(test: Pick<TestResult, 'outcome'>): boolean {
  return test.outcome === 'failed' || test.outcome === 'error';
}

/** A file that does not import, or a fixture that fails, is reported as if it were a test. */
export function isRealTest(id: string): boolean {
  return !/_FailedTest\.|^[^:]*\.py$|^(setUp|tearDown)\w+ /.test(id);
}

/** A fixture that fails can be run again, through the tests that need it. */
export function canRunAlone(id: string): boolean {
  return isRealTest(id) || /^(setUp|tearDown)\w+ /.test(id);
}

/** One that `doctest.testmod()` ran, beside whatever else the script does. */
export function isScriptDoctest(id: string): boolean {
  return id.startsWith('doctest:') && !id.includes('::');
}

/** Without its file or module. */
export function nameOfTest(id: string): string {
  if (isScriptDoctest(id)) return `${id.replace(/^doctest:(__main__\.)?/, '')} (doctest)`;
  return id.includes('::') ? id.slice(id.indexOf('::') + 2) : id.replace(/^(?:\w+\.)+(?=\w+$)/, '');
}

/** The folders, file and class that a test is in, and then its own name. */
export function namesAboveTest(id: string): string[] {
  const [, plain = id, parameters = ''] = /^([^[]*)(\[.*)?$/s.exec(id) ?? [];
  const [file = '', ...inner] = plain.split('::');
  const names = inner.length
    ? [...file.split('/'), ...inner]
    : /^[\w.]+$/.test(plain) && !plain.endsWith('.py')
      ? plain.split('.')
      : [plain];
  return parameters ? [...names, `${names.at(-1)}${parameters}`] : names;
}

/** Subtests and teardown report a test again; its first failure is what counts. */
export function addResult(results: Map<string, TestResult>, result: TestResult): void {
  const earlier = results.get(result.id);
  if (!earlier || !hasFailed(earlier)) results.set(result.id, result);
}

const END_OF_INPUT = /^EOFError: EOF when reading a line/;

/** Whether `input()` found nothing left to read. */
export function ranOutOfInput({ solved, crash, tests, output }: Evaluation): boolean {
  const isInGetpass = crash?.message === 'EOFError' && output.includes('getpass.py');
  const failures = [crash ?? {}, ...tests];
  return (
    !solved && (isInGetpass || failures.some(({ message = '' }) => END_OF_INPUT.test(message)))
  );
}

/**
 * A script asked for input that it was not given, which says nothing of whether it is right.
 * An input with an expected output is a whole test, so reading past it is a failure.
 */
export function needsInput(evaluation: Evaluation): boolean {
  const { tests, given, run } = evaluation;
  const isWholeTest = given?.input !== undefined && given.expectedOutput !== undefined;
  return !tests.length && !isWholeTest && !hasInputFile(run) && ranOutOfInput(evaluation);
}

export function describeEvaluation(evaluation: Evaluation): string {
  const { passed, failed, exitCode, outputMatches, solved } = evaluation;
  if (exitCode === null) return evaluation.isServer ? 'Waits for requests' : 'Timed out';
  if (needsInput(evaluation)) return evaluation.given?.input ? 'Needs more input' : 'Needs input';
  if (passed + failed > 0) {
    const count = `${formatCount(passed)}/${plural(passed + failed, 'test')} passing`;
    if (failed === 0 && outputMatches === false) return `${count}, but wrong output`;
    return failed === 0 && exitCode !== 0 ? `${count}, but exit status ${exitCode}` : count;
  }
  if (exitCode < 0) return 'Crashed';
  if (exitCode !== 0) return `Failed with exit status ${exitCode}`;
  if (outputMatches !== undefined) return outputMatches ? 'Output as expected' : 'Wrong output';
  return solved ? 'Ran without error' : 'No tests ran';
}
