import { HEADER, ROW, type Box } from './boxes';

const MARGIN = 12;
const GAP = { x: 36, y: 12, frames: 52, level: 26, siblings: 10 };

/** Such a field leads back up a structure, so the structure is not laid out along it. */
const LEADS_BACK = /^_*(prev|previous|parent|up|tail|last|owner)/i;

export interface Placed extends Box {
  x: number;
  y: number;
  /** The box that it is laid out from. */
  owner?: string;
  /** Its children hang below it. */
  isTreeNode?: boolean;
}

interface Branch {
  box: Box;
  /** The key by which its owner leads to it. */
  key?: string;
  children: Branch[];
}

/** Boxes placed from their top left corner. */
interface Block {
  placed: Placed[];
  width: number;
  height: number;
}

/**
 * Frames go down the left. An object goes to the right of the first that holds it, so a linked list is
 * a row, and a binary tree hangs downwards. Boxes stay where they were `before`, if that leaves room.
 */
export function layOut(boxes: Box[], before: Placed[] = []): Placed[] {
  const old = new Map(before.map((box) => [box.id, box]));
  const frames = boxes.filter(({ node }) => !node);
  // The column never narrows, or all objects would move when a long name goes.
  const width = Math.max(
    ...[...frames, ...before.filter(({ node }) => !node)].map((box) => box.width),
  );
  const column = stacked(frames.map((box) => alone({ ...box, width })));
  const forest = forestOf(boxes, old);
  const treeKeys = treeKeysOf(forest);
  const heap = stacked(
    forest.map((root) => blockOf(root, treeKeys)),
    GAP.y + 6,
  );
  const left = MARGIN + width + GAP.frames;
  const fresh = moved(heap, left, MARGIN);
  return [...moved(column, MARGIN, MARGIN), ...(steadied(fresh, old, left) ?? fresh)];
}

/** Keeps the old places, and puts each new box beside its owner. Undefined if boxes would collide. */
function steadied(fresh: Placed[], old: Map<string, Placed>, left: number): Placed[] | undefined {
  const kept = fresh.flatMap(({ id }) => old.get(id) ?? []);
  if (!kept.length) return undefined;
  // A tree has to spread as it grows.
  if (fresh.some((box) => box.isTreeNode && old.get(box.id)?.owner !== box.owner)) return undefined;
  const shift = Math.max(0, left - Math.min(...kept.map(({ x }) => x)));
  const placed = new Map<string, Placed>();
  for (const box of fresh) {
    const was = old.get(box.id);
    if (was) placed.set(box.id, { ...box, x: was.x + shift, y: was.y });
  }
  if (Math.min(...kept.map(({ y }) => y)) > 8 * ROW) return undefined;
  for (const box of fresh.filter(({ id }) => !placed.has(id))) {
    const [planned, owner] = [
      fresh.find(({ id }) => id === box.owner),
      placed.get(box.owner ?? ''),
    ];
    const spot =
      planned && owner
        ? { ...box, x: box.x + owner.x - planned.x, y: box.y + owner.y - planned.y }
        : { ...box };
    for (let other; (other = [...placed.values()].find((each) => overlap(each, spot, GAP.y)));)
      spot.y = other.y + other.height + GAP.y;
    placed.set(box.id, spot);
  }
  const all = fresh.map(({ id }) => placed.get(id) as Placed);
  return all.some((box, at) => all.slice(0, at).some((other) => overlap(box, other, 4)))
    ? undefined
    : all;
}

function overlap(a: Placed, b: Placed, gap: number): boolean {
  const isApart = (first: Placed, second: Placed): boolean =>
    first.x + first.width + gap <= second.x || first.y + first.height + gap <= second.y;
  return !isApart(a, b) && !isApart(b, a);
}

/** Each object once. A variable that points into a structure does not tear that part off. */
function forestOf(boxes: Box[], old: Map<string, Placed>): Branch[] {
  const objects = new Map(boxes.flatMap((box) => (box.node ? [[box.id, box] as const] : [])));
  const forward = ({ id, slots }: Box) =>
    slots.filter(({ key = '', target }) => target && target !== id && !LEADS_BACK.test(key));
  const held = new Set(
    [...objects.values()].flatMap((box) => forward(box).map(({ target }) => target)),
  );
  const named = boxes.flatMap(({ node, slots }) =>
    node ? [] : slots.flatMap(({ target }) => target ?? []),
  );
  const inOrder = [...new Set([...named, ...objects.keys()])];
  const heightBefore = (id: string): number => old.get(id)?.y ?? Number.MAX_SAFE_INTEGER;
  const roots = inOrder
    .filter((id) => !held.has(id))
    .sort((a, b) => heightBefore(a) - heightBefore(b));
  // A cycle has no such object, and starts where it did before.
  const oldRoots = inOrder.filter((id) => old.has(id) && !old.get(id)?.owner);

  const taken = new Set<string>();
  const take = (id = '', key?: string): Branch[] => {
    const box = objects.get(id);
    if (!box || taken.has(id)) return [];
    taken.add(id);
    return [{ box, key, children: [] }];
  };
  return [...roots, ...oldRoots, ...inOrder].flatMap((id) => {
    const queue = take(id);
    for (const branch of queue) {
      branch.children = forward(branch.box).flatMap(({ target, key }) => take(target, key));
      queue.push(...branch.children);
    }
    return queue.slice(0, 1);
  });
}

