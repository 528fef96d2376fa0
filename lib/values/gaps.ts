import { countEntries, type Entry, type Value } from './value';

const MAX_DEPTH = 40;

/**
 * Whether two copies of a value agree in all that both have. How much of a large value is kept can
 * differ from one line to the next, and that is no change.
 */
export function differOnlyInGaps(
  a: Value,
  b: Value,
  compared = new Map<Value, Value>(),
  depth = 0,
): boolean {
  if (isGap(a) || isGap(b) || compared.get(a) === b || depth > MAX_DEPTH) return true;
  if (a.kind === 'atom') return b.kind === 'atom' && a.text === b.text;
  if (a.kind === 'text') {
    if (b.kind !== 'text') return false;
    const [short, long] = a.cut ? [a, b] : [b, a];
    if (!short.cut) return a.content === b.content;
    const { end, length } = long.cut ?? { end: long.content, length: [...long.content].length };
    return (
      length === short.cut.length &&
      long.content.startsWith(short.content) &&
      end.endsWith(short.cut.end)
    );
  }
  if (b.kind !== 'group' || a.open !== b.open || a.digest !== b.digest) return false;
  compared.set(a, b);
  const agree = (one?: Entry, other?: Entry): boolean =>
    !one ||
    !other ||
    'more' in one ||
    'more' in other ||
    ((typeof one.key === 'object' && typeof other.key === 'object'
      ? differOnlyInGaps(one.key, other.key, compared, depth + 1)
      : one.key === other.key) &&
      differOnlyInGaps(one.value, other.value, compared, depth + 1));
  const [ours, theirs] = [endsOf(a.entries), endsOf(b.entries)];
  return (
    countEntries(a.entries) === countEntries(b.entries) &&
    ours.head.every((entry, at) => agree(entry, theirs.head[at])) &&
    ours.tail.every((entry, at) => agree(entry, theirs.tail[at]))
  );
}

function isGap(value: Value): boolean {
  return value.kind === 'atom' && (value.text === '…' || value.text === '...');
}

/** The entries before the first gap, and from the end back to the last. */
function endsOf(entries: Entry[]): { head: Entry[]; tail: Entry[] } {
  const isMore = (entry: Entry): boolean => 'more' in entry;
  const first = entries.findIndex(isMore);
  return {
    head: first < 0 ? entries : entries.slice(0, first),
    tail: entries.slice(entries.findLastIndex(isMore) + 1).reverse(),
  };
}
