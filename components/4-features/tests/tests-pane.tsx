import { useMemo, type ReactNode } from 'react';
import type { Evaluation } from '@/lib/contract/test-results';
import { isEvaluationCurrent } from '@/lib/history/session-state';
import { describeEvaluation, hasFailed, needsInput } from '@/lib/running/test-results';
import { Code } from '@/components/1-ui/section';
import { useIsBusy, usePage } from '@/components/2-state/context';
import { FigureView } from '@/components/3-widgets/file-view';
import { Output } from '@/components/3-widgets/links';
import { Running } from '@/components/3-widgets/running';
import { FailureAdvice } from './failure-advice';
import { InputBox } from './input-box';
import { ResultRow, TestRow } from './test-row';
import { TestTree } from './test-tree';

/** More tests than this are a tree, with a filter. */
const MAX_LISTED = 12;

export function TestsPane({ header, footer }: { header: ReactNode; footer: ReactNode }): ReactNode {
  const { task, run, benchmark } = usePage(({ state }) => state.setup);
  const evaluation = usePage(({ state }) => state.evaluation);
  const isCurrent = usePage(({ state }) => isEvaluationCurrent(state));
  const isRunning = useIsBusy('eval');
  return (
    <div tabIndex={0} className="space-y-3 overflow-y-auto p-3">
      {header}
      {task && !benchmark && (
        <p className="leading-relaxed wrap-anywhere whitespace-pre-wrap">{task}</p>
      )}
      <p className="wrap-anywhere text-muted">
        Runs as <Code>{run}</Code>
      </p>
      <Running kinds={['eval', 'try', 'shell']} />
      {!evaluation && !isRunning && (
        <p className="text-muted">
          No results yet.{' '}
          {benchmark?.tests === 'hidden'
            ? '“Run” starts this command.'
            : '“Run tests” shows what fails.'}
        </p>
      )}
      {evaluation && !isCurrent && !isRunning && (
        <p className="rounded-md bg-warn/10 px-2.5 py-1.5 text-warn">
          These results are from before the last change. Run{' '}
          {benchmark?.tests === 'hidden' ? 'it' : 'the tests'} again.
        </p>
      )}
      {isCurrent && evaluation?.editedTests && (
        <p className="rounded-md bg-warn/10 px-2.5 py-1.5 wrap-anywhere text-warn">
          These are not the tests that were given: {evaluation.editedTests.join(', ')} changed. So
          this pass does not count as solved.
        </p>
      )}
      <InputBox />
      {evaluation && needsInput(evaluation) ? (
        <OutputDetails title="Output so far" text={beforeTraceback(evaluation.output)} open />
      ) : (
        evaluation && (
          <>
            <FailureAdvice evaluation={evaluation} />
            <Results evaluation={evaluation} />
          </>
        )
      )}
      {footer}
    </div>
  );
}

function beforeTraceback(output: string): string {
  return output.replace(/Traceback \(most recent call last\):[^]*/, '');
}

function Results({ evaluation }: { evaluation: Evaluation }): ReactNode {
  const { tests, crash, output, outputMatches, revision, solved, given, figures, isServer } =
    evaluation;
  const failuresFirst = useMemo(
    () => tests.toSorted((a, b) => Number(hasFailed(b)) - Number(hasFailed(a))),
    [tests],
  );
  const isExplained =
    tests.length > 0 && evaluation.exitCode !== null && (solved || evaluation.failed > 0);
  const listed = tests.length > MAX_LISTED ? [] : failuresFirst;
  const hasEnding = !isExplained && !isServer;
  return (
    <>
      {tests.length > MAX_LISTED && <TestTree tests={failuresFirst} revision={revision} />}
      {(listed.length > 0 || hasEnding) && (
        <ul
          aria-label={tests.length > MAX_LISTED ? 'How the run ended' : 'Test results'}
          className="divide-y rounded-lg border"
        >
          {listed.map((test) => (
            <TestRow key={test.id} test={test} revision={revision} />
          ))}
          {hasEnding && (
            <ResultRow
              outcome={solved ? 'passed' : 'failed'}
              name={describeEvaluation(evaluation)}
              failure={crash ?? {}}
              revision={revision}
            />
          )}
        </ul>
      )}
      {figures?.map((figure) => (
        <FigureView key={figure.path} figure={figure} />
      ))}
      <OutputDetails title="Output" text={output} open={!isExplained} revision={revision} />
      {outputMatches === false && (
        <OutputDetails title="Expected output" text={given?.expectedOutput ?? ''} open />
      )}
    </>
  );
}

interface OutputDetailsProps {
  title: string;
  text: string;
  open: boolean;
  revision?: string;
}

function OutputDetails({ title, text, open, revision }: OutputDetailsProps): ReactNode {
  return (
    <details open={open}>
      <summary className="w-fit rounded text-muted">{title}</summary>
      <div className="mt-1.5 rounded-lg border bg-sunken">
        <Output text={text.trimEnd() || '(nothing)'} revision={revision} />
      </div>
    </details>
  );
}
