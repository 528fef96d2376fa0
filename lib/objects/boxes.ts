import type { ObjectEntry, ObjectGraph, ObjectNode } from '../contract/objects';
import { stepTo } from './sharing';

// In pixels, for text in a monospace font of 12.
export const CHAR = 7.2;
export const HEADER = 20;
export const ROW = 20;
export const STRIP = 32;
export const PADDING = 12;
const POINTER = 26;
const MAX_KEY_CHARS = 22;
const MAX_TEXT_CHARS = 28;
const FOLDED_AFTER = { rows: 8, cells: 12 };
/** Objects start folded once this many rows are drawn. */
const OPEN_ROWS = 110;
/** With more frames and objects than these, as under a framework, only the innermost frame shows. */
const CROWDED = { frames: 3, objects: 60 };

const PDB_NAMES: Record<string, string> = { __return__: '(returned)', __exception__: '(raised)' };

export interface Slot {
  key?: string;
  text?: string;
  /** The id of the box that it points at. */
  target?: string;
  isChanged: boolean;
  /** Of a cell in a strip. */
  width: number;
}

/** A frame or an object, as it is drawn. */
export interface Box {
  id: string;
  title: string;
  /** An object's shortest name, such as `grid[0]`. */
  name?: string;
  node?: ObjectNode;
  /** Its slots are cells side by side, and not rows. */
  isStrip: boolean;
  isFolded: boolean;
  isChanged: boolean;
  slots: Slot[];
  /** Entries that are not drawn. It can show `unfoldable` of them. */
  more: number;
  unfoldable: number;
  keyWidth: number;
  width: number;
  height: number;
}

/** What someone has chosen for a box. `whole` shows all of its entries. */
export type Fold = 'folded' | 'open' | 'whole';

/** The frames, outermost first, and then the objects that their open boxes lead to. */
export function boxesOf(
  graph: ObjectGraph,
  before: ObjectGraph | undefined,
  folds: ReadonlyMap<string, Fold>,
): Box[] {
  const all = graph.frames.map(({ name, depth, variables }) => {
    const earlier = before?.frames.find((each) => each.depth === depth && each.name === name);
    const slots = slotsOf(graph, variables, before, before && (earlier?.variables ?? []));
    const named = slots.map((slot) => ({ ...slot, key: PDB_NAMES[slot.key ?? ''] ?? slot.key }));
    const isChanged = before !== undefined && !earlier;
    return sized({ id: `frame ${depth}`, title: name || 'Value', slots: named, isChanged });
  });

  const count = Object.values(graph.objects).filter(({ form }) => form !== 'plain').length;
  const isCrowded = all.length > CROWDED.frames && count > CROWDED.objects;
  const title = `${all.length - 1} outer frames`;
  const outer = sized({ id: 'frame outer', title, slots: [], isChanged: false, isFolded: true });
  const frames = isCrowded && !folds.has(outer.id) ? [outer, ...all.slice(-1)] : all;

  const names = new Map<string, string>();
  const reach = (slots: Slot[], nameOf: (key?: string) => string): void => {
    for (const { key, target } of slots)
      if (target && !names.has(target)) names.set(target, nameOf(key));
  };
  for (const { slots } of frames.toReversed()) reach(slots, (key = '') => key);
  const objects: Box[] = [];
  let rows = 0;
  // The map grows meanwhile, so the nearest objects are the ones that stay open.
  for (const [id, name] of names) {
    const node = graph.objects[id] as ObjectNode;
    const fold = folds.get(id) ?? (rows < OPEN_ROWS ? 'open' : 'folded');
    const box = objectBox(id, node, graph, before, fold);
    objects.push({ ...box, name });
    rows += box.isStrip ? 2 : box.slots.length + 1;
    reach(box.slots, (key) => name + (stepTo(node, key) ?? ' item'));
  }
  return [...frames, ...objects];
}

