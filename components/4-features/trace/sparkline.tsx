import { useState, type KeyboardEvent, type MouseEvent, type ReactNode } from 'react';
import type { LoopCharts, Series } from '@/lib/contract/trace-views';

// In percent of the chart, so that a dot at an end is not cut off.
const INSET = { x: 4, y: 16 };
const MAX_DOTS = 16;

interface SparklineProps {
  loop: LoopCharts;
  series: Series;
  /** The step that the pane shows. */
  step: number;
  onPick(step: number): void;
}

/** A number at the end of each turn of a loop. A click or an arrow key goes to a turn. */
export function Sparkline({
  loop,
  series: { name, points },
  step,
  onPick,
}: SparklineProps): ReactNode {
  const [pointed, setPointed] = useState<number>();
  const values = points.map(({ value }) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const placed = points.map((point) => ({
    ...point,
    x: INSET.x + ((point.turn - 1) / (loop.turns - 1)) * (100 - 2 * INSET.x),
    y: 100 - INSET.y - ((point.value / 2 - low / 2) / (high / 2 - low / 2)) * (100 - 2 * INSET.y),
  }));
  const reached = placed.findIndex((point) => point.step >= step);
  const at = reached < 0 ? placed.length - 1 : reached;
  const [current, shown] = [placed[at], placed[pointed ?? -1]];
  if (!current) return null;

  const nearest = ({ clientX, currentTarget }: MouseEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const distances = placed.map(({ x }) => Math.abs(x - ((clientX - left) / width) * 100));
    return distances.indexOf(Math.min(...distances));
  };
  const goTo = (index: number): void => onPick((placed[index] ?? current).step);
  const onKeyDown = (event: KeyboardEvent): void => {
    const index = {
      ArrowLeft: at - 1,
      ArrowRight: current.step > step ? at : at + 1,
      Home: 0,
      End: placed.length - 1,
    }[event.key];
    if (index === undefined || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    goTo(index);
  };
  return (
    <div
      role="slider"
      tabIndex={0}
      aria-label={`${name}, by turn of the loop at line ${loop.line}`}
      aria-valuemin={1}
      aria-valuemax={loop.turns}
      aria-valuenow={current.turn}
      aria-valuetext={`${current.text} after turn ${current.turn}`}
      onClick={(event) => goTo(nearest(event))}
      onPointerMove={(event) => setPointed(nearest(event))}
      onPointerLeave={() => setPointed(undefined)}
      onKeyDown={onKeyDown}
      className="relative h-5.5 w-[42%] max-w-56 shrink-0 cursor-pointer rounded text-accent"
    >
      <svg
        aria-hidden
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        className="size-full overflow-visible *:[vector-effect:non-scaling-stroke]"
        fill="none"
        stroke="currentColor"
        strokeLinecap="round"
        strokeLinejoin="round"
      >
        <polyline
          points={placed.map(({ x, y }) => `${x},${y}`).join(' ')}
          strokeWidth={1.25}
          opacity={0.7}
        />
        {placed.length <= MAX_DOTS && (
          <path d={placed.map(({ x, y }) => `M${x},${y}h0`).join('')} strokeWidth={3.5} />
        )}
        <path d={`M${current.x},${current.y}h0`} strokeWidth={7} className="text-warn" />
        {shown && <path d={`M${shown.x},0V100`} strokeWidth={1} className="text-muted" />}
      </svg>
      {shown && (
        <span className="pointer-events-none absolute top-0.5 right-full z-10 mr-1 rounded bg-ink px-1.5 whitespace-nowrap text-surface">
          turn {shown.turn}: {shown.text}
        </span>
      )}
    </div>
  );
}
