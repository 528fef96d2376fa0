import { textRepr } from './repr';
import { gap, keyPrefix, show, showWhole, VALUE_CHARS, type Item } from './show';
import { countEntries, type Entry, type Group, type Text, type Value } from './value';

const MAX_SHOWN_ENTRIES = 4;
const MIN_ROOM = 40;
const MAX_DEPTH = 12;
const MAX_COMPARED_DEPTH = 500;

type Pair = [before: Value, after: Value];

/**
 * The new value, cut so that the part which differs from `before` is what remains in view.
 * `outer` are the values that hold it, each as it was and as it is.
 */
export function showChange(
  before: Value | undefined,
  after: Value,
  room = VALUE_CHARS,
  outer: Pair[] = [],
): string {
  if (after.kind === 'group' && outer.some(([, holder]) => holder === after))
    return `${after.open}...${after.close}`;
  const inner: Pair[] = before ? [...outer, [before, after]] : outer;
  const whole = showWhole(after, room);
  // A repr need not show the field that changed.
  const looksTheSame = (): boolean =>
    before?.kind === 'group' && show(before, room) === show(after, room) && !isSame(before, after);
  if (whole !== undefined && !looksTheSame()) return whole;
  if (after.kind === 'group' && after.repr?.() !== undefined) {
    if (before?.kind !== 'group' || before.open !== after.open || !looksTheSame())
      return show(after, room);
    const fields = changedEntries(before, after, inner)
      .slice(0, MAX_SHOWN_ENTRIES)
      .map(
        ({ entry, was }) =>
          keyPrefix(entry) + showChange(was, entry.value, Math.max(room / 2, MIN_ROOM), inner),
      );
    return show(after, room / 2) + (fields.length ? ` with ${fields.join(', ')}` : '');
  }
  if (before?.kind === 'text' && after.kind === 'text' && !before.cut && !after.cut) {
    return showTextChange(before, after, room);
  }
  if (
    before?.kind !== 'group' ||
    after.kind !== 'group' ||
    before.open !== after.open ||
    outer.length > MAX_DEPTH
  ) {
    return show(after, room);
  }

  const changed = changedEntries(before, after, inner);
  if (!changed.length || changed.length > after.entries.length / 2 + MAX_SHOWN_ENTRIES) {
    const note =
      before.digest !== after.digest && !changed.length ? ' (changed in the part not shown)' : '';
    return show(after, room) + note;
  }
  const shown = changed.slice(0, MAX_SHOWN_ENTRIES);
  const parts: string[] = [];
  let next = 0;
  const skipTo = (index: number): void => {
    if (index > next) parts.push(gap(countEntries(after.entries.slice(next, index))));
  };
  for (const { index, entry, was } of shown) {
    skipTo(index);
    const share = Math.max((room - after.open.length - 24) / shown.length, MIN_ROOM);
    parts.push(keyPrefix(entry) + showChange(was, entry.value, share, inner));
    next = index + 1;
  }
  skipTo(after.entries.length);
  const others = changed.length - shown.length;
  return after.open + parts.join(', ') + after.close + (others ? ` (${others} more changed)` : '');
}

interface ChangedEntry {
  index: number;
  entry: Item;
  was?: Value;
}

