import { beforeEach, describe, expect, test } from 'vitest';
import { treatRunsAsLarge } from '@/server/testing/budget';
import { FIRST_AND_LAST_PYTHON, py } from '@/server/testing/environment';
import { useServer } from '@/server/testing/test-server';

const ORDERS = py`
  import functools, heapq
  made = 0
  def logged(function):
      @functools.wraps(function)
      def wrapper(*args):
          return function(*args)
      return wrapper
  class Order:
      def __init__(self, prices):
          global made
          made += 1
          self.prices = prices
          self.total = 0
      def __repr__(self):
          return f"<Order of {self.total}>"
  @logged
  def postage(total):
      fee = 155 if total > 900 else 55
      return fee
  def restock(shelf):
      heapq.heappush(shelf, 1)
  def settle(order):
      for price in order.prices:
          order.total += price
      setattr(order, "total", order.total + postage(order.total))
  def shout(word):
      print(word.upper())
      return None
  def main():
      stock = {"rows": [[30], [40]]}
      other = Order([5])
      stock["rows"][0 + 0].append(20)
      mine = Order(stock["rows"][0])
      settle(other), settle(mine)
      restock(mine.prices)
      return mine
  print(main())
`;

const CASES = FIRST_AND_LAST_PYTHON.flatMap((python) => [
  ['small', python],
  ['large', python],
]);

describe.each(CASES)('in a %s run on %s', (size, python) => {
  const server = useServer({ python });
  if (size === 'large') beforeEach(treatRunsAsLarge);

  test('find descends to the line where a value was made', async () => {
    const session = await server.host.program(ORDERS);
    const fee = (await session.adi('find 55 --in settle#2')).data;
    expect(fee.chain.map(({ label }) => label)).toEqual(['settle#2', 'postage#2']);
    expect(fee.origin).toMatchObject({ file: 'main.py', line: 18, effect: 'fee = 55' });
    // By its repr, and made by a change in a callee that returns nothing.
    expect((await session.adi('find "<Order of 105>"')).data.origin).toMatchObject({
      label: 'settle#2',
      line: 25,
    });
    expect((await session.adi('step-out')).data.label).toBe('main#1');
    expect(await session.adi('find 15')).toMatchObject({
      ok: false,
      text: expect.stringContaining('as a trace shows it'),
    });
  });

  test('history lists each change to an object or a field, by whatever name', async () => {
    const session = await server.host.program(ORDERS);
    const changes = async (command) => {
      const { data } = await session.adi(`history ${command}`);
      expect(data.diverged).toBe(false);
      return data.changes.map(({ label, line, value }) => `${label} ${line} ${value}`);
    };
    expect(await changes('restock shelf')).toEqual([
      'main#1 32 [30]',
      'main#1 32 [30, 20]',
      'restock#1 21 [1, 20, 30]',
    ]);
    expect(await changes("main stock['rows'][0]")).toHaveLength(3);
    expect(await changes('main mine.total')).toEqual([
      'Order.__init__#2 13 (unset)',
      'Order.__init__#2 13 0',
      'settle#2 24 30',
      'settle#2 24 50',
      'settle#2 25 105',
    ]);
    expect((await changes('main stock'))[0]).toBe("main#1 30 {'rows': [[30], [40]]}");
    expect((await changes('settle#1 order')).slice(-2)).toEqual([
      'settle#1 24 <Order of 5>',
      'settle#1 25 <Order of 60>',
    ]);
    expect((await changes('Order.__init__ made')).slice(1)).toEqual([
      'main.py:<module>#1 2 0',
      'Order.__init__#1 11 1',
      'Order.__init__#2 11 2',
    ]);
    expect(await changes('settle#2 price')).toEqual(['settle#2 23 30', 'settle#2 23 20']);
    expect((await session.adi('history main mine.totl')).text).toContain(
      'not among the stored fields',
    );
  });
});

describe('on a long run', () => {
  const server = useServer({ python: FIRST_AND_LAST_PYTHON.at(-1) });

  test('history is exact when it can no longer look after every line, and pages', async () => {
    const session = await server.host.program(py`
      def mark(cells, n):
          if n % 200 == 199:
              cells[n // 200] = -1
      def idle(n):
          return n
      def main():
          cells = list(range(5000))
          for n in range(20_000):
              idle(n) if n % 200 != 199 else mark(cells, n)
      main()
    `);
    const { data, text } = await session.adi('history main cells');
    expect(data).toMatchObject({ count: 100, last: { label: 'mark#100', line: 3, when: 'on' } });
    const [, next] = /left out: (history .*)/.exec(text);
    expect((await session.adi(next)).data.changes[0].label).toBe(`mark#${data.changes.length}`);
  });

  test('call-tree folds wrappers and runs of like calls, and follows the failing path', async () => {
    const session = await server.host.program(py`
      def plain(function):
          def wrapper(*args):
              return function(*args)
          return wrapper
      def negated(function):
          def flip(*args):
              return -function(*args)
          return flip
      @plain
      @plain
      def one(): return 1
      @negated
      def two(): return 2
      def tick(n): pass
      @plain
      def down(n):
          return down(n - 1) if n else 1 / 0
      one(), two()
      for n in range(6): tick(n)
      down(7)
    `);
    const { text } = await session.adi('call-tree main.py:<module>');
    expect(text).toContain('one#1() → 1 [via wrapper#1, wrapper#2]');
    expect(text).toMatch(/flip#1\(args=\(\)\) → -2\n +two#1\(\) → 2/);
    expect(text).toMatch(/tick#1.*\n.*4 more calls of tick\n.*tick#6/);
    expect(text).toContain('down#8(n=0) raised ZeroDivisionError');
    expect((await session.adi('call-tree --depth 2')).text).not.toContain('down#3');
  });
});
