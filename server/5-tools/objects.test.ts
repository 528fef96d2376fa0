import { describe, expect, test } from 'vitest';
import { INTERPRETERS, py } from '@/server/testing/environment';
import { useServer } from '@/server/testing/test-server';

const GRID = py`
  def main():
      row = [0, 0]
      grid = [row, row]
      copy = [0, 0]
      grid[0][1] = 5
      return grid

  main()
`;

const NOISY = py`
  from collections import defaultdict
  calls = []

  class Noisy:
      def __init__(self):
          self.rows = [{"name": "Ada"}]
      @property
      def total(self):
          calls.append("total")
      def __getattr__(self, name):
          calls.append(name)
      def __getitem__(self, key):
          calls.append(key)

  noisy, counts, at = Noisy(), defaultdict(list), 1
  print(calls, dict(counts))
`;

const lookAt = (session, expression, kind = 'value') =>
  session.get(`/look?${new URLSearchParams({ kind, expression })}`);

async function objectsAt(session, frame, step) {
  const query = new URLSearchParams({ frame, step });
  return session.get(`/recordings/${(await session.recording()).id}/objects?${query}`);
}

const idsOf = ({ frames }) =>
  Object.fromEntries(frames.at(-1).variables.map(({ key, id }) => [key, id]));

describe.each(INTERPRETERS)('objects on %s', (_, flags) => {
  const server = useServer(flags);

  test('one object has one id, at every stop, and an equal one has another', async () => {
    const session = await server.host.program(GRID);
    expect(await session.act('objects')).toMatchObject({ ok: false, text: /not paused/ });
    await session.pdb('break 5', 'continue');
    const { data, text } = await session.act('objects');
    const { row, grid, copy } = data.variables;
    expect(data.objects[grid]).toMatchObject({ type: 'list', entries: [{ id: row }, { id: row }] });
    expect(copy).not.toBe(row);
    expect(text).toContain(`row, grid[0], grid[1] are one object, ${row}.`);

    await session.pdb('next');
    const next = (await session.act('objects')).data;
    expect(next.variables).toEqual(data.variables);
    expect(next.objects[row].entries.map((each) => each.text)).toEqual(['0', '5']);
    expect((await session.debuggerState()).stop.objects.objects).toEqual(next.objects);
  });

  test('a ring, a long chain and a large list are bounded, and can be read further', async () => {
    const session = await server.host.program(py`
      class Node:
          __slots__ = ("value", "next")
          def __init__(self, value, next=None):
              self.value, self.next = value, next
      ring = Node("only")
      ring.next = ring
      chain = None
      for value in range(5000):
          chain = Node(value, chain)
      large = list(range(10**6))
      print("built")
    `);
    await session.pdb('break 11');
    await session.resume();
    const { variables, objects } = (await session.act('objects')).data;
    expect(objects[variables.ring].entries).toContainEqual({ key: 'next', id: variables.ring });
    expect(objects[variables.large].entries.length + objects[variables.large].more).toBe(10 ** 6);
    expect(Object.keys(objects).length).toBeLessThan(200);
    const { expression } = Object.values(objects).find((each) => each.isUnread);
    const further = await session.act('objects', { expression });
    const links = expression.split('.').length - 1;
    expect(further.text).toContain(`value=${4999 - links})`);
  });

  test('a viewer reads a value, and none of the program’s code runs for it', async () => {
    const session = await server.host.program(NOISY);
    await session.pdb('break 16', 'continue');
    const viewer = session.as(session.links.viewToken);
    const steps = (await session.events()).length;
    const { value } = await lookAt(viewer, 'noisy.rows[at - 1]["name"]');
    expect(value).toMatchObject({ text: "'Ada'" });
    for (const expression of ['noisy.total', 'noisy.other', 'noisy[0]', 'calls.append(1)'])
      expect((await lookAt(viewer, expression)).refusal).toMatch(/would have to run code/);
    expect((await lookAt(viewer, 'counts["new"]')).refusal).toMatch(/has no value here/);
    expect((await lookAt(viewer, 'noisy +')).refusal).toMatch(/not a Python expression/);
    expect(await session.events()).toHaveLength(steps);
    expect((await session.pdb('p calls, dict(counts)')).text).toContain('([], {})');
  });

  test('any step of a recording has them, far past the first thousand', async () => {
    const session = await server.host.program(py`
      def fill():
          seen = []
          same = seen
          for turn in range(2000):
              seen[:] = [turn]
          return same

      fill()
    `);
    await session.adi('record');
    const { objects, before, warning } = await objectsAt(session, 'fill#1', 3002);
    expect(warning).toBeUndefined();
    const { seen, same } = idsOf(objects);
    expect(same).toBe(seen);
    expect(objects.objects[seen].entries).toEqual([{ key: '0', text: '1499' }]);
    expect(before.objects[seen].entries).toEqual([{ key: '0', text: '1498' }]);
  });
});

describe('objects in a recording', () => {
  const server = useServer();

  test('what was looked at is in the archive, and needs no run after an import', async () => {
    const session = await server.host.program(GRID);
    await session.adi('record');
    const seen = await objectsAt(session, 'main#1', 4);
    const imported = await server.host.call('POST', '/imports', await session.export('sidestep'));
    const copy = session.at(imported);
    const before = await server.host.metric('sidestep_sandboxes_started_total');
    expect(await objectsAt(copy, 'main#1', 4)).toEqual(seen);
    expect(await server.host.metric('sidestep_sandboxes_started_total')).toBe(before);
  });

  test('a run that goes differently the second time is drawn from its values, and says so', async () => {
    const session = await server.host.program(py`
      import os
      def draw():
          pair = [os.getpid()]
          return pair

      draw()
    `);
    await session.adi('record');
    const recorded = (await session.adi('step-into draw#1')).text.match(/\[(\d+)\]/)[1];
    const { objects, warning } = await objectsAt(session, 'draw#1', 1);
    expect(warning).toMatch(/recorded values/);
    expect(objects.objects[idsOf(objects).pair].entries).toEqual([{ key: '0', text: recorded }]);
  });
});
