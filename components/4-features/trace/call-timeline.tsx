import clsx from 'clsx';
import { ZoomIn, ZoomOut } from 'lucide-react';
import { useContext, useId, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { CallBar, CallTimeline as Timeline } from '@/lib/contract/trace-views';
import { plural } from '@/lib/text';
import { IconButton } from '@/components/1-ui/button';
import { useClient } from '@/components/2-state/context';
import { RecordingContext, useRecorded } from '@/components/2-state/use-recording';
import { FrameLink } from '@/components/3-widgets/links';
import { NotFetched } from './fetching';

const LEVEL_REM = 1.375;
/** In a narrow bar, these say more than the function's name. */
const SHORT_ARGUMENTS = /^[^(]*\([^(]{1,7}\)/;

/** The calls within `root` as bars. The empty id is the whole run. */
export function CallTimeline({ root }: { root: string }): ReactNode {
  const part = useRecorded('timeline', { query: { frame: root || undefined } });
  if (!part.value || part.loading) return <NotFetched part={part} what="the timeline" />;
  return <Bars key={root} root={root} timeline={part.value} />;
}

/** The bar that an arrow key leads to. */
function neighbour(bars: CallBar[], from: CallBar, key: string): CallBar | undefined {
  const level = (depth: number): CallBar[] => bars.filter((bar) => bar.depth === depth);
  const middle = from.start + from.size / 2;
  if (key === 'ArrowLeft') return level(from.depth).findLast(({ start }) => start < from.start);
  if (key === 'ArrowRight') return level(from.depth).find(({ start }) => start > from.start);
  if (key === 'ArrowUp') return level(from.depth - 1).findLast(({ start }) => start < middle);
  const isInside = ({ start }: CallBar): boolean =>
    start >= from.start && start < from.start + from.size;
  return key === 'ArrowDown' ? level(from.depth + 1).find(isInside) : undefined;
}

function describe({ call, label, count }: CallBar): string {
  return call ?? label ?? plural(count, 'small call');
}

function Bars({ root, timeline }: { root: string; timeline: Timeline }): ReactNode {
  const { bars, total, isCut, caller = '' } = timeline;
  const { store, capabilities } = useClient();
  const recording = useContext(RecordingContext)?.id;
  const [active, setActive] = useState(bars[0]);
  const prefix = useId();
  if (!active) return <p className="p-3 text-muted">None of the session&rsquo;s code ran.</p>;
  const functions = [...new Set(bars.map(({ name }) => name))];
  const depth = Math.max(...bars.map((bar) => bar.depth)) + 1;
  const open = ({ frame }: CallBar): void => void (frame && store.showFrame({ frame }, recording));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter') return open(active);
    if (!event.key.startsWith('Arrow') || event.altKey) return;
    event.preventDefault();
    const next = neighbour(bars, active, event.key) ?? active;
    setActive(next);
    document.getElementById(prefix + bars.indexOf(next))?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <div className="px-3 pb-3 text-xs">
      <div className="sticky top-0 z-10 flex min-h-9 items-center gap-1 bg-surface py-1">
        <p role="status" className="mr-auto min-w-0 font-mono wrap-anywhere">
          {active.frame && <FrameLink frame={active.frame}>{active.label}</FrameLink>}{' '}
          {active.frame ? active.call?.replace(/^[^(]*/, '') : describe(active)}{' '}
          {active.frame && active.size > 1 && (
            <span className="font-sans text-muted">· {plural(active.size - 1, 'call')} inside</span>
          )}
        </p>
        {capabilities.liveState && (
          <>
            <IconButton
              icon={ZoomIn}
              label="Zoom in on this call"
              disabled={!active.frame || active.size < 2 || active.frame === root}
              onClick={() => store.updateTrace({ timeline: active.frame })}
              className="text-muted"
            />
            <IconButton
              icon={ZoomOut}
              label="Zoom out"
              disabled={!root}
              onClick={() => store.updateTrace({ timeline: caller })}
              className="text-muted"
            />
          </>
        )}
      </div>
      <div
        role="listbox"
        aria-label="Calls over time"
        aria-activedescendant={prefix + bars.indexOf(active)}
        tabIndex={0}
        onKeyDown={onKeyDown}
        style={{ height: `${depth * LEVEL_REM}rem` }}
        className="relative font-mono text-[0.6875rem] leading-5 outline-offset-2!"
      >
        {bars.map((bar, at) => (
          <div
            key={at}
            id={prefix + at}
            role="option"
            aria-selected={bar === active}
            aria-label={`${describe(bar)}, depth ${bar.depth + 1}`}
            title={describe(bar)}
            onClick={() => setActive(bar)}
            onDoubleClick={() => open(bar)}
            style={{
              top: `${bar.depth * LEVEL_REM}rem`,
              left: `${(100 * bar.start) / total}%`,
              width: `max(1px, ${(100 * bar.size) / total}% - 1px)`,
              backgroundColor: `color-mix(in srgb, var(--${bar.frame ? `person-${functions.indexOf(bar.name) % 8}` : 'muted'}) 30%, transparent)`,
            }}
            className={clsx(
              '@container absolute h-5 cursor-pointer scroll-mt-10 overflow-hidden rounded-[3px] select-none hover:brightness-90 aria-selected:ring-2 aria-selected:ring-ink aria-selected:ring-inset',
              bar.failing && 'border-b-2 border-bad',
            )}
          >
            <span className="block truncate px-1 @max-[1.75rem]:hidden">
              {bar.call ? (
                <>
                  <span className={SHORT_ARGUMENTS.test(bar.call) ? '@max-[5rem]:hidden' : ''}>
                    {bar.call.replace(/\(.*/s, '')}
                  </span>
                  {bar.call.replace(/^[^(]*/, '')}
                </>
              ) : (
                bar.label
              )}
            </span>
          </div>
        ))}
      </div>
      <p className="mt-2 text-muted">
        Calls run from left to right, each below its caller. A bar is as wide as the number of calls
        in it.
        {isCut && ' Deeper calls show when you zoom in.'}
      </p>
    </div>
  );
}
