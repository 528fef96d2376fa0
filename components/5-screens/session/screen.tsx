import { useEffect, useRef, useSyncExternalStore, type ReactNode } from 'react';
import { Group, Panel, Separator, useDefaultLayout, usePanelRef } from 'react-resizable-panels';
import { useCommand, useShortcut } from '@/components/1-ui/shortcuts';
import { IgnorePast, useClient, useHasProgram, usePage } from '@/components/2-state/context';
import type { Place } from '@/components/2-state/store/state';
import { ConnectDialog } from '@/components/4-features/agent/connect-dialog';
import { RunControls } from '@/components/4-features/agent/run-controls';
import { ComparisonView } from '@/components/4-features/compare/comparison-view';
import { NewComparison } from '@/components/4-features/compare/new-comparison';
import { ConversationView } from '@/components/4-features/conversation/conversation-view';
import { Inspector } from '@/components/4-features/debug/inspector';
import { EditorPane } from '@/components/4-features/editor/editor-pane';
import { Explorer } from '@/components/4-features/editor/explorer';
import { Palette } from '@/components/4-features/editor/palette';
import { useIsProject } from '@/components/4-features/editor/use-open-file';
import { Timeline } from '@/components/4-features/timeline/timeline';
import { Banners } from './banners';
import { LowerPane } from './lower-pane';
import { SidePanes } from './side-panes';

const NARROW = '(max-width: 860px)';

function subscribeToWidth(onChange: () => void): () => void {
  const query = matchMedia(NARROW);
  query.addEventListener('change', onChange);
  return () => query.removeEventListener('change', onChange);
}

export function SessionScreen({ header }: { header: ReactNode }): ReactNode {
  const isNarrow = useSyncExternalStore(subscribeToWidth, () => matchMedia(NARROW).matches);
  const hasProgram = useHasProgram();
  return (
    <div className="relative flex h-dvh flex-col overflow-clip">
      <IgnorePast value>
        {header}
        <Banners />
      </IgnorePast>
      <main className="min-h-0 flex-1 bg-surface">
        {!hasProgram ? <Trajectory isNarrow={isNarrow} /> : isNarrow ? <Stacked /> : <SideBySide />}
      </main>
      <IgnorePast value>
        <Timeline />
      </IgnorePast>
      <Overlays />
    </div>
  );
}

const DIVIDER =
  'bg-line outline-none data-[separator=active]:bg-accent data-[separator=focus]:bg-accent data-[separator=hover]:bg-accent';
const COLUMN = 'flex h-full flex-col divide-y bg-sunken';
/** The share of the height that a picture gets, if the terminal has less. */
const PICTURE_PERCENT = 56;
/** And that of a project's variables and stack, while pdb runs. */
const INSPECTOR_PERCENT = 64;

/** A panel's ref. The panel has at least this share for as long as it needs room. */
function useRoom(percent: number, needsRoom: boolean): ReturnType<typeof usePanelRef> {
  const ref = usePanelRef();
  useEffect(() => {
    const panel = ref.current;
    const isMounted = (): boolean => ref.current === panel;
    const before = panel?.getSize().asPercentage ?? 100;
    if (!needsRoom || before >= percent - 1) return;
    panel?.resize(`${percent}%`);
    return () => {
      // The panel may have gone with the screen, or someone may have sized it meanwhile.
      if (isMounted() && Math.round(panel?.getSize().asPercentage ?? 0) === percent)
        panel?.resize(`${before}%`);
    };
  }, [ref, percent, needsRoom]);
  return ref;
}

function Sidebar(): ReactNode {
  const isSearching = usePage(({ explorer }) => explorer !== 'files');
  if (useIsProject()) return <ProjectSidebar />;
  return (
    <div className={COLUMN}>
      <Explorer className={isSearching ? 'h-[45%] shrink-0' : 'max-h-[35dvh] shrink-0'} />
      <Inspector />
    </div>
  );
}

function ProjectSidebar(): ReactNode {
  const isDebugging = usePage(({ state }) => state.debugger.state !== 'exited');
  const inspector = useRoom(INSPECTOR_PERCENT, isDebugging);
  return (
    <Group orientation="vertical" {...useDefaultLayout({ id: 'sidestep.sidebar' })}>
      <Panel id="explorer" defaultSize="84%" minSize={96}>
        <Explorer className="h-full bg-sunken" />
      </Panel>
      <Separator aria-label="Resize the files" className={`h-px ${DIVIDER}`} />
      <Panel id="inspector" panelRef={inspector} defaultSize="16%" minSize={32}>
        <div className={`${COLUMN} overflow-y-auto`}>
          <Inspector />
        </div>
      </Panel>
    </Group>
  );
}

