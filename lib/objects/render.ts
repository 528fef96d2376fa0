import type { ObjectEntry, ObjectGraph, ObjectNode } from '../contract/objects';
import { sharedNames } from './sharing';

/** A graph as text, for a model. */
export function renderObjects(graph: ObjectGraph): string {
  const { frames, objects } = graph;
  const valueOf = ({ id = '', text }: ObjectEntry): string =>
    text ?? (objects[id]?.form === 'plain' ? objects[id].text : undefined) ?? id;
  const lines = frames.map(({ name, variables }) => {
    const listed = variables.map((each) => `${each.key} = ${valueOf(each)}`).join(', ');
    return name ? `${name}: ${listed || '(no variables)'}` : listed;
  });
  for (const [id, node] of Object.entries(objects))
    if (node.form !== 'plain') lines.push(`${id}: ${renderNode(node, valueOf)}`);
  for (const [id, names] of sharedNames(graph))
    lines.push(`${names.join(', ')} are one object, ${id}.`);
  return lines.join('\n');
}

function renderNode(node: ObjectNode, valueOf: (entry: ObjectEntry) => string): string {
  const { type, form, text, entries = [], more, isUnread, expression } = node;
  if (isUnread) return `${type}, not read${expression ? `; start from ${expression}` : ''}`;
  const parts = entries.map((entry) => {
    const isIndex = form === 'sequence' && /^\d+$/.test(entry.key ?? '');
    const sign = form === 'mapping' ? ': ' : '=';
    return (entry.key === undefined || isIndex ? '' : entry.key + sign) + valueOf(entry);
  });
  const inside = [text ?? [], parts, more ? `… ${more} more` : []].flat().join(', ');
  const [open, close] =
    form === 'sequence' ? [' [', ']'] : form === 'fields' || form === 'table' ? '()' : [' {', '}'];
  return `${type}${open}${inside}${close}`;
}
