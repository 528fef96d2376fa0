import fc from 'fast-check';
import { expect, test } from 'vitest';
import { arrowsOf } from './arrows';
import { boxesOf } from './boxes';
import { layOut } from './layout';

/** Each node's fields, as the numbers of the nodes that they hold. The first is a variable's. */
function graphOf(nodes) {
  const entriesOf = (fields) =>
    Object.entries(fields).map(([key, to]) =>
      nodes[to] ? { key, id: `o${to}` } : { key, text: 'None' },
    );
  const objects = nodes.map((fields, at) => [
    `o${at}`,
    { type: 'Node', form: 'fields', entries: entriesOf(fields) },
  ]);
  return {
    frames: [{ name: 'main', depth: 1, variables: [{ key: 'first', id: 'o0' }] }],
    objects: Object.fromEntries(objects),
  };
}

const chain = (length) => Array.from({ length }, (_, at) => ({ next: at + 1, previous: at - 1 }));
const place = (nodes, before) => layOut(boxesOf(graphOf(nodes), undefined, new Map()), before);
const cornersOf = (placed) => placed.map(({ x, y }) => [x, y]);

test('no two boxes overlap, however the links change from step to step', () => {
  const node = fc.dictionary(fc.constantFrom('left', 'right', 'next', 'parent'), fc.nat(12));
  const steps = fc.array(fc.array(node, { minLength: 1, maxLength: 12 }), { maxLength: 4 });
  const overlap = (a, b) =>
    a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const property = fc.property(steps, (all) => {
    let placed;
    for (const nodes of all) {
      placed = place(nodes, placed);
      expect(placed.filter((a) => placed.some((b) => a !== b && overlap(a, b)))).toEqual([]);
      expect(arrowsOf(placed).filter(({ path }) => path.includes('NaN'))).toEqual([]);
    }
  });
  fc.assert(property, { seed: 16, numRuns: 300 });
});

test('a list is a row that grows at its end, and stays put while a link turns round', () => {
  const three = place(chain(3));
  const four = place(chain(4), three);
  expect(cornersOf(four).slice(0, 4)).toEqual(cornersOf(three));
  expect(new Set(four.map(({ y }) => y)).size).toBe(1);
  const turned = chain(4).with(3, { next: 1, previous: 2 });
  expect(cornersOf(place(turned, four))).toEqual(cornersOf(four));
});

test('a link to the neighbour before is straight, so that a stale one stands out', () => {
  const stale = chain(4).with(3, { previous: 1 });
  const back = arrowsOf(place(stale)).filter(({ id }) => id.endsWith('previous'));
  expect(back.map(({ isBackLink }) => isBackLink)).toEqual([true, true, false]);
});

test('a long structure starts folded, and unfolds', () => {
  const graph = graphOf(chain(100));
  const last = boxesOf(graph, undefined, new Map()).at(-1);
  expect(last.isFolded).toBe(true);
  expect(boxesOf(graph, undefined, new Map([[last.id, 'open']])).at(-2).id).toBe(last.id);
});

test('under a framework, the outer frames start as one box', () => {
  const { frames, objects } = graphOf(chain(100));
  const graph = { objects, frames: [1, 2, 3, 4].map((depth) => ({ ...frames[0], depth })) };
  const titles = (folds) =>
    boxesOf(graph, undefined, new Map(folds)).flatMap(({ node, title }) => (node ? [] : title));
  expect(titles([])).toEqual(['3 outer frames', 'main']);
  expect(titles([['frame outer', 'open']])).toHaveLength(4);
});
