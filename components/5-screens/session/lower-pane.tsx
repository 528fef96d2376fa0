import type { ReactNode } from 'react';
import { useCommand } from '@/components/1-ui/shortcuts';
import { useClient, usePage } from '@/components/2-state/context';
import type { Picture } from '@/components/2-state/store/state';
import { subjectOf } from '@/components/2-state/subject';
import {
  DebuggedCommand,
  DebuggerStatus,
  StepButtons,
} from '@/components/4-features/debug/step-buttons';
import { ObjectsPane } from '@/components/4-features/objects/objects-pane';
import { TablePane } from '@/components/4-features/objects/table-pane';
import { OutputPane } from '@/components/4-features/output/output-pane';
import { RequestPane } from '@/components/4-features/request/request-pane';
import { TerminalPane } from '@/components/4-features/terminal/terminal-pane';

/** The terminals, and the pictures of the program. A picture has a tab only once there is one to see. */
export function LowerPane(): ReactNode {
  const { store } = useClient();
  const shown = usePage(({ picture }) => picture?.view);
  const expression = usePage(({ table }) => table);
  const hasObjects = usePage(
    (page) => page.state.debugger.state !== 'exited' || subjectOf(page) !== undefined,
  );
  const hasOutput = usePage(({ events }) => events.some(({ type }) => type === 'output'));
  const isServer = usePage(
    ({ live, state, events }) =>
      !!live.ports?.length ||
      !!state.evaluation?.isServer ||
      events.some(({ type }) => type === 'response'),
  );
  const show = (view: Picture['view']) => () => store.showPicture({ view, expression });
  useCommand('Show the objects', show('objects'));
  useCommand('Show figures and written files', show('output'));
  useCommand('Send the program a request', show('request'));
  useCommand('Show the pdb terminal', () => store.showTerminal('pdb'));
  useCommand('Show the shell', () => store.showTerminal('shell'));

  const pictures = [
    { view: 'objects', label: 'Objects', isOffered: hasObjects, content: <ObjectsPane /> },
    {
      view: 'table',
      label: 'Table',
      isOffered: !!expression,
      content: <TablePane expression={expression ?? ''} />,
    },
    { view: 'output', label: 'Output', isOffered: hasOutput, content: <OutputPane /> },
    { view: 'request', label: 'Request', isOffered: isServer, content: <RequestPane /> },
  ] as const;
  return (
    <TerminalPane
      toolbar={
        <>
          <DebuggerStatus />
          <StepButtons />
        </>
      }
      pdbBanner={<DebuggedCommand />}
      pictures={pictures
        .filter(({ view, isOffered }) => isOffered || view === shown)
        .map((each) => ({ ...each, onShow: show(each.view) }))}
    />
  );
}