function objectBox(
  id: string,
  node: ObjectNode,
  graph: ObjectGraph,
  before: ObjectGraph | undefined,
  fold: Fold,
): Box {
  const old = before?.objects[id];
  const all = slotsOf(graph, node.entries ?? [], before, old?.entries);
  const isFolded = node.isUnread === true || (fold === 'folded' && all.length > 0);
  const isStrip =
    (node.form === 'sequence' || node.form === 'set') &&
    all.length > 0 &&
    all.every(({ key = '', text }) => text !== undefined && text.length <= 16 && /^\d*$/.test(key));
  const limit = FOLDED_AFTER[isStrip ? 'cells' : 'rows'];
  const slots = isFolded
    ? []
    : fold === 'whole' || all.length <= limit + 1
      ? all
      : all.slice(0, limit);
  const hasShrunk = (old?.entries?.length ?? 0) > all.length && !node.isUnread;
  const hasHiddenChange = all.slice(slots.length).some(({ isChanged }) => isChanged);
  const unfoldable = isFolded ? 0 : all.length - slots.length;
  return sized({
    id,
    node,
    title: [node.type, node.text, node.entries?.length === 0 && !node.text && '(empty)']
      .filter(Boolean)
      .join(' '),
    isStrip: isStrip && !isFolded,
    isFolded,
    isChanged:
      before !== undefined &&
      (!old || hasShrunk || hasHiddenChange || (!old.isUnread && old.more !== node.more)),
    slots,
    unfoldable,
    more: isFolded ? 0 : unfoldable + (node.more ?? 0),
  });
}

/** A test's `self` with no fields of its own is not worth a box. */
function isBareTest({ type, entries }: ObjectNode): boolean {
  return entries?.length === 0 && /^Test[A-Z]|Test(s|Case)?$/.test(type);
}

function slotsOf(
  graph: ObjectGraph,
  entries: ObjectEntry[],
  before?: ObjectGraph,
  old?: ObjectEntry[],
): Slot[] {
  const contentOf = ({ objects }: ObjectGraph, { id = '', text }: ObjectEntry) => {
    const node = objects[id];
    if (text !== undefined || !node || node.form === 'plain')
      return { text: text ?? node?.text ?? '' };
    return isBareTest(node) ? { text: `${node.type}()` } : { target: id };
  };
  const signOf = (of: ObjectGraph, entry: ObjectEntry): string =>
    JSON.stringify([entry.key, contentOf(of, entry)]);
  const known = before && old && new Set(old.map((entry) => signOf(before, entry)));
  return entries.map((entry) => {
    const content = contentOf(graph, entry);
    const chars = Math.max(
      Math.min(content.text?.length ?? 0, MAX_TEXT_CHARS),
      entry.key?.length ?? 0,
      2,
    );
    const isChanged = known !== undefined && !known.has(signOf(graph, entry));
    return { key: entry.key, ...content, isChanged, width: Math.ceil(chars * CHAR) + PADDING };
  });
}

function sized(given: Pick<Box, 'id' | 'title' | 'slots' | 'isChanged'> & Partial<Box>): Box {
  const box = { isStrip: false, isFolded: false, more: 0, unfoldable: 0, ...given };
  const { title, slots, more, isStrip, isFolded, node } = box;
  const widest = (texts: (string | undefined)[], max: number): number =>
    Math.ceil(Math.min(max, Math.max(0, ...texts.map((text) => text?.length ?? 0))) * CHAR);
  const heading =
    widest([title], 2 * MAX_KEY_CHARS) + PADDING + (isFolded || node?.form === 'table' ? 18 : 0);
  const rest = more ? widest([`${more} more`], 20) + PADDING : 0;
  if (isStrip) {
    const width = slots.reduce((sum, slot) => sum + slot.width, rest);
    return { ...box, keyWidth: 0, width: Math.max(heading, width + 2), height: HEADER + STRIP };
  }
  const keys = widest(
    slots.map(({ key }) => key),
    MAX_KEY_CHARS,
  );
  const keyWidth = keys && keys + PADDING;
  const valueWidth = Math.max(
    POINTER,
    widest(
      slots.map(({ text }) => text),
      MAX_TEXT_CHARS,
    ) + PADDING,
  );
  // A field that turns from None into a pointer must not move its neighbours.
  const width = Math.max(
    heading,
    rest,
    keyWidth + Math.max(valueWidth, node?.form === 'fields' ? 42 : 0) + 2,
  );
  return { ...box, keyWidth, width, height: HEADER + (slots.length + (more ? 1 : 0)) * ROW };
}
