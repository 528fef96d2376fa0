import { z } from 'zod';
import type { Setup } from '@/lib/contract/setup';
import type { Evaluation, Failure, TestResult } from '@/lib/contract/test-results';
import { describeExit } from '@/lib/running/exit';
import { formatRunCommand, parseRunCommand } from '@/lib/running/run-command';
import { addResult, hasFailed, isScriptDoctest, nameOfTest } from '@/lib/running/test-results';
import { narrowToTest, testRunnerOf } from '@/lib/running/test-runners';
import { DEFAULT_SECONDS } from '@/lib/running/time-limit';
import { BoundedText, formatCount } from '@/lib/text';
import { normalizeLineEnds } from '@/server/1-core/text-file';
import type { Revision } from '@/server/2-store/revision';
import { completionOf, launch, shownOutput } from '@/server/3-sandbox/launch';
import type { Scratch } from '@/server/3-sandbox/prepare';
import type { Sandbox } from '@/server/3-sandbox/sandbox';
import { testReports } from '@/server/3-sandbox/test-reports';
import {
  figureOf,
  figureReport,
  MAX_FIGURES,
  writtenInScratch,
  type DrawnFigure,
  type Produced,
} from '../outputs/collect';

const MAX_TESTS = 20_000;
// A script that starts a server only to use it itself has ended by then.
const SERVER_AFTER_MS = 2000;

// Longer than any expected output may be.
const MAX_COMPARED_CHARS = 200_000;

const report = z.discriminatedUnion('type', [
  ...testReports,
  z.object({ type: z.enum(['network', 'listening']) }),
  figureReport,
]);

export interface EvaluateOptions extends Pick<
  Setup,
  'run' | 'input' | 'expectedOutput' | 'benchmark'
> {
  test?: string;
  /** Tests to run before the others, as a benchmark names them. */
  first?: string[];
  timeLimitMs?: number;
  /** If set, the program's network access is blocked, and this is called on each attempt. */
  onNetwork?: () => void;
  /** Called if the program listens on a port and goes on running, with a way to end it. */
  onServer?: (end: () => Promise<unknown>) => void;
  /** Given what the run showed and wrote. */
  onOutput?: (produced: Produced) => void;
}

/** Runs a command without a debugger, on a fresh copy of a revision. */
export function evaluateIn(
  scratch: Scratch,
  revision: Revision,
  options: EvaluateOptions,
  signal?: AbortSignal,
  progress?: (detail: string) => void,
): Promise<Evaluation> {
  const { run, input, expectedOutput, test, onNetwork, onServer, onOutput } = options;
  const { timeLimitMs = DEFAULT_SECONDS * 1000 } = options;
  const command = test ? narrowToTest(parseRunCommand(run), test) : parseRunCommand(run);
  const runner = testRunnerOf(command);
  // In other projects, a bin/test or tests/runtests.py may run tests that are never reported to us.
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
      separatesErrors: expectedOutput !== undefined,
      // A benchmark's tests were only ever run in a new container, and some trip on their own leftovers.
      hasOwnTemp: options.benchmark !== undefined,
      request: {
        first: options.first,
        offline: onNetwork && { refusesPrograms: sandbox.backend.isolation === 'none' },
      },
    });
    const printed = new BoundedText(MAX_COMPARED_CHARS);
    child.on('output', (text, _, isError) => isError || printed.append(text));
    const figures: Promise<DrawnFigure | undefined>[] = [];
    const server: { timer?: NodeJS.Timeout; isEnded?: true } = {};
    const endServer = (): Promise<unknown> => {
      server.isEnded = true;
      child.kill();
      return completion.catch(() => {});
    };
    child.on('report', (message, body) => {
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
      } else if (type === 'network') onNetwork?.();
      else if (type === 'listening')
        server.timer ??= setTimeout(() => onServer?.(endServer), SERVER_AFTER_MS);
      else if (data.type !== 'figure') crash = details as Failure;
      else if (onOutput && figures.length < MAX_FIGURES)
        figures.push(figureOf(data.title, Buffer.from(body)));
    });
    const completion = completionOf(child, timeLimitMs, signal);
    const { exitCode: code, output } = await completion.finally(() => clearTimeout(server.timer));
    const exitCode = server.isEnded && code !== null && code < 0 ? null : code;
    onOutput?.({
      figures: (await Promise.all(figures)).filter((each) => each !== undefined),
      ...(await writtenInScratch(sandbox)),
    });
    const isServer = exitCode === null && server.timer !== undefined && !started.size;

    let ending: string | undefined;
    if (isServer) ending = undefined;
    else if (exitCode === null) ending = 'Still running at the time limit.';
    else if (exitCode < 0) ending = `The program ${describeExit(exitCode)}.`;
    if (ending) crash ??= { message: ending, ...child.lastLine };
    if (exitCode !== 0 || runner) {
      const failure = {
        message: ending ?? 'The program ended during this test.',
        ...child.lastLine,
      };
      for (const id of started)
        if (!results.has(id)) results.set(id, { id, outcome: 'error', ...failure });
    }
    const tests = [...results.values()];
    const failed = tests.filter(hasFailed).length;
    const passed = tests.filter(({ outcome }) => outcome === 'passed').length;
    const hasTests = tests.length > 0 || test !== undefined || isSuite;
    const onlyDoctests = !test && !runner && tests.every(({ id }) => isScriptDoctest(id));
    const outputMatches =
      expectedOutput === undefined || (hasTests && !onlyDoctests)
        ? undefined
        : comparable(printed.toString()) === comparable(expectedOutput);
    const solved =
      exitCode === 0 && outputMatches !== false && (!hasTests || (failed === 0 && passed > 0));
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
      ...(isServer && { isServer }),
    };
  };
  return scratch.inScratch(revision, evaluate, signal, progress);
}

/** Spaces at the end of a line, and blank lines at the end, cannot be seen and do not count. */
function comparable(output: string): string {
  return normalizeLineEnds(output)
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .trimEnd();
}
