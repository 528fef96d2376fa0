import type { ObjectGraph, ObjectNode } from '../contract/objects';

const NEVER_CHANGE = new Set(['tuple', 'frozenset']);

/** How an entry is reached from its holder: `[0]`, `['a']` or `.next`. A set's items have no way. */
export function stepTo({ form }: ObjectNode, key?: string): string | undefined {
  if (key === undefined || form === 'table') return undefined;
  const isField =
    form === 'fields' ||
    (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(key) && !/^(None|True|False)$/.test(key));
  return isField ? `.${key}` : `[${key}]`;
}

/**
 * By id, the objects that can change and have several names in the innermost frame, with those
 * names. Names that differ only in how they reach a shared holder count once.
 */
export function sharedNames({ frames, objects }: ObjectGraph): Map<string, string[]> {
  const inSight = frames.filter(({ depth }, at) => depth === 0 || at === frames.length - 1);
  const variables = new Map(
    inSight.flatMap((frame) => frame.variables.map(({ key, id }) => [key, id])),
  );
  const names = new Map<string, string[]>();
  const add = (id: string, name: string): void =>
    void names.set(id, [...(names.get(id) ?? []), name]);
  for (const [name, id] of variables) add(id, name);
  // The map grows meanwhile, so each object is first reached by its shortest name.
  for (const [id, [first]] of names) {
    const node = objects[id];
    for (const entry of node?.entries ?? []) {
      const step = node && stepTo(node, entry.key);
      if (entry.id && step) add(entry.id, first + step);
    }
  }
  const canChange = ({ form, type }: ObjectNode): boolean =>
    form !== 'plain' && !NEVER_CHANGE.has(type);
  return new Map(
    [...names].filter(([id, all]) => all.length > 1 && objects[id] && canChange(objects[id])),
  );
}
