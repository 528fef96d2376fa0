import clsx from 'clsx';
import { ChevronLeft, ChevronRight, Link2 } from 'lucide-react';
import {
  useContext,
  useEffect,
  useLayoutEffect,
  useRef,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import type { FramePlace } from '@/lib/contract/presence';
import type { FrameView } from '@/lib/contract/trace-views';
import { IconButton } from '@/components/1-ui/button';
import { Caution } from '@/components/1-ui/section';
import { useClient } from '@/components/2-state/context';
import { copyLinkTo } from '@/components/2-state/deep-links';
import { RecordingContext, useRecorded } from '@/components/2-state/use-recording';
import { CallLine } from '@/components/3-widgets/adi/call-line';
import { OpenInPdb } from '@/components/3-widgets/adi/open-in-pdb';
import { SourceLine } from '@/components/3-widgets/adi/trace-view';
import { Callers } from '@/components/3-widgets/adi/value';
import { FrameLink, LinkedText } from '@/components/3-widgets/links';
import { CommentButton, Comments } from '@/components/3-widgets/pins';
import { Fetching, NotFetched } from './fetching';
import { FrameVariables } from './frame-variables';
import { LoopPicker } from './loop-picker';

type Go = (place: Partial<FramePlace>) => void;

/** One recorded call, to be stepped through in both directions. */
export function FramePlayer({ at }: { at: FramePlace }): ReactNode {
  const client = useClient();
  const part = useRecorded('frame', { query: at });
  const { value: view, problem, loading } = part;
  const recording = useContext(RecordingContext)?.id;
  const panel = useRef<HTMLDivElement>(null);
  const frame = view?.call.frame;
  // Focus comes before the first paint, or a key that is pressed at once would be lost.
  useLayoutEffect(() => panel.current?.focus({ preventScroll: true }), [frame]);
  useEffect(() => {
    client.store.setTracedFrame(view);
    if (view)
      client.store.showPlace({
        path: view.file,
        line: view.line ?? view.firstLine,
        revision: view.revision,
      });
  }, [client, view]);
  useEffect(() => () => client.store.setTracedFrame(undefined), [client]);

  if (problem || !view || (loading && at.frame !== frame))
    return <NotFetched key={at.frame} part={part} what="this call" />;
  // The controls move at once, and the view follows.
  const step = loading && at.step !== undefined ? at.step : view.step;
  const go: Go = (place) => client.store.updateTrace({ at: { frame: view.call.frame, ...place } });
  const goTo = (wanted: number): void =>
    go({ step: Math.max(0, Math.min(view.stepCount, wanted)) });
  const current = view.notes.find(({ number }) => number === view.step);

  const onKeyDown = (event: KeyboardEvent): void => {
    const [caller, callee] = [view.ancestors.at(-1), current?.calls[0]];
    const actions: Record<string, (() => void) | undefined> = {
      ArrowLeft: () => goTo(step - 1),
      ArrowRight: () => goTo(step + 1),
      Home: () => goTo(0),
      End: () => goTo(view.stepCount),
      i: callee ? () => go({ frame: callee }) : undefined,
      o: caller && (() => go({ frame: caller.frame, callee: caller.callee })),
    };
    const isTyping = event.target instanceof HTMLInputElement && event.target.type !== 'range';
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions[event.key];
    if (action) event.preventDefault();
    action?.();
  };

  return (
    <div
      ref={panel}
      role="group"
      aria-label="Recorded call"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      className="flex min-h-0 flex-1 flex-col outline-none"
    >
      <Callers value={view.ancestors}>
        <Heading view={view} go={go} />
      </Callers>
      <Comments
        on={(pin) => 'frame' in pin && pin.frame === frame && pin.recording === recording}
      />
      <div className="shrink-0 space-y-1 border-b bg-sunken px-1 py-1">
        <div className="flex items-center gap-1">
          <IconButton
            icon={ChevronLeft}
            label="Step back"
            hint="Step back (←)"
            onClick={() => goTo(step - 1)}
          />
          <input
            type="range"
            aria-label="Step"
            min={0}
            max={view.stepCount}
            value={step}
            onChange={(event) => goTo(event.target.valueAsNumber)}
            className="w-0 min-w-0 flex-1 accent-accent"
          />
          <IconButton
            icon={ChevronRight}
            label="Step forward"
            hint="Step forward (→). I goes into a call, and O out."
            onClick={() => goTo(step + 1)}
          />
          <span className="shrink-0 pr-1 text-xs text-muted tabular-nums">
            {step} / {view.stepCount}
          </span>
          {view.stepCount > 0 && <OpenInPdb view={view} />}
        </div>
        {view.loops.map((loop) => (
          <LoopPicker
            key={loop.line}
            loop={loop}
            onPick={(turn) => go({ step: view.step, loop: loop.line, turn })}
          />
        ))}
      </div>
      <div className="relative flex min-h-0 flex-1 flex-col">
        <Callers value={[...view.ancestors, view.call]}>
          <Source view={view} go={go} />
        </Callers>
        {loading && (
          <Fetching
            isQuiet
            what="this step"
            className="absolute inset-x-0 bottom-0 border-t bg-sunken px-3 py-1"
          />
        )}
      </div>
      <FrameVariables view={view} />
    </div>
  );
}

function Heading({
  view: { call, ancestors, callCount, step },
  go,
}: {
  view: FrameView;
  go: Go;
}): ReactNode {
  const [, name, ordinal = '1'] = /^(.*)#(\d+)$/s.exec(call.frame) ?? [];
  const number = Number(ordinal);
  const client = useClient();
  const place = { frame: call.frame, recording: useContext(RecordingContext)?.id ?? '' };
  return (
    <div className="flex shrink-0 items-start gap-1 border-b py-1.5 pr-1 pl-3 font-mono text-xs leading-4.5">
      <div tabIndex={0} className="max-h-24 min-w-0 flex-1 overflow-y-auto">
        <nav aria-label="Callers" className="wrap-anywhere text-muted">
          {ancestors.length > 3 && '… › '}
          {ancestors.slice(-3).map(({ frame, label, callee }) => (
            <span key={frame} className="mr-1.5 inline-block">
              <FrameLink frame={frame} callee={callee}>
                {label}
              </FrameLink>
              &nbsp;›
            </span>
          ))}
        </nav>
        <p>
          <CallLine call={call} />
        </p>
      </div>
      <div className="grid shrink-0 grid-cols-2 *:h-6">
        <CommentButton on="frame" pin={() => place} />
        <IconButton
          hidden={!client.capabilities.links}
          icon={Link2}
          label="Copy a link to this frame"
          action={() => copyLinkTo(client, { ...place, at: step })}
          className="col-start-2 text-muted"
        />
        {callCount > 1 && (
          <>
            <IconButton
              icon={ChevronLeft}
              label="Previous call of this function"
              disabled={number === 1}
              onClick={() => go({ frame: `${name}#${number - 1}` })}
              className="text-muted"
            />
            <IconButton
              icon={ChevronRight}
              label="Next call of this function"
              disabled={number === callCount}
              onClick={() => go({ frame: `${name}#${number + 1}` })}
              className="text-muted"
            />
          </>
        )}
      </div>
    </div>
  );
}

function Source({ view, go }: { view: FrameView; go: Go }): ReactNode {
  const currentRow = useRef<HTMLLIElement>(null);
  useEffect(() => void currentRow.current?.scrollIntoView({ block: 'nearest' }), [view]);
  const indent = Math.min(
    ...view.source.filter((text) => text.trim()).map((text) => text.search(/\S/)),
  );
  const notes = new Map(view.notes.map((note) => [note.line, note]));
  return (
    <div tabIndex={0} className="min-h-0 flex-1 overflow-y-auto">
      {view.warnings.map((text) => (
        <Caution key={text}>
          <LinkedText text={text} revision={view.revision} />
        </Caution>
      ))}
      <ol aria-label="Lines" className="py-1 font-mono text-xs leading-4.5">
        {view.source.map((text, at) => {
          const line = view.firstLine + at;
          const note = notes.get(line);
          const isCurrent = line === view.line;
          return (
            <li
              key={line}
              ref={isCurrent ? currentRow : undefined}
              aria-current={isCurrent}
              className={clsx(
                'flex gap-2 border-l-2 py-px pr-2',
                isCurrent ? 'border-accent bg-accent/8' : 'border-transparent',
              )}
            >
              <button
                type="button"
                tabIndex={-1}
                aria-label={`Go to line ${line}`}
                onClick={() => go({ step: view.step, line })}
                className="w-8 shrink-0 self-start text-right text-muted hover:text-accent"
              >
                {line}
              </button>
              <SourceLine text={text.slice(indent)} step={note} frame={view.call.frame} />
            </li>
          );
        })}
      </ol>
    </div>
  );
}
