import { GraduationCap, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { TourStop } from '@/lib/contract/puzzles';
import { summarize } from '@/lib/history/summaries';
import { Button, IconButton } from '@/components/1-ui/button';
import { Prose } from '@/components/1-ui/prose';
import { useCanAct, useClient, usePage } from '@/components/2-state/context';
import type { PageState } from '@/components/2-state/store/state';

interface Position {
  stop: number;
  /** Only what is done after this step counts for the stop. */
  since: number;
}

function isDone(
  { until }: TourStop,
  since: number,
  { events, tracedFrame: traced, sidePane }: PageState,
): boolean {
  if (!until) return false;
  if ('frame' in until)
    return (
      sidePane === 'trace' &&
      traced !== undefined &&
      traced.call.frame.includes(until.frame) &&
      traced.step === (until.at ?? traced.step)
    );
  return events.some(
    (event) =>
      event.step > since &&
      summarize(event)?.startsWith(until.step) &&
      ('text' in event ? event.text : '').includes(until.result ?? ''),
  );
}

/** A puzzle's guided first session. Each stop waits until the person has done what it asks. */
export function Tour(): ReactNode {
  const key = `sidestep.tour.${useClient().id}`;
  const canAct = useCanAct();
  const isSteppingIn = usePage(({ live, isInCharge }) => Boolean(live.inClass) && isInCharge);
  const stops = usePage(({ state }) => state.setup.tour);
  const step = usePage(({ state }) => state.step);
  const [{ stop, since }, setPosition] = useState<Position>(
    () =>
      (stops && (JSON.parse(localStorage.getItem(key) ?? 'null') as Position | null)) ?? {
        stop: 0,
        since: 0,
      },
  );
  const current = stops?.[stop];
  const goTo = (next: number): void => {
    localStorage.setItem(key, JSON.stringify({ stop: next, since: step }));
    setPosition({ stop: next, since: step });
  };
  if (usePage((page) => current !== undefined && isDone(current, since, page))) goTo(stop + 1);
  if (!stops || !current || !canAct || isSteppingIn) return null;
  return (
    <section
      aria-label="Tour"
      className="flex min-h-14 shrink-0 items-center gap-x-3 border-b max-sm:flex-wrap bg-accent/8 py-1.5 pr-2 pl-3"
    >
      <GraduationCap size={18} aria-hidden className="shrink-0 text-accent" />
      <span className="shrink-0 text-xs text-muted tabular-nums max-sm:mr-auto">
        {stop + 1} of {stops.length}
      </span>
      <div role="status" className="mr-auto max-w-5xl max-sm:order-last max-sm:basis-full">
        <Prose text={current.text} />
      </div>
      <Button look={current.until ? 'quiet' : 'primary'} onClick={() => goTo(stop + 1)}>
        {current.until ? 'Skip' : stop + 1 < stops.length ? 'Next' : 'Finish'}
      </Button>
      <IconButton icon={X} label="End the tour" onClick={() => goTo(stops.length)} />
    </section>
  );
}
