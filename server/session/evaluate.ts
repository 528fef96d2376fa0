import { z } from 'zod';
import type { Setup } from '@/lib/events';
import { formatRunCommand, narrowToTest, parseRunCommand, testRunnerOf } from '@/lib/run-command';
import {
  addResult,
  hasFailed,
  nameOfTest,
  type Evaluation,
  type Failure,
  type TestResult,
} from '@/lib/test-results';
import { formatCount } from '@/lib/text';
import { DEFAULT_SECONDS } from '@/lib/time-limit';
import type { Revision } from '../files/revision';
import { normalizeLineEnds } from '../files/text-file';
import type { Scratch } from '../sandbox/environment';
import { completionOf, launch, shownOutput } from '../sandbox/launch';
import type { Sandbox } from '../sandbox/sandbox';
import { testReports } from '../sandbox/test-reports';

const MAX_TESTS = 20_000;

// eslint-disable-next-line no-control-regex -- what the runtime puts around Python's stderr
const MARKED_ERRORS = /\x1b\]stderr\x07.*?\x1b\]stdout\x07/gs;

const report = z.discriminatedUnion('type', testReports);

interface Wanted extends Pick<Setup, 'run' | 'input' | 'expectedOutput'> {
  test?: string;
  timeLimitMs?: number;
}

/** Runs a command without a debugger, on a fresh copy of a revision. */
export function evaluateIn(
  machine: Scratch,
  revision: Revision,
  { run, input, expectedOutput, test, timeLimitMs = DEFAULT_SECONDS * 1000 }: Wanted,
  signal?: AbortSignal,
  progress?: (detail: string) => void,
): Promise<Evaluation> {
  const command = test ? narrowToTest(parseRunCommand(run), test) : parseRunCommand(run);
  const runner = testRunnerOf(command);
  // Another project's bin/test or tests/runtests.py may run its tests out of our sight.
  const isSuite =
    runner === 'django' || runner === 'sympy'
      ? revision.files.has(`${runner}/__init__.py`)
      : runner !== undefined;

  const evaluate = async (sandbox: Sandbox): Promise<Evaluation> => {
    const results = new Map<string, TestResult>();
    const started = new Set<string>();
    const failures = new Set<string>();
    let crash: Failure | undefined;
    const child = launch(sandbox, {
      mode: 'evaluate',
      command,
      include: [],
      input,
      folder: 'copy',
      request: { marksErrors: expectedOutput !== undefined },
    });
    child.on('report', (message) => {
      const { data } = report.safeParse(message);
      if (!data || started.size + results.size > 2 * MAX_TESTS) return;
      const { type, ...details } = data;
      if (data.type === 'test-started') {
        started.add(data.id);
        progress?.(
          `${formatCount(results.size)} done, ${formatCount(failures.size)} failed · ${nameOfTest(data.id)}`,
        );
      } else if (type === 'test') {
        const result = details as TestResult;
        addResult(results, result);
        if (hasFailed(result)) failures.add(result.id);
      } else crash = details as Failure;
    });
    const { exitCode, output } = await completionOf(child, timeLimitMs, signal);

    if (exitCode !== 0 || runner) {
      const message =
        exitCode === null
          ? 'Still running at the time limit.'
          : 'The program ended during this test.';
      for (const id of started)
        if (!results.has(id)) results.set(id, { id, outcome: 'error', message });
    }
    const tests = [...results.values()];
    const failed = tests.filter(hasFailed).length;
    const passed = tests.filter(({ outcome }) => outcome === 'passed').length;
    const hasTests = tests.length > 0 || test !== undefined || isSuite;
    const outputMatches =
      hasTests || expectedOutput === undefined
        ? undefined
        : comparable(output.replace(MARKED_ERRORS, '')) === comparable(expectedOutput);
    const solved =
      exitCode === 0 && (hasTests ? failed === 0 && passed > 0 : outputMatches !== false);
    return {
      passed,
      failed,
      solved,
      tests,
      exitCode,
      crash,
      outputMatches,
      output: shownOutput(sandbox, output),
      revision: revision.id,
      run: test ? formatRunCommand(command) : run,
      given: { input, expectedOutput },
      partial: test !== undefined,
    };
  };
  return machine.inScratch(revision, evaluate, signal, progress);
}

/** Spaces at the end of a line, and blank lines at the end, cannot be seen and do not count. */
function comparable(output: string): string {
  return normalizeLineEnds(output)
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .trimEnd();
}
