import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withBudget } from '@/server/testing/budget';
import { FIRST_AND_LAST_PYTHON, py, temporaryFolder } from '@/server/testing/environment';
import { PageClient } from '@/server/testing/page-client';
import { useServer } from '@/server/testing/test-server';

const PRICES = py`
  from pathlib import Path
  HERE = Path(__file__).parent
  RATE = 2
  def price(items):
      total = 0
      for item in items:
          total += item * RATE
      return total
  for items in ([1], [2, 3, 4], []):
      print(price(items))
`;
const stamping = (value) =>
  `import datetime, os, tempfile, time\ndef stamp(now):\n    return now\nstamp(${value})\n`;

describe.each(FIRST_AND_LAST_PYTHON)('second runs on %s', (python) => {
  const server = useServer({ python });

  test("execute runs before a line's Kth execution, and shows what an assignment would change", async () => {
    const session = await server.host.program(PRICES);
    expect(
      (await session.adi('execute price#2 7#2 print([total + n for n in items], item)')).data,
    ).toMatchObject({ output: '[6, 7, 8] 3\n', diverged: false });
    expect((await session.adi('execute price#2 7#-1 total')).data.output).toBe('10\n');
    expect((await session.adi('execute price#2 7#3 total = 100')).text).toContain(
      'ends differently: → 108 (recorded: → 18)',
    );
    expect((await session.adi('step-into price#2')).data.returned).toBe('18');
    expect(await session.adi('execute price#1 8 nothing')).toMatchObject({
      ok: false,
      data: { output: expect.stringContaining('NameError') },
    });
    expect((await session.adi('execute price#3 7 1')).text).toContain(
      'did not run line 7. It ran 5, 6, 8',
    );
    expect((await session.adi('execute price#2 7#4 1')).text).toContain('ran line 7 3 times');
  });

  test('a condition sees arguments and globals, and its errors are named', async () => {
    const session = await server.host.program(PRICES);
    expect((await session.adi('break price if any(n > RATE for n in items)')).data).toMatchObject({
      hits: 1,
      diverged: false,
    });
    expect((await session.adi('continue')).data.frame).toBe('main.py:price#2');
    expect(await session.adi('break price if items[0] > 0')).toMatchObject({
      data: { hits: 2 },
      text: expect.stringContaining('raised in 1 call'),
    });
    expect(await session.adi('break price if itmes')).toMatchObject({
      ok: false,
      text: expect.stringContaining('NameError'),
    });
    expect(await session.adi('break price if len(')).toMatchObject({
      ok: false,
      text: expect.stringContaining('SyntaxError'),
    });
  });

  test('an unseeded generator repeats, whatever ones a library makes in one run only', async () => {
    const session = await server.host.program(py`
      import os, random, tempfile
      os.isatty(1) and tempfile.mktemp()
      def pick(n, other):
          return n != other
      pick(random.Random().random(), random.Random().random())
    `);
    expect((await session.adi('step-into pick')).data.returned).toBe('True');
    expect((await session.adi('open pick')).data).toMatchObject({ diverged: false });
  });

  test('random numbers and set order repeat, and what does not is said', async () => {
    const seeded = await server.host.program(
      'import random\ndef pick(n, order):\n    return n\npick(random.random(), list({"a", "b", "c", "d", "e"}))\n',
    );
    const { args } = (await seeded.adi('step-into pick')).data;
    expect((await seeded.adi('execute pick 3 print(n, order)')).data).toMatchObject({
      output: `${args.n} ${args.order}\n`,
      diverged: false,
    });
    expect((await seeded.adi('record', 'step-into pick')).data.args.n).not.toBe(args.n);

    const clock = await server.host.program(stamping('int.from_bytes(os.urandom(8), "big") | 1'));
    for (const command of ['execute stamp 3 now', 'break stamp if now % 1 == 0', 'open stamp']) {
      expect(await clock.adi(command)).toMatchObject({
        ok: true,
        data: { diverged: true },
        text: expect.stringMatching(/went differently.*in stamp#1, now was \d+/),
      });
    }
    expect((await clock.adi('here')).data.diverged).toBe(true);
  });

  test('addresses, temporary names and clock readings are no difference', async () => {
    const noise =
      '[id(object()), repr(object()), hash(os), tempfile.mktemp(), time.time(), getattr(time, "time_ns", int)(), time.perf_counter(), time.monotonic() - time.monotonic(), datetime.datetime.now(), time.strftime("at %H:%M:%S"), __file__]';
    const session = await server.host.program(stamping(noise));
    for (const command of ['execute stamp 3 now', 'break stamp if len(now)', 'open stamp'])
      expect(await session.adi(command)).toMatchObject({ ok: true, data: { diverged: false } });
  });

  test('a run that never gets to the line says so', async () => {
    const folder = temporaryFolder();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const session = await server.host.program(
      `import os\ndef once():\n    open("${folder}/seen", "w")\nif not os.path.exists("${folder}/seen"):\n    once()\n`,
    );
    await session.adi('call-tree');
    for (const command of ['execute once 3 1', 'open once']) {
      expect(await session.adi(command)).toMatchObject({ ok: false, data: { diverged: true } });
    }
  });

  test('six commands do not append six times', async () => {
    const folder = temporaryFolder();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const log = join(folder, 'log');
    const session = await server.host.program(
      `def note(n):\n    open("${log}", "a").write("x")\nnote(1)\n`,
    );
    const results = [];
    for (const command of [
      'call-tree',
      'break note if n == 1',
      'continue',
      'step-out',
      'frames note',
      'why note n',
    ])
      results.push((await session.adi(command)).ok);
    expect(results).toEqual(Array(6).fill(true));
    expect(readFileSync(log, 'utf8')).toBe('x');
  });

  test('open puts the shared pdb at a recorded line, live, and here finds the way back', async () => {
    const session = await server.host.program(PRICES);
    const page = await PageClient.join(session);
    await session.act('breakpoint', { path: 'main.py', line: 5 });
    expect((await session.adi('open price#2 7#2')).data).toMatchObject({
      state: 'paused',
      line: 7,
      function: 'price',
      diverged: false,
    });
    await page.sees('> main.py(7)price()');
    expect((await session.pdb('p total, item')).text).toBe('(4, 3)');
    expect((await session.adi('here')).data).toMatchObject({
      frame: 'main.py:price#2',
      step: 5,
      diverged: false,
    });
    expect((await session.pdb('total = 1000', 'next', 'p total')).text).toBe('1006');
    expect((await session.pdb('continue')).text).toMatch(/1014\n> main\.py\(5\)/);
    expect((await session.adi('here')).data).toMatchObject({
      frame: 'main.py:price#3',
      step: 1,
      diverged: false,
    });
  });

  test('open passes over the errors of earlier tests, and reaches into a thread', async () => {
    const tests = py`
      import threading
      def work(n):
          doubled = n * 2
          return doubled
      def test_a():
          breakpoint()
          raise KeyError("earlier")
      def test_b():
          thread = threading.Thread(target=work, args=(21,))
          thread.start()
          thread.join()
    `;
    const session = await server.host.program({ 'test_it.py': tests });
    expect((await session.adi('open work 3')).data).toMatchObject({
      state: 'paused',
      function: 'work',
    });
    expect((await session.pdb('next', 'p doubled')).text).toBe('42');
  });

  test('here names the call of a plain pdb run, also in a generator', async () => {
    const session = await server.host.program(
      'def upto(n):\n    for k in range(n):\n        yield k\nlist(upto(2))\nlist(upto(3))\n',
    );
    await session.pdb('break 3, k == 2', 'continue');
    expect((await session.adi('here')).data).toMatchObject({
      frame: 'main.py:upto#2',
      step: 6,
      diverged: false,
    });
  });

  test('past its budget a recording keeps calls, and fetches lines by a checked second run', async () => {
    withBudget({ work: 1e9, steps: 1000 });
    const late = (argument) =>
      `import os\ndef spin():\n    for n in range(30000):\n        pass\ndef late(n):\n    doubled = n * 2\n    return doubled\nspin()\nlate(${argument})\n`;
    const steady = await server.host.program(late('21'));
    expect((await steady.adi('call-tree')).text).toMatch(/keeps calls only[^]*late#1\(n=21\) → 42/);
    expect((await steady.adi('step-into late')).data).toMatchObject({
      steps: [{ changes: { doubled: '42' } }, { line: 7 }],
      warnings: [],
    });
    expect((await steady.adi('step-into spin')).data.stepCount).toBe(60_001);
    expect((await steady.adi('execute late 7 doubled')).data).toMatchObject({
      output: '42\n',
      diverged: false,
    });

    const unsteady = await server.host.program(late('os.urandom(8)'));
    const { data, text } = await unsteady.adi('step-into late');
    expect(data).toMatchObject({ diverged: true, steps: [{ line: 6 }, { line: 7 }] });
    expect(text).toMatch(
      /went differently.*in late#1, n was b.*These lines and values are that run's/,
    );
  });

  test('a recorded outcome that differs from the plain one is pointed out', async () => {
    const watched =
      'import sys, threading\nthreading.Thread(target=lambda: None).start()\nprint(bool(sys.gettrace() or hasattr(sys, "monitoring") and sys.monitoring.get_tool(4)))\n';
    const session = await server.host.program(watched);
    expect((await session.adi('call-tree')).text).toContain(
      'the recorded run printed "True" where a plain run printed "False"',
    );
  });
});

describe('long runs', () => {
  const server = useServer({ python: FIRST_AND_LAST_PYTHON.at(-1) });

  test('a million steps are kept', async () => {
    const session = await server.host.program(
      'def main():\n    for n in range(500_000):\n        last = n\nmain()\n',
    );
    const { data } = await session.adi('step-into main');
    expect(data).toMatchObject({ stepCount: 1_000_001, warnings: [] });
    expect(data.steps.at(-2).changes).toEqual({ last: '499999' });
  });

  test('an endless loop is stopped at the time limit, with what it did until then', async () => {
    const session = await server.host.program(
      'import time\ndef main():\n    n = 0\n    while True:\n        n += 1\n        time.sleep(0.5)\nmain()\n',
      { seconds: 3 },
    );
    const { data, text } = await session.adi('step-into main');
    expect(text).toContain('still running after 3 s');
    expect(data).toMatchObject({
      failing: true,
      steps: expect.arrayContaining([expect.objectContaining({ changes: { n: '1' } })]),
    });
  });

  test('past the budget for calls the recording stops, and says so', async () => {
    withBudget({ callChunks: 2 });
    const session = await server.host.program(
      'def f():\n    pass\nfor _ in range(100_000):\n    f()\nprint("end")\n',
    );
    const { data, text } = await session.adi('frames f');
    expect(text).toMatch(/exited with status 0.*reached its size limit/);
    expect(data.count).toBeLessThan(100_000);
    expect((await session.adi('call-tree')).text).toContain('<module>#1() not recorded to its end');
  });
});