/** By type: the fields that hold its subtrees, if it has more than one of those. */
function treeKeysOf(forest: Branch[]): Map<string, string[]> {
  const used = new Map<string, Set<string>>();
  const order = new Map<string, (string | undefined)[]>();
  const queue = [...forest];
  for (const { box, children } of queue) {
    queue.push(...children);
    if (box.node?.form !== 'fields' || !box.slots.length) continue;
    const keys = used.get(box.title) ?? new Set<string>();
    for (const { key = '' } of box.slots)
      if (/^_?(left|right)(_?child)?$/i.test(key)) keys.add(key);
    for (const { box: child, key } of children) if (key && child.title === box.title) keys.add(key);
    used.set(box.title, keys);
    order.set(
      box.title,
      box.slots.map(({ key }) => key),
    );
  }
  const isTree = (type: string): boolean =>
    queue.some(
      ({ box, children }) => box.title === type && children.some((each) => each.box.title === type),
    );
  return new Map(
    [...used]
      .filter(([type, keys]) => keys.size > 1 && isTree(type))
      .map(([type, keys]) => [
        type,
        [...keys].sort(
          (a, b) => (order.get(type)?.indexOf(a) ?? 0) - (order.get(type)?.indexOf(b) ?? 0),
        ),
      ]),
  );
}

function blockOf({ box, children }: Branch, treeKeys: Map<string, string[]>): Block {
  const keys = treeKeys.get(box.title);
  const isSubtree = (child: Branch): boolean =>
    child.box.title === box.title && !!keys?.includes(child.key ?? '');
  const blockFor = (child: Branch): Block => {
    const block = blockOf(child, treeKeys);
    return {
      ...block,
      placed: block.placed.map((each) =>
        each.id === child.box.id ? { ...each, owner: box.id } : each,
      ),
    };
  };
  // The next node of a list comes first, so that the list stays in one row.
  const others = children
    .filter((child) => !isSubtree(child))
    .sort((a, b) => Number(b.box.title === box.title) - Number(a.box.title === box.title));
  const isLink = box.node?.form === 'fields' && others[0]?.box.title === box.title;
  const [next, ...rest] = others.map(blockFor);
  const own = alone({ ...box, isTreeNode: keys !== undefined });
  const head =
    isLink && next
      ? beside(
          stacked([own, ...rest.map((each) => beside({ ...NOTHING, width: -GAP.x / 2 }, each))]),
          next,
        )
      : next
        ? beside(own, stacked([next, ...rest]))
        : own;
  if (!keys || !children.some(isSubtree)) return head;

  // An empty place keeps its room, so that an only child hangs to its own side.
  const below = keys.map((key) => {
    const child = children.find((each) => each.key === key && isSubtree(each));
    return child ? blockFor(child) : { ...NOTHING, width: box.width / 2 };
  });
  const row = below.reduce((all, each) => beside(all, each, GAP.siblings));
  let start = 0;
  const centres = below.map(({ placed: [top], width }) => {
    const centre = start + (top ? top.x + top.width / 2 : width / 2);
    start += width + GAP.siblings;
    return centre;
  });
  const x = ((centres[0] ?? 0) + (centres.at(-1) ?? 0) - box.width) / 2;
  const [headX, rowX] = [Math.max(0, x), Math.max(0, -x)];
  return {
    placed: [...moved(head, headX, 0), ...moved(row, rowX, head.height + GAP.level)],
    width: Math.max(headX + head.width, rowX + row.width),
    height: head.height + GAP.level + row.height,
  };
}

const NOTHING: Block = { placed: [], width: 0, height: 0 };

function alone(box: Box & Pick<Placed, 'isTreeNode'>): Block {
  return {
    placed: [{ ...box, x: 0, y: 0 }],
    width: box.width,
    height: Math.max(box.height, HEADER),
  };
}

function moved({ placed }: Block, x: number, y: number): Placed[] {
  return placed.map((box) => ({ ...box, x: box.x + x, y: box.y + y }));
}

function beside(left: Block, right: Block, gap = GAP.x): Block {
  return {
    placed: [...left.placed, ...moved(right, left.width + gap, 0)],
    width: left.width + gap + right.width,
    height: Math.max(left.height, right.height),
  };
}

function stacked(blocks: Block[], gap = GAP.y): Block {
  let y = 0;
  const placed = blocks.flatMap((block) =>
    moved(block, 0, (y += block.height + gap) - block.height - gap),
  );
  return {
    placed,
    width: Math.max(0, ...blocks.map(({ width }) => width)),
    height: Math.max(0, y - gap),
  };
}
