import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { treatRunsAsLarge, withBudget } from '@/server/testing/budget';
import { BACKENDS, FIRST_AND_LAST_PYTHON, py, temporaryFolder } from '@/server/testing/environment';
import { serverWith, useServer } from '@/server/testing/test-server';

const SHOP = py`
  def double(n):
      if n == 3:
          return 7
      return n * 2
  def total(items):
      return sum(double(n) for n in items)
  TABLE = [double(n) for n in range(50)]
`;
const TESTS = py`
  import unittest
  from shop import total
  class Tests(unittest.TestCase):
      def test_a(self):
          assert total([1, 2]) == 6
      def test_b(self):
          found = total([2, 3])
          assert found == 10
      def test_c(self):
          assert total([5]) == 10
  if __name__ == "__main__":
      unittest.main()
`;
/** Sleeps now and then, so that processes are parked along the way however fast the machine is. */
const LONG = py`
  import random, time
  def leaf(n):
      return n + random.randrange(1000)
  def stretch(count):
      time.sleep(0.35)
      return sum(map(leaf, range(count)))
  def main():
      sums = []
      for _ in range(3):
          sums.append(stretch(20_000))
      return sums
  print(main())
`;
const COUNT_PROCESSES = String.raw`cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n' | grep -cx "$(dirname "$PWD")/runtime/launch.py"`;

function outsideFile(content) {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'file'), content);
  return join(folder, 'file');
}

beforeEach(treatRunsAsLarge);