function SideBySide(): ReactNode {
  const hasPicture = usePage(({ picture }) => picture !== undefined);
  const lower = useRoom(PICTURE_PERCENT, hasPicture);
  return (
    <Group {...useDefaultLayout({ id: 'sidestep.columns' })}>
      <Panel id="sidebar" defaultSize="19%" minSize={160} collapsible>
        <Sidebar />
      </Panel>
      <Separator aria-label="Resize the sidebar" className={`w-px ${DIVIDER}`} />
      <Panel id="program" defaultSize="49%" minSize={380}>
        <Group orientation="vertical" {...useDefaultLayout({ id: 'sidestep.rows' })}>
          <Panel id="editor" defaultSize="58%" minSize={100}>
            <EditorPane />
          </Panel>
          <Separator aria-label="Resize the terminal" className={`h-px ${DIVIDER}`} />
          <Panel id="terminal" panelRef={lower} defaultSize="42%" minSize={120}>
            <LowerPane />
          </Panel>
        </Group>
      </Panel>
      <Separator aria-label="Resize the agent pane" className={`w-px ${DIVIDER}`} />
      <Panel id="side" defaultSize="32%" minSize={300}>
        <SidePanes />
      </Panel>
    </Group>
  );
}

function Trajectory({ isNarrow }: { isNarrow: boolean }): ReactNode {
  if (isNarrow) return <SidePanes />;
  return (
    <div className="grid h-full grid-cols-[minmax(0,3fr)_minmax(18rem,1fr)] grid-rows-1 divide-x">
      <ConversationView />
      <SidePanes />
    </div>
  );
}

/** The layout for narrow screens: one column, which scrolls to the part that a tap changes. */
function Stacked(): ReactNode {
  const { store } = useClient();
  const editor = useRef<HTMLDivElement>(null);
  const panes = useRef<HTMLDivElement>(null);
  const lower = useRef<HTMLDivElement>(null);
  const hasPicture = usePage(({ picture }) => picture !== undefined);
  useEffect(
    () =>
      store.subscribe((now, before) => {
        if (now.paneRequests !== before.paneRequests) panes.current?.scrollIntoView();
        if (now.picture && now.picture.view !== before.picture?.view)
          lower.current?.scrollIntoView({ block: 'nearest' });
      }),
    [store],
  );
  const placeAtTap = useRef<Place>(undefined);
  const showPlace = (): void => {
    if (store.getState().place !== placeAtTap.current) editor.current?.scrollIntoView();
  };
  return (
    <div
      onClickCapture={() => (placeAtTap.current = store.getState().place)}
      className="h-full divide-y overflow-y-auto"
    >
      <div ref={editor} className="h-[45dvh]">
        <EditorPane />
      </div>
      <div ref={lower} className={hasPicture ? 'h-[55dvh]' : 'h-72'}>
        <LowerPane />
      </div>
      <div
        ref={panes}
        // Each step of a trace moves the editor too, and the reader wants to stay with the trace.
        onClick={() => store.getState().sidePane === 'trace' || showPlace()}
        className="h-[75dvh]"
      >
        <SidePanes />
      </div>
      <div onClick={showPlace} className="divide-y bg-sunken">
        <Explorer className="max-h-[60dvh]" />
        <Inspector />
      </div>
    </div>
  );
}

/** The views that need more room than a pane has. */
function Overlays(): ReactNode {
  const { store } = useClient();
  const overlay = usePage((page) => page.overlay);
  const agents = usePage((page) => page.agents);
  const close = store.closeOverlay;
  const hasProgram = useHasProgram();
  const showCommands = hasProgram
    ? () => store.openOverlay({ view: 'palette', text: '>' })
    : undefined;
  useCommand('Show all commands', showCommands, 'Mod+Shift+p');
  // Firefox keeps the other keys for itself.
  useShortcut('F1', showCommands);
  switch (overlay?.view) {
    case 'palette':
      return <Palette text={overlay.text} onClose={close} />;
    case 'conversation':
      return <ConversationView onClose={close} controls={<RunControls />} />;
    case 'connect':
      return <ConnectDialog onClose={close} />;
    case 'new-comparison':
      return agents && <NewComparison agents={agents} onClose={close} />;
    case 'comparison':
      return <ComparisonView key={overlay.step} step={overlay.step} onClose={close} />;
    case undefined:
      return null;
  }
}
