import { useCallback, useEffect, useState, useSyncExternalStore, type ReactNode } from 'react';
import { isActive } from '@/lib/agent/runs';
import type { ContenderLinks } from '@/lib/contract/api';
import type { AgentRun } from '@/lib/contract/runs';
import { runOf } from '@/lib/history/session-state';
import { Button } from '@/components/1-ui/button';
import { WideDialog } from '@/components/1-ui/dialog';
import { Problem } from '@/components/1-ui/form';
import { Waiting } from '@/components/1-ui/notice';
import { rememberLink } from '@/components/2-state/access/credentials';
import { apiAs } from '@/components/2-state/access/request';
import { SessionContext, useClient, usePage } from '@/components/2-state/context';
import { useRoute } from '@/components/2-state/session-queries';
import { ContenderColumn } from './contender-column';
import { ResultsTable } from './results-table';

export function ComparisonView({ step, onClose }: { step: number; onClose(): void }): ReactNode {
  const { value, problem } = useRoute('GET /sessions/:id/comparisons/:step', { step });
  return (
    <WideDialog
      title="Comparison"
      description="Each agent works in a fork of its own."
      onClose={onClose}
    >
      {problem && (
        <div className="p-4">
          <Problem>{problem}</Problem>
        </div>
      )}
      {value ? (
        <Contenders contenders={value.contenders} />
      ) : (
        !problem && <Waiting>Opening the forks…</Waiting>
      )}
    </WideDialog>
  );
}

function Contenders({ contenders }: { contenders: ContenderLinks[] }): ReactNode {
  const client = useClient();
  const [clients] = useState(() => contenders.map((each) => client.forContender(each)));
  useEffect(() => {
    const disconnects = clients.map((each) => each.connect());
    return () => disconnects.forEach((disconnect) => disconnect());
  }, [clients]);
  const isInCharge = usePage((page) => page.isInCharge);
  useEffect(() => {
    for (const { session, viewToken, token = viewToken } of isInCharge ? [] : contenders)
      if (token) rememberLink(session, token);
  }, [contenders, isInCharge]);
  const isPresenting = usePage((page) => page.isPresenting);
  useEffect(
    () => clients.forEach(({ store }) => store.setPresenting(isPresenting)),
    [clients, isPresenting],
  );
  useSyncExternalStore(
    useCallback(
      (onChange) => {
        const stops = clients.map(({ store }) => store.subscribe(onChange));
        return () => stops.forEach((stop) => stop());
      },
      [clients],
    ),
    () => clients.map(({ store }) => store.getState().state.step).join(),
  );
  const runs = contenders.map(({ run, result }, at): AgentRun => {
    const page = clients[at]?.store.getState();
    return (page?.loaded && runOf(page.state, run)) || result;
  });
  const stoppable = contenders.filter(({ token }, at) => token && runs[at] && isActive(runs[at]));
  const stopAll = (): Promise<unknown> =>
    Promise.all(
      stoppable.map(({ token = '', session, run }) =>
        apiAs(token)('POST /sessions/:id/runs/:run/stop', { id: session, run }),
      ),
    );

  if (!contenders.length) return <p className="m-auto text-muted">Its forks have been deleted.</p>;
  return (
    <>
      <div className="grid min-h-0 flex-1 auto-cols-[minmax(15rem,1fr)] grid-flow-col divide-x overflow-x-auto">
        {contenders.map((contender, at) => (
          <SessionContext key={contender.session} value={clients[at]}>
            <ContenderColumn contender={contender} />
          </SessionContext>
        ))}
      </div>
      <ResultsTable runs={runs}>
        {stoppable.length > 0 && <Button task={stopAll}>Stop all</Button>}
      </ResultsTable>
    </>
  );
}