describe.each(FIRST_AND_LAST_PYTHON)('large runs on %s', (python) => {
  const server = useServer({ python });
  const suite = (run, files = {}) =>
    server.host.program({ 'shop.py': SHOP, 'test_it.py': TESTS, ...files }, { run });

  test('methods of one name are told apart, though their classes were made before the test', async () => {
    const shapes = py`
      class Square:
          def area(self):
              return 4
      class Circle:
          @staticmethod
          def area():
              return 3
    `;
    const tests = py`
      import unittest
      from shapes import Circle, Square
      class Tests(unittest.TestCase):
          def test_a(self):
              assert Square().area() == Circle.area()
      unittest.main()
    `;
    const session = await suite('python test_it.py', { 'shapes.py': shapes, 'test_it.py': tests });
    expect((await session.adi('step-into Circle.area#1')).data).toMatchObject({
      frame: 'shapes.py:Circle.area#1',
      caller: expect.stringContaining('test_it.py:Tests.test_a#1'),
      returned: '3',
    });
  });

  test.each(['python -m pytest', 'python -m unittest', 'python test_it.py'])(
    '%s narrows to the first failing test, and the rest is there on request',
    async (run) => {
      const session = await suite(run);
      const tree = await session.adi('call-tree');
      expect(tree.text).toMatch(
        /holds only the test \S*test_b, without imports.*The test failed, after 1 other/,
      );
      expect(tree.data.roots).toMatchObject([
        {
          label: 'test_b#1',
          failing: true,
          children: [{ label: 'total#1', args: { items: '[2, 3]' }, returned: '11' }],
        },
      ]);
      expect((await session.adi('step-into test_b')).data.steps[0].changes).toEqual({
        found: '11',
      });
      expect((await session.adi('step-into double#2')).data).toMatchObject({
        args: { n: '3' },
        calledAt: 6,
        diverged: false,
      });
      expect((await session.adi('frames test_a')).text).toMatch(
        /called 0 times.*"record --all" has the rest/,
      );
      expect((await session.adi('record --all', 'frames double')).data.count).toBe(55);
      expect((await session.adi('step-into double#54')).data).toMatchObject({
        args: { n: '3' },
        test: expect.stringMatching(/test_b$/),
      });
    },
  );

  test('suspects ranks by all tests, and open and here count within the test', async () => {
    const session = await suite('python -m pytest');
    expect((await session.adi('suspects')).data).toMatchObject({
      failing: 1,
      passing: 2,
      isPartial: false,
      suspects: expect.arrayContaining([
        expect.objectContaining({ line: 3, score: 1, frame: 'shop.py:double#2' }),
        expect.objectContaining({ line: 4, score: 0.577 }),
      ]),
    });
    expect((await session.adi('open double#2 3')).data).toMatchObject({
      state: 'paused',
      line: 3,
      diverged: false,
    });
    expect((await session.adi('here')).data).toMatchObject({
      frame: 'shop.py:double#2',
      step: 2,
      diverged: false,
    });
    // The import and the failing test pass this line too, but not with this value.
    await session.pdb('quit', 'break shop.py:4, n == 5 and "TABLE" in globals()', 'continue');
    expect((await session.adi('here')).data).toMatchObject({
      frame: 'shop.py:double#1',
      args: { n: '5' },
      diverged: false,
    });
  });

  test('a script is recorded without its imports, unless one of them fails', async () => {
    const session = await suite('python main.py', {
      'main.py': 'import shop\nprint(shop.double(eval("shop.double(1)")))\n',
    });
    expect((await session.adi('frames double')).text).toMatch(
      /without what its imports run[^]*called 2 times/,
    );
    await session.act('rewrite', { path: 'shop.py', start: 7, code: 'double(None)' });
    expect((await session.adi('call-tree')).text).toMatch(/double#1\(n=None\) raised TypeError/);
    expect((await session.adi('record python -m pytest')).text).toMatch(
      /double#1\(n=None\) raised TypeError/,
    );
  });

  test('each second run has the files, offsets and database as they were at its fork', async () => {
    const log = outsideFile('');
    const session = await server.host.program({
      'numbers.txt': '1\n2\n3\n4\n',
      'main.py': py`
        import sqlite3, tempfile, time
        def busy(): pass
        def step(source, sink, database):
            time.sleep(0.35)
            for _ in range(9000): busy()
            return record(int(source.read(2)), sink, database)
        def record(n, sink, database):
            with database: database.execute("insert into t values (?)", (n,))
            with open("seen.txt", "a") as seen, open("${log}", "a") as log:
                seen.write(str(n)), log.write("x")
            sink.write(b"y")
            return n, database.execute("select sum(n) from t").fetchone()[0], open("seen.txt").read(), sink.tell()
        database = sqlite3.connect("data.db")
        database.execute("create table t (n)")
        with open("numbers.txt", "rb", 0) as source, tempfile.TemporaryFile(buffering=0) as sink:
            for _ in range(3): step(source, sink, database)
      `,
    });
    await session.adi('frames busy');
    await session.act('eval');
    const before = readFileSync(log, 'utf8');
    for (const [call, returned] of [
      [3, "(3, 6, '123', 3)"],
      [2, "(2, 3, '12', 2)"],
      [1, "(1, 1, '1', 1)"],
    ])
      expect((await session.adi(`step-into record#${call}`)).data).toMatchObject({
        returned,
        diverged: false,
      });
    expect([before, readFileSync(log, 'utf8')]).toEqual(['xxxxxx', 'xxxxxx']);
  });

  test('a second run that goes another way is shown, marked with the first difference', async () => {
    const flag = outsideFile('left');
    const session = await server.host.program(py`
      def left(): return 1
      def right(): return 2
      def choose():
          side = open("${flag}").read()
          return left() if side == "left" else right()
      def after(n):
          doubled = n * 2
          return doubled
      after(choose())
    `);
    await session.adi('break after');
    writeFileSync(flag, 'right');
    const { data, text } = await session.adi('step-into after');
    expect(data).toMatchObject({ diverged: true, steps: [{ changes: { doubled: '4' } }, {}] });
    expect(text).toMatch(/in choose#1, it called .* where the recorded one called left/);
    expect(await session.adi('execute left 1 print(1)')).toMatchObject({
      ok: false,
      data: { diverged: true },
      text: expect.not.stringContaining('did not run line'),
    });
  });

  test('values that differ along the same path are detected from the output or the failure', async () => {
    const draw = 'import os\ndef draw():\n    return os.urandom(8).hex()\n';
    const script = await server.host.program(`${draw}print(draw(), flush=True)\n`);
    expect((await script.adi('call-tree')).text).toMatch(/went differently.*it printed/);
    expect((await script.adi('record --lines', 'step-into draw')).data.diverged).toBe(false);
    const tests = await server.host.program({
      'test_it.py': `${draw}def test_it():\n    assert draw() == ""\n`,
    });
    expect((await tests.adi('call-tree')).text).toMatch(/went differently.*it failed with/);
  });

  test('a test with threads is recorded whole, and narrowed all the same', async () => {
    const threaded =
      'import threading, shop\ndef test_threads():\n    worker = threading.Thread(target=shop.double, args=(4,))\n    worker.start()\n    worker.join()\n    assert False\n';
    const session = await suite('python -m pytest test_threads.py', {
      'test_threads.py': threaded,
    });
    expect((await session.adi('frames double')).data).toMatchObject({
      count: 1,
      calls: [{ returned: '8' }],
    });
    const [{ recording }] = await session.events('recorded');
    expect(recording).toMatchObject({ threads: 2, narrowed: 'test' });
    expect(recording.callsFirst).toBeUndefined();
    expect((await session.adi('execute double 4 n')).data.output).toBe('4\n');
  });

  test('the failing path goes through generators, past the clean-up', async () => {
    const session = await server.host.program(py`
      def idle():
          try: yield
          finally: pass
      def numbers(n):
          yield from numbers(n - 1) if n else [1, 2]
          yield 1 / n
      def main():
          source, other = numbers(5), idle()
          next(source), next(other)
          try: return list(source)
          finally: other.close()
      main()
    `);
    expect((await session.adi('call-tree')).text).toMatch(
      /numbers#6\(n=0\).* raised ZeroDivisionError/,
    );
  });

  test('generators, caught exceptions and finalisers keep their places, and a crash keeps what came before', async () => {
    const session = await server.host.program(py`
      import os
      class Cycle:
          def __init__(self): self.me = self
          def __del__(self): pass
      def count():
          yield one()
          try: yield fail()
          except KeyError: yield one()
      def one(): return 1
      def fail(): raise KeyError
      def last(values):
          os._exit(3)
      for _ in range(2000): Cycle()
      last(list(count()))
    `);
    expect((await session.adi('call-tree count')).data.roots[0]).toMatchObject({
      yielded: { count: 2 },
      children: [{ label: 'one#1' }, { raised: 'KeyError()' }, { label: 'one#2' }],
    });
    expect((await session.adi('step-into last')).data).toMatchObject({
      args: { values: '[1, 1]' },
      failing: true,
      diverged: false,
    });
  });
});

describe('large runs', () => {
  const server = useServer({ python: FIRST_AND_LAST_PYTHON.at(-1) });

  test('what was fetched is stored, and more can be fetched in a copy that has no parked process', async () => {
    const session = await server.host.program(py`
      import os
      def draw(n):
          drawn = os.urandom(8)
          return n
      draw(1), draw(2)
    `);
    const { steps } = (await session.adi('step-into draw#1')).data;
    const file = await session.export('sidestep');
    for (const links of [
      await session.post('/fork'),
      await server.host.call('POST', '/imports', file),
    ]) {
      const copy = server.host.at(links);
      expect((await copy.adi('step-into draw#1')).data.steps).toEqual(steps);
      expect((await copy.adi('step-into draw#2')).data).toMatchObject({
        returned: '2',
        diverged: false,
      });
      expect(await copy.events('recorded')).toHaveLength(1);
    }
  });

  test('a runner that is part of the project is left out of the tree, and one that cannot start says why', async () => {
    const runner =
      'import unittest\nclass Case(unittest.TestCase):\n    def _callTestMethod(self, method):\n        try: method()\n        except KeyError: self.fail()\n';
    const tests =
      'import runner\ndef look(): return {}["key"]\nclass Tests(runner.Case):\n    def test_it(self): look()\n';
    const session = await server.host.program(
      { 'runner.py': runner, 'test_it.py': tests },
      { run: 'python -m unittest' },
    );
    expect((await session.adi('call-tree')).data.roots).toMatchObject([
      { label: 'test_it#1', failing: true, children: [{ label: 'look#1', failing: true }] },
    ]);
    await session.act('rewrite', { path: 'conftest.py', code: 'import absent\n' });
    expect((await session.adi('record pytest')).text).toMatch(
      /No test ran:[^]*No module named 'absent'/,
    );
  });

  test('a call with too many steps is read in part, and no answer takes that for all of it', async () => {
    withBudget({ focusCalls: 2000 });
    const session = await server.host.program(py`
      def part(n):
          return "odd one" if n == 7000 else n
      def main():
          for n in range(8000):
              latest = part(n)
          final = latest + 1
          return final
      main()
    `);
    expect((await session.adi('step-into main')).text).toContain('The budget for lines ran out');
    expect((await session.adi('execute main 7 final')).data.output).toBe('8000\n');
    expect((await session.adi('why main final')).data.causes[0]).toMatchObject({
      line: 6,
      value: '8000',
    });
    expect((await session.adi('why part#7001 n')).data.causes[2]).toMatchObject({
      label: 'main#1',
      line: 4,
      value: '7000',
    });
    expect((await session.adi('find odd one')).data.origin).toMatchObject({
      label: 'part#7001',
      line: 2,
    });
    expect((await session.adi('break part if n % 4000 == 3999')).data).toMatchObject({
      hits: 2,
      diverged: false,
    });
  });

  test('suspects says so when the time limit cuts the tests short', async () => {
    const tests = 'import time\ndef test_a():\n    time.sleep(60)\n';
    const session = await server.host.program({ 'test_it.py': tests }, { seconds: 3 });
    expect((await session.adi('suspects')).text).toMatch(
      /still running after 3 s[^]*The run was cut short/,
    );
  });
});

describe.each(BACKENDS)('parked processes on %s', (sandbox) => {
  const parked = async (session) =>
    Number((await session.act('shell', { command: COUNT_PROCESSES })).data.output);

  test('they repeat the run from the middle, and go with the next recording', async () => {
    const session = await (await serverWith({}, { sandbox })).host.program(LONG);
    const { text } = await session.adi('call-tree');
    expect(await parked(session)).toBeGreaterThan(1);
    const { data } = await session.adi('step-into stretch#3');
    expect(data.diverged).toBe(false);
    expect(text).toContain(`stretch#3(count=20000) → ${data.returned}`);
    expect((await session.adi('step-into leaf#60000')).data).toMatchObject({
      args: { n: '19999' },
      diverged: false,
    });
    withBudget({ work: 40_000 });
    await session.adi('record python -c pass');
    await expect.poll(() => parked(session)).toBe(0);
  });

  test("they take no more than half of the sandbox's memory", async () => {
    const { host } = await serverWith({ SIDESTEP_MEMORY_MB: '400' }, { sandbox });
    const session = await host.program(
      `held = b"x" * 120_000_000\n${LONG}`.replace('held =', 'import sys\nsys.held ='),
    );
    expect((await session.adi('step-into leaf#60000')).data.diverged).toBe(false);
    await expect.poll(() => parked(session)).toBe(1);
  });
});

test('parked processes go with an idle sandbox, and the next question parks new ones', async () => {
  const { host } = await serverWith({ SIDESTEP_IDLE_MINUTES: '0.02' });
  const place = outsideFile('');
  const session = await host.program(
    `import os\nopen("${place}", "w").write(os.getcwd())\n${LONG}`,
  );
  await session.adi('break leaf');
  const runtime = `${dirname(readFileSync(place, 'utf8'))}/runtime/launch.py`;
  await expect
    .poll(() => execFileSync('ps', ['-axww', '-o', 'command'], { encoding: 'utf8' }))
    .not.toContain(runtime);
  expect((await session.adi('step-into leaf#60000')).data).toMatchObject({
    args: { n: '19999' },
    diverged: false,
  });
});
