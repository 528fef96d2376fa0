import clsx from 'clsx';
import {
  CircleDot,
  Flame,
  ListTree,
  RefreshCw,
  Search,
  Split,
  SquareFunction,
  type LucideIcon,
} from 'lucide-react';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { recordCommand } from '@/lib/adi/grammar';
import { describePlainDifference } from '@/lib/adi/plain-outcome';
import { describeExtent, describeSize } from '@/lib/adi/render';
import type { RecordingSummary } from '@/lib/contract/recording';
import { Button, IconButton } from '@/components/1-ui/button';
import { ErrorBoundary } from '@/components/1-ui/error-boundary';
import { Caution } from '@/components/1-ui/section';
import { Segments } from '@/components/1-ui/segments';
import { useCanAct, useClient, useIsBusy, usePage } from '@/components/2-state/context';
import type { TraceMode } from '@/components/2-state/store/state';
import { RecordingContext, useRecorded } from '@/components/2-state/use-recording';
import { SuspectsView } from '@/components/3-widgets/adi/suspects-view';
import { LinkButton } from '@/components/3-widgets/links';
import { NarrowedRunBanner } from '@/components/3-widgets/narrowed-run-banner';
import { Running } from '@/components/3-widgets/running';
import { AnswerBar } from './answer-bar';
import { useAnswers } from './answers';
import { CallExplorer } from './call-explorer';
import { CallTimeline } from './call-timeline';
import { NotFetched } from './fetching';
import { FindPanel } from './find-panel';
import { FramePlayer } from './frame-player';
import { ThreadLanes } from './thread-lanes';
import { ValueMenu } from './value-menu';

export function TracePane(): ReactNode {
  const canAct = useCanAct();
  const recording = usePage(
    ({ trace, state }) => (trace.recording && state.recordings[trace.recording]) || state.recording,
  );
  const isRecording = useIsBusy('adi');
  if (recording) return <RecordingView key={recording.id} recording={recording} />;
  if (isRecording) return <Running kinds={['adi']} className="m-2" />;
  return (
    <div className="space-y-3 p-3 leading-relaxed">
      <p className="text-muted">
        A recording lets you read one run forwards and backwards: its calls, their lines, and the
        values that those changed. Some detail is fetched when you look at it, by running the
        program again.
      </p>
      {canAct ? (
        <RecordButton look="primary">Record the run</RecordButton>
      ) : (
        <p className="text-muted">Nobody has made one yet.</p>
      )}
    </div>
  );
}

type Wanted = Pick<RecordingSummary, 'run' | 'options'>;

function useRecord(): (like?: Wanted) => void {
  const client = useClient();
  return (like) => {
    client.store.showNewestRecording();
    client.act('adi', { command: like ? recordCommand(like) : 'record' }, 'toast');
  };
}

interface RecordButtonProps {
  look?: 'primary';
  like?: Wanted;
  children: ReactNode;
}

function RecordButton({ look, like, children }: RecordButtonProps): ReactNode {
  const record = useRecord();
  return (
    <Button look={look} icon={CircleDot} busy={useIsBusy('adi')} onClick={() => record(like)}>
      {children}
    </Button>
  );
}

const MODES: { mode: TraceMode; label: string; icon: LucideIcon }[] = [
  { mode: 'calls', label: 'Calls', icon: ListTree },
  { mode: 'frame', label: 'Frame', icon: SquareFunction },
  { mode: 'find', label: 'Find', icon: Search },
  { mode: 'suspects', label: 'Suspects', icon: Flame },
  { mode: 'threads', label: 'Threads', icon: Split },
];