/** A link back to one of `outer` is no change of its own. */
function changedEntries(before: Group, after: Group, outer: Pair[]): ChangedEntry[] {
  const compared = new Map(outer);
  const items = after.entries.flatMap((entry, index) =>
    'more' in entry ? [] : [{ index, entry }],
  );
  const isKeyed = after.open === '{' || items.some(({ entry }) => entry.key !== undefined);
  if (isKeyed) {
    const keyOf = (entry: Item): string =>
      entry.key === undefined ? show(entry.value) : keyPrefix(entry);
    const earlier = new Map(
      before.entries.flatMap((entry) =>
        'more' in entry ? [] : [[keyOf(entry), entry.value] as const],
      ),
    );
    return items
      .map((item) => ({ ...item, was: earlier.get(keyOf(item.entry)) }))
      .filter(({ entry, was }) => !was || !isSame(was, entry.value, compared));
  }

  const same = (a: Entry | undefined, b: Entry | undefined): boolean => isSameEntry(a, b, compared);
  const [earlier, now] = [positioned(before), positioned(after)];
  const hasGap = earlier.size < before.entries.length || now.size < after.entries.length;
  if (hasGap || before.entries.length === after.entries.length) {
    const length = countEntries(before.entries);
    // What was in a gap before is not known to have changed.
    return [...now].flatMap(([position, item]) => {
      const was = earlier.get(position)?.entry;
      return (was ? !same(was, item.entry) : position >= length)
        ? { ...item, was: was?.value }
        : [];
    });
  }
  // Items were added or removed, which shifts the rest: skip the common prefix and suffix.
  const shortest = Math.min(before.entries.length, after.entries.length);
  let [start, end] = [0, 0];
  while (start < shortest && same(before.entries[start], after.entries[start])) start++;
  while (end < shortest - start && same(before.entries.at(-1 - end), after.entries.at(-1 - end)))
    end++;
  return items.filter(({ index }) => index >= start && index < after.entries.length - end);
}

/** A sequence's items by their place in the whole of it, counting those that were left out. */
function positioned({ entries }: Group): Map<number, ChangedEntry> {
  const items = new Map<number, ChangedEntry>();
  let position = 0;
  for (const [index, entry] of entries.entries()) {
    if ('more' in entry) position += entry.more;
    else items.set(position++, { index, entry });
  }
  return items;
}

/** Whether `part` is `whole`, or equals a container or object inside it. */
export function contains(whole: Value, part: Value): boolean {
  const groups = new Set([whole]);
  for (const group of groups) {
    if (isSame(group, part)) return true;
    if (group.kind !== 'group') continue;
    for (const entry of group.entries)
      if ('value' in entry && entry.value.kind === 'group') groups.add(entry.value);
  }
  return false;
}

export function isSame(a: Value, b: Value, compared = new Map<Value, Value>(), depth = 0): boolean {
  if (a.kind === 'atom') return b.kind === 'atom' && a.text === b.text;
  if (a.kind === 'text') {
    return (
      b.kind === 'text' &&
      a.content === b.content &&
      a.isBytes === b.isBytes &&
      a.cut?.end === b.cut?.end &&
      a.cut?.length === b.cut?.length
    );
  }
  if (
    b.kind !== 'group' ||
    a.open !== b.open ||
    a.digest !== b.digest ||
    a.entries.length !== b.entries.length
  ) {
    return false;
  }
  // A cycle, a pair already found alike, or nesting that would overflow the stack.
  if (compared.get(a) === b || depth > MAX_COMPARED_DEPTH) return true;
  compared.set(a, b);
  const alike = a.entries.every((entry, index) =>
    isSameEntry(entry, b.entries[index], compared, depth + 1),
  );
  if (!alike) compared.delete(a);
  return alike;
}

function isSameEntry(
  a: Entry | undefined,
  b: Entry | undefined,
  compared: Map<Value, Value>,
  depth = 0,
): boolean {
  if (!a || !b) return false;
  if ('more' in a || 'more' in b) return 'more' in a && 'more' in b && a.more === b.more;
  const sameKey =
    typeof a.key === 'object' && typeof b.key === 'object'
      ? isSame(a.key, b.key, compared, depth)
      : a.key === b.key;
  return sameKey && isSame(a.value, b.value, compared, depth);
}

function showTextChange(before: Text, after: Text, room: number): string {
  const [earlier, characters] = [[...before.content], [...after.content]];
  let differs = 0;
  while (differs < characters.length && earlier[differs] === characters[differs]) differs++;
  const width = Math.max(Math.floor(room) - 24, MIN_ROOM / 2);
  const start = Math.max(0, Math.min(differs - (width >> 2), characters.length - width));
  const excerpt = textRepr(characters.slice(start, start + width).join(''), after.isBytes);
  const rest = start + width < characters.length ? '...' : '';
  return `${start ? '...' : ''}${excerpt}${rest} (len ${characters.length})`;
}
