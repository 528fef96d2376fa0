import { Bot, FlaskConical, Footprints, MessageSquare } from 'lucide-react';
import { Tabs } from 'radix-ui';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { runOf } from '@/lib/history/session-state';
import { Spinner } from '@/components/1-ui/button';
import { useCommand } from '@/components/1-ui/shortcuts';
import { Tab, TabPanel } from '@/components/1-ui/tabs';
import {
  IgnorePast,
  useCanAct,
  useClient,
  useHasProgram,
  usePage,
} from '@/components/2-state/context';
import type { SidePane } from '@/components/2-state/store/state';
import { AgentPane } from '@/components/4-features/agent/agent-pane';
import { RunButton } from '@/components/4-features/agent/run-button';
import { ReproductionOffer } from '@/components/4-features/benchmarks/reproduction-offer';
import { TaskCheck, TaskIssue } from '@/components/4-features/benchmarks/task-panels';
import { ChatPane, Unread } from '@/components/4-features/chat/chat-pane';
import { Hints, Verdict } from '@/components/4-features/puzzle/puzzle-help';
import { TestsPane } from '@/components/4-features/tests/tests-pane';
import { TracePane } from '@/components/4-features/trace/trace-pane';

function Goal(): ReactNode {
  const benchmark = usePage(({ state }) => state.setup.benchmark);
  if (!benchmark) return <Verdict />;
  return (
    <>
      <TaskCheck benchmark={benchmark} />
      <TaskIssue />
      {benchmark.tests === 'hidden' && <ReproductionOffer />}
    </>
  );
}

export function SidePanes(): ReactNode {
  const { store, capabilities } = useClient();
  const canAct = useCanAct();
  const hasProgram = useHasProgram();
  const pane = usePage(({ sidePane }) => (hasProgram || sidePane === 'chat' ? sidePane : 'agent'));
  const isAgentRunning = usePage(({ state }) => runOf(state, state.latestRun)?.state === 'running');
  const hasRecording = useStore(store, ({ state }) => Object.keys(state.recordings).length > 0);
  const hasTrace = hasProgram && (capabilities.liveState || hasRecording);
  useCommand('Show the agent', () => store.revealPane('agent'));
  useCommand('Show the trace', hasTrace ? () => store.revealPane('trace') : undefined);
  useCommand('Show the tests', hasProgram ? () => store.revealPane('tests') : undefined);
  useCommand('Show the chat', () => store.revealPane('chat'));
  return (
    <Tabs.Root
      value={pane}
      onValueChange={(value) => store.showPane(value as SidePane)}
      className="flex h-full flex-col"
    >
      <div className="@container flex shrink-0 items-center border-b pr-1.5 pl-1">
        <Tabs.List
          aria-label="Panes"
          className="mr-auto flex @max-[30rem]:*:px-2 @max-[30rem]:[&_svg:not(.animate-spin)]:hidden"
        >
          <Tab value="agent">
            {isAgentRunning ? <Spinner /> : <Bot size={15} aria-hidden />} Agent
          </Tab>
          {hasTrace && (
            <Tab value="trace">
              <Footprints size={15} aria-hidden /> Trace{' '}
            </Tab>
          )}
          {hasProgram && (
            <Tab value="tests">
              <FlaskConical size={15} aria-hidden /> Tests
            </Tab>
          )}
          <Tab value="chat">
            <MessageSquare size={15} aria-hidden /> Chat{' '}
            <IgnorePast value={capabilities.liveState}>
              <Unread />
            </IgnorePast>
          </Tab>
        </Tabs.List>
        {canAct && hasProgram && <RunButton />}
      </div>
      <TabPanel value="agent">
        <AgentPane />
      </TabPanel>
      {hasTrace && (
        <TabPanel value="trace">
          <TracePane />
        </TabPanel>
      )}
      <TabPanel value="tests">
        <TestsPane header={<Goal />} footer={<Hints />} />
      </TabPanel>
      <TabPanel value="chat">
        <IgnorePast value={capabilities.liveState}>
          <ChatPane />
        </IgnorePast>
      </TabPanel>
    </Tabs.Root>
  );
}
