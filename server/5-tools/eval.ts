import { z } from 'zod';
import type { Evaluation, Failure } from '@/lib/contract/test-results';
import { describeOutput } from '@/lib/history/summaries';
import { diagnose } from '@/lib/running/diagnosis';
import { describeExit } from '@/lib/running/exit';
import { fitOutput } from '@/lib/running/test-output';
import { describeEvaluation, hasFailed } from '@/lib/running/test-results';
import { keepEnds, plural } from '@/lib/text';
import { joinLines } from '@/server/4-workbench/collections';
import type { Produced } from '@/server/4-workbench/outputs/collect';
import { evaluateIn, type EvaluateOptions } from '@/server/4-workbench/tests/evaluate';
import { defineTool } from './tool';

const MAX_LISTED_FAILURES = 8;

export const oneTest = z.string().min(1).max(1000).optional();

export const evalTool = defineTool({
  name: 'eval',
  group: 'reading',
  description: 'Runs the tests, or the program if it has none, and says what fails.',
  args: z.object({
    test: oneTest.describe("One test's id, or part of its name"),
    seconds: z.number().min(1).optional().describe("Give up sooner than the session's time limit"),
    untilListening: z
      .boolean()
      .optional()
      .describe('End the run if the program turns out to be a server'),
  }),
  runsCode: true,
  canCancel: true,
  replaces: () => true,
  uses: [
    'lazySandbox',
    'log',
    'workspace',
    'verdicts',
    'failingFirst',
    'timeLimit',
    'outputs',
    'requests',
  ],
  activity: ({ test }) => (test ? `Running ${test}` : 'Running the tests'),
  async run({ test, seconds: asked = Infinity, untilListening }, context) {
    const { workbench, actor, signal, progress } = context;
    const { setup } = workbench.log.state;
    const seconds = Math.min(asked, workbench.timeLimit);
    const { head } = workbench.workspace;
    let produced: Produced | undefined;
    const options: EvaluateOptions = {
      ...setup,
      test,
      timeLimitMs: seconds * 1000,
      onOutput: (each) => (produced = each),
      onServer(end) {
        if (untilListening) return void end();
        progress('It listens on a port, and may never end');
        workbench.requests.endServingRun = end;
      },
    };
    const evaluation = await workbench.failingFirst.evaluate(
      test ? [] : setup.benchmark?.failing,
      (first) => evaluateIn(workbench.lazySandbox, head, { ...options, first }, signal, progress),
    );
    const output = produced && (await workbench.outputs.keep(actor, 'eval', head, produced));
    evaluation.figures = output?.figures ?? [];
    // It timed out on a shortened limit, so it might have finished within the session's.
    if (evaluation.exitCode === null && seconds < workbench.timeLimit) evaluation.partial = true;
    const foundNothing =
      test !== undefined && evaluation.exitCode !== null && evaluation.tests.length === 0;
    const text = joinLines(
      describe(evaluation, seconds, setup.expectedOutput),
      output && `Also, ${describeOutput(output)}.`,
    );
    return {
      ok: (evaluation.exitCode !== null || !!evaluation.isServer) && !foundNothing,
      text: foundNothing ? `No test matches "${test}".\n${text}` : text,
      data: { ...evaluation, ...(await workbench.verdicts.doubtsAbout(evaluation)) },
    };
  },
});

function describe(evaluation: Evaluation, seconds: number, expectedOutput = ''): string {
  const { exitCode, tests, crash, outputMatches, output } = evaluation;
  const failures = tests.filter(hasFailed);
  const lines = [`${describeEvaluation(evaluation)}.`];
  const place = crash?.file ? ` at ${crash.file}:${crash.line}` : '';
  if (exitCode === null && !evaluation.isServer)
    lines.push(`The run was stopped at the time limit of ${seconds} s${place && `,${place}`}.`);
  else if (exitCode !== null && exitCode < 0)
    lines.push(`The program ${describeExit(exitCode)}${place}.`);
  for (const test of failures.slice(0, MAX_LISTED_FAILURES))
    lines.push(`FAILED ${test.id}${describeFailure(test)}`);
  if (failures.length > MAX_LISTED_FAILURES)
    lines.push(`… and ${plural(failures.length - MAX_LISTED_FAILURES, 'more failure')}.`);
  const diagnosis = diagnose(evaluation);
  if (diagnosis) lines.push(diagnosis);
  if (crash && exitCode !== null && exitCode >= 0)
    lines.push(`Uncaught exception${describeFailure(crash)}`);
  if (outputMatches === false)
    lines.push('Expected output:', keepEnds(expectedOutput, 1500).trimEnd());
  if (output.trim() && !(evaluation.solved && tests.length))
    lines.push('Output:', fitOutput(output, 3000).trimEnd());
  return lines.join('\n');
}

function describeFailure({ file, line, message }: Failure): string {
  const place = file ? ` at ${file}:${line}` : '';
  return (
    place + (message ? `\n  ${keepEnds(message, 400).trimEnd().replaceAll('\n', '\n  ')}` : '')
  );
}
