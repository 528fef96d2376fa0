import { HEADER, ROW } from './boxes';
import type { Placed } from './layout';

/** From a box's right edge to the dot that an arrow starts at. */
export const DOT_INSET = 13;
const CLEARANCE = 14;
const CORNER = 8;
const NEIGHBOUR_GAP = 64;

export interface Arrow {
  id: string;
  from: string;
  to: string;
  /** An SVG path. */
  path: string;
  isChanged: boolean;
  /** It leaves by the box's left edge, for the neighbour there. */
  isBackLink: boolean;
}

type Point = [x: number, y: number];

export function arrowsOf(boxes: Placed[]): Arrow[] {
  const byId = new Map(boxes.map((box) => [box.id, box]));
  // Arrows that go round boxes each get a lane of their own, so that they can be told apart.
  let lanes = 0;
  return boxes.flatMap((box) =>
    box.slots.flatMap(({ key, target = '', isChanged }, row) => {
      const to = byId.get(target);
      if (!to) return [];
      const start: Point = [box.x + box.width - DOT_INSET, box.y + HEADER + (row + 0.5) * ROW];
      const [edge, [, y]] = [to.x + to.width, start];
      const isBeside = to.y === box.y && y < to.y + to.height;
      const isBackLink = isBeside && edge < box.x && box.x - edge <= NEIGHBOUR_GAP;
      const path = isBackLink
        ? `M${box.x},${y} H${edge + 1}`
        : (directPath(start, box, to, boxes) ?? detour(start, box, to, boxes, lanes++ % 4));
      const id = `${box.id} ${key ?? row}`;
      return { id, from: box.id, to: to.id, path, isChanged, isBackLink };
    }),
  );
}

/** Undefined if it would run backwards, or through another box. */
function directPath([x, y]: Point, from: Placed, to: Placed, boxes: Placed[]): string | undefined {
  if (from.isTreeNode && to.isTreeNode && to.owner === from.id) {
    const [endX, bottom] = [to.x + to.width / 2, from.y + from.height];
    const startX = from.x + from.width * (endX < from.x + from.width / 2 ? 0.3 : 0.7);
    return `M${startX},${bottom} L${endX},${to.y}`;
  }
  const [edge, endY] = [from.x + from.width, to.y + Math.min(to.height / 2, HEADER + ROW / 2)];
  if (to.x < edge + CLEARANCE) return undefined;
  const isInTheWay = (box: Placed): boolean =>
    box !== to &&
    box.x < to.x &&
    box.x + box.width > edge + 1 &&
    box.x + box.width <= to.x &&
    box.y < Math.max(y, endY) &&
    box.y + box.height > Math.min(y, endY);
  if (boxes.some(isInTheWay)) return undefined;
  const middle = (edge + to.x) / 2;
  return `M${x},${y} H${edge} C${middle + 4},${y} ${middle - 8},${endY} ${to.x - 6},${endY} H${to.x}`;
}

/** Out to the right, along a level that is clear of boxes, and into the target from below or above. */
function detour([x, y]: Point, from: Placed, to: Placed, boxes: Placed[], lane: number): string {
  const outX = from.x + from.width + CLEARANCE - 4 + lane * 4;
  const inX = to.x + Math.min(to.width / 2 - 6, 18) + lane * 6;
  const [low, high] = [Math.min(outX, inX), Math.max(outX, inX)];
  const between = boxes.filter((box) => box.x < high && box.x + box.width > low);
  const isClear = (level: number): boolean =>
    level > 2 && !between.some((box) => box.y - 2 < level && level < box.y + box.height + 2);
  const bottom = to.y + to.height;
  const offsets = [CLEARANCE + lane * 4, 9, 6];
  const levels = [...offsets.map((each) => bottom + each), ...offsets.map((each) => to.y - each)];
  const isStraight = y > bottom + CLEARANCE && outX < inX && isClear(y);
  const level = isStraight ? y : (levels.find(isClear) ?? bottom + CLEARANCE);
  return rounded([
    [x, y],
    [outX, y],
    [outX, level],
    [inX, level],
    [inX, level > to.y ? bottom : to.y],
  ]);
}

function rounded(points: Point[]): string {
  const towards = ([x, y]: Point, [toX, toY]: Point): string => {
    const share = Math.min(0.5, CORNER / (Math.hypot(toX - x, toY - y) || 1));
    return `${x + (toX - x) * share},${y + (toY - y) * share}`;
  };
  return points
    .map((point, at) => {
      const [before, after] = [points[at - 1], points[at + 1]];
      if (!before || !after) return `${before ? 'L' : 'M'}${point}`;
      return `L${towards(point, before)} Q${point} ${towards(point, after)}`;
    })
    .join(' ');
}
