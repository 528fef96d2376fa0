import { Bug, CircleCheck, CircleMinus, CircleX, Footprints } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Failure, TestResult } from '@/lib/contract/test-results';
import { formatRunCommand, parseRunCommand } from '@/lib/running/run-command';
import { canRunAlone, hasFailed, nameOfTest } from '@/lib/running/test-results';
import { narrowToTest } from '@/lib/running/test-runners';
import { Button } from '@/components/1-ui/button';
import { useCanAct, useClient, usePage } from '@/components/2-state/context';
import { PlaceLink } from '@/components/3-widgets/links';

export function OutcomeIcon({
  outcome,
  className,
}: Pick<TestResult, 'outcome'> & { className?: string }): ReactNode {
  const [Icon, colour] = hasFailed({ outcome })
    ? [CircleX, 'text-bad']
    : outcome === 'passed'
      ? [CircleCheck, 'text-good']
      : [CircleMinus, 'text-muted'];
  return (
    <Icon
      size={15}
      role="img"
      aria-label={outcome}
      className={`shrink-0 ${colour} ${className ?? ''}`}
    />
  );
}

/** A failing test can be debugged and traced, and so can one that someone has `picked`. */
export function TestRow({
  test,
  revision,
  picked,
}: {
  test: TestResult;
  revision: string;
  picked?: boolean;
}): ReactNode {
  return (
    <ResultRow
      outcome={test.outcome}
      name={nameOfTest(test.id)}
      title={test.id}
      failure={test}
      revision={revision}
    >
      {(hasFailed(test) || picked) && canRunAlone(test.id) && <TestActions test={test.id} />}
    </ResultRow>
  );
}

interface RowProps {
  outcome: TestResult['outcome'];
  name: string;
  title?: string;
  failure: Failure;
  revision: string;
  children?: ReactNode;
}

export function ResultRow({
  outcome,
  name,
  title,
  failure: { message, file, line },
  revision,
  children,
}: RowProps): ReactNode {
  return (
    <li className="flex gap-2 px-2.5 py-1.5">
      <OutcomeIcon outcome={outcome} className="mt-0.5" />
      <div className="min-w-0 space-y-0.5">
        <p title={title} className="font-medium wrap-anywhere">
          {name}
        </p>
        {message && (
          <pre className="line-clamp-[12] font-mono text-xs leading-4.5 wrap-anywhere whitespace-pre-wrap text-bad">
            {message}
          </pre>
        )}
        {file && (
          <p className="font-mono text-xs">
            <PlaceLink path={file} line={line} revision={revision} />
          </p>
        )}
        {children}
      </div>
    </li>
  );
}

/** Debugs or traces one test. In a large suite, the whole run would stop in hundreds of passing tests first. */
function TestActions({ test }: { test: string }): ReactNode {
  const client = useClient();
  const command = usePage(({ state }) => state.setup.run);
  const hasBreakpoints = usePage(({ state }) => state.breakpoints.length > 0);
  const run = (): string => formatRunCommand(narrowToTest(parseRunCommand(command), test));
  const debug = (): void => {
    client.store.showTerminal('pdb');
    client.act('pdb', { command: hasBreakpoints ? 'continue' : 'restart', run: run() });
  };
  const trace = (): void => {
    client.store.showPane('trace');
    client.store.showNewestRecording();
    client.act('adi', { command: `record ${run()}` }, 'toast');
  };
  return (
    useCanAct() && (
      <div className="-ml-1.5 flex text-xs text-muted *:h-6 *:px-1.5">
        <Button look="quiet" icon={Bug} onClick={debug}>
          Debug this test
        </Button>
        <Button look="quiet" icon={Footprints} onClick={trace}>
          Trace this test
        </Button>
      </div>
    )
  );
}