function RecordingView({ recording }: { recording: RecordingSummary }): ReactNode {
  const { store, capabilities } = useClient();
  const canAct = useCanAct();
  const record = useRecord();
  const isBusy = useIsBusy('adi');
  const { mode, at, answer, timeline } = usePage(({ trace }) => trace);
  const isStale = usePage(({ state }) => state.revision !== recording.revision);
  const isLatest = usePage(({ state }) => state.recording?.id === recording.id);
  const context = useMemo(() => ({ id: recording.id, revision: recording.revision }), [recording]);
  const answers = useAnswers(recording.id);
  const followed = answers.find(({ event }) => event.step === answer);
  const isOffered: Partial<Record<TraceMode, boolean>> = {
    find: canAct || answers.length > 0,
    threads: recording.threads > 1 && capabilities.liveState,
  };
  const modes = MODES.filter((each) => isOffered[each.mode] ?? true);
  // Listing calls can take a second run, which must not hold up an agent while nobody looks.
  const isLookedAt = usePage(({ sidePane }) => sidePane === 'trace') && mode === 'calls';
  const [wasLookedAt, setWasLookedAt] = useState(false);
  if (isLookedAt && !wasLookedAt) setWasLookedAt(true);

  return (
    <RecordingContext value={context}>
      <div className="@container flex shrink-0 items-center gap-0.5 border-b p-1">
        {modes.map((each) => (
          <Button
            key={each.mode}
            look="quiet"
            icon={each.icon}
            aria-pressed={each.mode === mode}
            disabled={each.mode === 'frame' && !at}
            onClick={() => store.updateTrace({ mode: each.mode })}
            className={clsx(
              'text-xs',
              modes.length > 4 ? '@max-lg:px-2 @max-lg:[&>svg]:hidden' : '@max-sm:[&>svg]:hidden',
              each.mode === mode ? 'bg-hover' : 'text-muted',
            )}
          >
            {each.mode === 'threads' && recording.hasSubprocesses ? 'Processes' : each.label}
          </Button>
        ))}
        {canAct && (
          <IconButton
            icon={RefreshCw}
            label="Record again"
            busy={isBusy}
            onClick={() => record(recording)}
            className="ml-auto text-muted"
          />
        )}
      </div>
      {(isStale || !isLatest) && (
        <div className="flex shrink-0 items-center justify-between gap-2 border-b bg-warn/10 py-1 pr-1 pl-3 text-warn">
          {isStale
            ? 'The files have changed since this recording.'
            : 'This is an earlier recording.'}
          {canAct && isStale && (
            <span className="text-ink">
              <RecordButton like={recording}>Record</RecordButton>
            </span>
          )}
          {!isStale && (
            <Button onClick={() => store.showNewestRecording()} className="text-ink">
              Show the newest
            </Button>
          )}
        </div>
      )}
      <NarrowedRunBanner run={recording.run} verb="Record" onRunAll={() => record()} />
      <ValueMenu>
        {/* It stays mounted, so that what was expanded is still there on the way back from a frame. */}
        <div tabIndex={0} hidden={mode !== 'calls'} className="min-h-0 flex-1 overflow-y-auto">
          <Summary recording={recording} />
          <div className="flex px-3 pt-2">
            <Segments
              label="Show the calls as"
              options={[
                [false, 'Tree'],
                [true, 'Timeline'],
              ]}
              value={timeline !== undefined}
              onChange={(isTimeline) =>
                store.updateTrace({ timeline: isTimeline ? '' : undefined })
              }
            />
          </div>
          {timeline !== undefined && <CallTimeline root={timeline} />}
          <div hidden={timeline !== undefined}>{wasLookedAt && <CallExplorer />}</div>
        </div>
        {mode === 'frame' && followed && (
          <ErrorBoundary key={answer} fallback={null}>
            <AnswerBar answer={followed} />
          </ErrorBoundary>
        )}
        {mode === 'frame' && at && <FramePlayer at={at} />}
        {mode === 'find' && <FindPanel answers={answers} />}
        {mode === 'suspects' && <SuspectList />}
        {mode === 'threads' && <ThreadLanes hasSubprocesses={recording.hasSubprocesses} />}
      </ValueMenu>
      {/* Below, so that nothing moves under the pointer when someone else gives a command. */}
      {mode !== 'find' && <Running kinds={['adi']} className="m-1.5 shrink-0" />}
    </RecordingContext>
  );
}

function Summary({ recording }: { recording: RecordingSummary }): ReactNode {
  const { run, options, outcome, callsFirst, warnings } = recording;
  const canAct = useCanAct();
  const record = useRecord();
  const caution = usePage(({ state }) => describePlainDifference(recording, state.evaluation));
  const extent = describeExtent(recording);
  return (
    <>
      <div className="space-y-1 px-3 pt-2 text-xs wrap-anywhere text-muted">
        <p>
          {outcome} {describeSize(recording)}.
          {callsFirst && ' Lines and values are fetched as you look, by running it again.'}
        </p>
        {extent && (
          <p>
            {extent}{' '}
            {canAct && !options?.request && (
              <LinkButton onClick={() => record({ run, options: { ...options, all: true } })}>
                Record everything
              </LinkButton>
            )}
          </p>
        )}
      </div>
      {[...warnings, caution].map((text) => text && <Caution key={text}>{text}</Caution>)}
    </>
  );
}

function SuspectList(): ReactNode {
  const { store } = useClient();
  const part = useRecorded('suspects', {});
  const { value: ranking, problem } = part;
  const isBusy = useIsBusy('adi');
  useEffect(() => void (ranking && store.setHeat(ranking)), [store, ranking]);

  // The pane already shows that run's progress, with a way to cancel it.
  if (!problem && !ranking && isBusy)
    return (
      <p className="px-3 pt-2 text-xs text-muted">
        A ranking needs the lines that each test runs, which can take running them all again.
      </p>
    );
  if (problem || !ranking) return <NotFetched part={part} what="the ranking" />;
  return (
    <div tabIndex={0} className="min-h-0 overflow-y-auto">
      <SuspectsView ranking={ranking} />
    </div>
  );
}
