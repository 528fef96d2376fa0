import clsx from 'clsx';
import { LayoutGrid, Minus, Plus, Scan } from 'lucide-react';
import {
  useEffect,
  useEffectEvent,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type ReactNode,
} from 'react';
import type { ObjectGraph, ObjectNode } from '@/lib/contract/objects';
import { arrowsOf, type Arrow } from '@/lib/objects/arrows';
import { boxesOf, type Fold } from '@/lib/objects/boxes';
import { layOut, type Placed } from '@/lib/objects/layout';
import { IconButton } from '@/components/1-ui/button';
import { usePage } from '@/components/2-state/context';
import { ObjectBox } from './object-box';

const ZOOM = { least: 0.3, leastUnasked: 0.7, most: 2, step: 1.2, presenting: 1.3 };
// Room for the arrows that go round.
const SPARE_PX = 36;

interface DiagramProps {
  graph: ObjectGraph;
  before?: ObjectGraph;
  /** Shown at the start of the bar. */
  caption: ReactNode;
  onOpen?(node: ObjectNode): void;
}

export function Diagram({ graph, before, caption, onOpen }: DiagramProps): ReactNode {
  const [folds, setFolds] = useState<ReadonlyMap<string, Fold>>(new Map());
  const boxes = useMemo(() => boxesOf(graph, before, folds), [graph, before, folds]);
  const [layout, setLayout] = useState(() => ({ boxes, placed: layOut(boxes) }));
  if (layout.boxes !== boxes) setLayout({ boxes, placed: layOut(boxes, layout.placed) });
  const { placed } = layout;
  const arrows = useMemo(() => arrowsOf(placed), [placed]);
  const [lit, setLit] = useState<string>();
  const [zoom, setZoom] = useState(1);
  const scale = zoom * (usePage((page) => page.isPresenting) ? ZOOM.presenting : 1);
  const width = Math.max(...placed.map((box) => box.x + box.width)) + SPARE_PX;
  const height = Math.max(...placed.map((box) => box.y + box.height)) + SPARE_PX;
  const current = placed.findLast(({ node }) => !node)?.id;

  const scroller = useRef<HTMLDivElement>(null);
  const elementOf = (id?: string) =>
    scroller.current?.querySelector<HTMLElement>(`[data-box="${id}"]`);
  // In a deep stack, the frame that runs is at the bottom.
  useEffect(() => {
    const [view, frame] = [scroller.current, elementOf(current)];
    if (!view || !frame) return;
    const [own, all] = [frame.getBoundingClientRect(), view.getBoundingClientRect()];
    if (own.top > all.bottom - 40 || own.bottom < all.top)
      view.scrollTop += Math.min(own.bottom - all.bottom + 8, own.top - all.top);
  }, [current, scale]);
  // Only as it opens, since a picture that changed size at each step would be hard to follow.
  const fitWidth = useEffectEvent(() => {
    const factor = (scroller.current?.clientWidth || width) / (width * scale);
    setZoom(Math.max(ZOOM.leastUnasked, Math.min(1, factor)));
  });
  useLayoutEffect(() => fitWidth(), []);
  const zoomBy = (factor: number): void =>
    setZoom(Math.max(ZOOM.least, Math.min(ZOOM.most, zoom * factor)));
  const fit = (): void => {
    const { clientWidth = width, clientHeight = height } = scroller.current ?? {};
    const factor = Math.min(clientWidth / width, clientHeight / height) / scale;
    zoomBy(Math.abs(factor - 1) < 0.02 ? 1 / zoom : factor);
  };
  const nameOf = (id: string): string => {
    const box = placed.find((each) => each.id === id) as Placed;
    return `the ${box.title} ${box.name}`;
  };

  return (
    <>
      <div className="flex h-7 shrink-0 items-center border-b pr-1 pl-3 text-xs text-muted *:[button]:h-6">
        <div className="mr-auto flex min-w-0 items-center gap-1.5">{caption}</div>
        <IconButton
          icon={LayoutGrid}
          label="Lay out afresh"
          onClick={() => setLayout({ boxes, placed: layOut(boxes) })}
        />
        <IconButton icon={Minus} label="Zoom out" onClick={() => zoomBy(1 / ZOOM.step)} />
        <IconButton icon={Plus} label="Zoom in" onClick={() => zoomBy(ZOOM.step)} />
        <IconButton icon={Scan} label="Fit in the pane" onClick={fit} />
      </div>
      <div
        ref={scroller}
        role="figure"
        aria-label="Frames and objects"
        tabIndex={0}
        className="min-h-0 flex-1 overflow-auto"
      >
        <div style={{ width: width * scale, height: height * scale }} className="overflow-clip">
          <div
            style={{ width, height, scale }}
            className="relative origin-top-left font-mono text-[12px]"
          >
            {placed.map((box) => (
              <ObjectBox
                key={box.id}
                box={box}
                isCurrent={box.id === current && placed.filter(({ node }) => !node).length > 1}
                isLit={box.id === lit}
                leftNeighbour={
                  arrows.find(({ from, isBackLink }) => isBackLink && from === box.id)?.to
                }
                nameOf={nameOf}
                onFold={(fold) => setFolds(new Map(folds).set(box.id, fold))}
                onFollow={(id) => elementOf(id)?.focus()}
                onOpen={
                  onOpen && box.node?.expression ? () => onOpen(box.node as ObjectNode) : undefined
                }
                onLight={setLit}
              />
            ))}
            <Arrows arrows={arrows} lit={lit} current={current} />
          </div>
        </div>
      </div>
    </>
  );
}

const TONES = { plain: 'text-muted', lit: 'text-accent', changed: 'text-warn' };

function Arrows({
  arrows,
  lit,
  current,
}: {
  arrows: Arrow[];
  lit?: string;
  current?: string;
}): ReactNode {
  const prefix = useId();
  return (
    <svg aria-hidden className="pointer-events-none absolute inset-0 size-full overflow-visible">
      {Object.entries(TONES).map(([tone, colour]) => (
        <marker
          key={tone}
          id={prefix + tone}
          viewBox="0 0 8 8"
          refX={7}
          refY={4}
          markerWidth={8}
          markerHeight={8}
          markerUnits="userSpaceOnUse"
          orient="auto"
          className={colour}
        >
          <path d="M0,0.5 L8,4 L0,7.5 z" fill="currentColor" />
        </marker>
      ))}
      {arrows.map(({ id, from, to, path, isChanged }) => {
        const tone = from === lit || to === lit ? 'lit' : isChanged ? 'changed' : 'plain';
        const isOfCaller = from.startsWith('frame') && from !== current && from !== 'frame 0';
        return (
          <path
            key={id}
            data-to={to}
            d={path}
            fill="none"
            stroke="currentColor"
            strokeWidth={tone === 'plain' ? 1.25 : 2}
            markerEnd={`url(#${prefix}${tone})`}
            className={clsx(TONES[tone], tone === 'plain' && isOfCaller && 'opacity-40')}
          />
        );
      })}
    </svg>
  );
}
