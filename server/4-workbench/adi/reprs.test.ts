import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { treatRunsAsLarge } from '@/server/testing/budget';
import { FIRST_AND_LAST_PYTHON, py, temporaryFolder } from '@/server/testing/environment';
import { useServer } from '@/server/testing/test-server';

const MONEY = py`
  class Money:
      def __init__(self, cents):
          self.cents = cents
          self.note = None
      def __repr__(self):
          return f"€{self.cents / 100:.2f}"
`;
const changesOf = ({ data }) => data.steps.flatMap(({ changes }) => Object.values(changes));

const CASES = [
  ...FIRST_AND_LAST_PYTHON.map((python) => ['small', python]),
  ['large', FIRST_AND_LAST_PYTHON[0]],
];

describe.each(CASES)('reprs in a %s run on %s', (size, python) => {
  const server = useServer({ python });
  if (size === 'large') beforeEach(treatRunsAsLarge);

  test('an object shows its repr at that moment, with its fields inside', async () => {
    const session = await server.host.program(
      MONEY +
        py`
        def main():
            price = Money(150)
            wallet = {"cash": [price, Money(5)]}
            price.cents += 1
            price.note = "sale"
            return price
        main()
      `,
    );
    const trace = await session.adi('step-into main');
    expect(changesOf(trace)).toEqual([
      '€1.50',
      "{'cash': [€1.50, €0.05]}",
      '€1.51',
      "{'cash': [€1.51, €0.05]}",
      "€1.51 with note='sale'",
      "{'cash': [€1.51 with note='sale', ...1 more]}",
    ]);
    expect((await session.adi('frames Money.__init__')).data.calls[0].args.self).toBe('Money()');
    const price = {
      name: 'price',
      text: '€1.51',
      children: [{ name: 'cents', text: '151' }, { name: 'note' }],
    };
    const { variables } = await session.get(
      `/recordings/${trace.data.position.recording}/frame?frame=main`,
    );
    expect(variables[0]).toMatchObject(price);
    await session.adi('open main 12');
    expect((await session.debuggerState()).stop.locals[0]).toMatchObject(price);
    expect((await session.adi('here')).data).toMatchObject({ step: 5, diverged: false });
  });

  test('a repr follows data that is kept in an array or a buffer', async () => {
    const session = await server.host.program(py`
      import array, io
      class Log:
          def __init__(self):
              self.marks, self.text = array.array("i"), io.StringIO()
          def __repr__(self):
              return f"<{sum(self.marks)} {self.text.getvalue()}>"
      def main(log):
          log.marks.append(4)
          log.text.write("ok")
      main(Log())
    `);
    expect(changesOf(await session.adi('step-into main'))).toEqual(['<4 >', '<4 ok>']);
  });

  test('late iterations of a long loop have reprs too, unless their run cannot be repeated', async () => {
    const loop = (cents) =>
      `${MONEY}import os\ndef main():\n    for n in range(400):\n        latest = Money(${cents})\n    return latest\nmain()\n`;
    const steady = await server.host.program(loop('n'));
    expect((await steady.adi('step-into main')).data.returned).toBe('€3.99');
    const unsteady = await server.host.program(loop('int.from_bytes(os.urandom(7), "big")'));
    expect((await unsteady.adi('step-into main')).data.returned).toMatch(
      /^Money\(cents=\d+, note=None\)$/,
    );
  });

  test('a repr that raises, ends its process or has effects changes nothing', async () => {
    const folder = temporaryFolder();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const kept = join(folder, 'kept');
    const session = await server.host.program(py`
      import mmap, os, subprocess
      log = open("${kept}", "w+b", 0)
      log.write(b"clean")
      shared = mmap.mmap(log.fileno(), 5)
      looks = []
      class Nosy:
          def __init__(self, way): self.way = way
          def __repr__(self):
              looks.append(self.way)
              print("looked")
              exec(self.way)
              return f"<looked {len(looks)}>"
      class Fatal(Nosy): pass
      class Mapped(Nosy): pass
      def take(thing): pass
      for way in ("1", "1 / 0", "log.write(b'x')", "open('${kept}', 'a')", "os.remove('${kept}')", "subprocess.run(['rm', '${kept}'])"):
          take(Nosy(way))
      take(Fatal("os._exit(1)"))
      take(Mapped("shared[0] = 0"))
      print(looks)
    `);
    const shown = (await session.adi('frames take')).data.calls.map(
      ({ args }) => args.thing.split('(')[0],
    );
    expect(shown).toEqual(['<looked 1>', ...Array(5).fill('Nosy'), 'Fatal', 'Mapped']);
    expect((await session.events('recorded'))[0].recording.result.output).toBe('[]\n');
    expect(readFileSync(kept, 'utf8')).toBe('clean');
  });
});
