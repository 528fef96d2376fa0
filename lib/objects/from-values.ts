import type { ObjectEntry, ObjectGraph, ObjectNode } from '../contract/objects';
import { show } from '../values/show';
import { unwrap } from '../values/tree';
import { countEntries, type Group, type Value } from '../values/value';

const MAX_OBJECTS = 120;
const MAX_ENTRIES = 40;
const TEXT_CHARS = 80;

/**
 * A frame's graph from its recorded values. Each variable was copied by itself, so what two of them
 * share is drawn twice.
 */
export function graphOfValues(name: string, variables: [string, Value][]): ObjectGraph {
  const objects: ObjectGraph['objects'] = {};
  const ids = new Map<Value, string>();
  const add = (value: Value): string => {
    const id = ids.get(value) ?? `o${ids.size + 1}`;
    ids.set(value, id);
    return id;
  };
  const frame = {
    name,
    depth: 1,
    variables: variables.map(([key, value]) => ({ key, id: add(value) })),
  };
  let read = 0;
  for (const [value, id] of ids) {
    if (value.kind !== 'group')
      objects[id] = { type: '', form: 'plain', text: show(value, TEXT_CHARS) };
    else if (read++ < MAX_OBJECTS) objects[id] = nodeOf(value, add);
    else objects[id] = { type: typeOf(value), form: 'fields', isUnread: true };
  }
  return { frames: [frame], objects };
}

function typeOf({ open, entries }: Group): string {
  const isSet = entries.some((entry) => 'value' in entry && entry.key === undefined);
  return (
    { '[': 'list', '(': 'tuple', '{': isSet ? 'set' : 'dict' }[open] ?? open.replace(/\W+$/, '')
  );
}

function nodeOf(group: Group, add: (value: Value) => string): ObjectNode {
  const inner = unwrap(group);
  const { open, entries: all } = inner;
  const gap = all.findIndex((entry) => 'more' in entry);
  const shown = all.slice(0, Math.min(MAX_ENTRIES, gap < 0 ? Infinity : gap));
  const form = /^[[(]/.test(open)
    ? 'sequence'
    : open !== '{'
      ? 'fields'
      : typeOf(inner) === 'set'
        ? 'set'
        : 'mapping';
  const entries = shown.flatMap((entry, at): ObjectEntry[] => {
    if ('more' in entry) return [];
    const { key = form === 'sequence' ? String(at) : undefined, value } = entry;
    return [
      {
        key: typeof key === 'object' ? show(key, TEXT_CHARS) : key,
        ...(value.kind === 'group' ? { id: add(value) } : { text: show(value, TEXT_CHARS) }),
      },
    ];
  });
  return {
    type: typeOf(group),
    form,
    entries,
    more: countEntries(all) - entries.length || undefined,
  };
}
