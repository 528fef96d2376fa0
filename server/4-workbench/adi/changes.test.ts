import { describe, expect, test } from 'vitest';
import { OLDEST_AND_NEWEST, py } from '@/server/testing/environment';
import { useServer } from '@/server/testing/test-server';

describe.each(OLDEST_AND_NEWEST)('changes that are easy to miss, on %s', (_, flags) => {
  const server = useServer(flags);
  const changesIn = async (session, frame) =>
    (await session.adi(`step-into ${frame}`)).data.steps.map(({ changes }) => changes);

  test("a class's attributes, through an instance, cls or type()", async () => {
    const session = await server.host.program(py`
      class Basket:
          made = 0
          items = []
          LIMIT = 3

          def add(self, item):
              self.items.append(item)
              return len(self.items) < self.LIMIT

          @classmethod
          def count(cls):
              cls.made += 1

          def mark(self):
              type(self).made += 10

      class Own(Basket):
          def __init__(self):
              self.items = []

      def shop():
          shop.visits += 1
          basket = Basket()
          basket.items.append("tea")

      Basket().add("egg")
      Basket().add("jam")
      Own().add("oil")
      Basket.count()
      Basket().mark()
      shop.visits = 0
      shop()
    `);
    expect((await session.adi('step-into add#2')).data.context).toEqual({
      'Basket.items': "['egg']",
    });
    expect(await changesIn(session, 'add#2')).toEqual([{ 'Basket.items': "['egg', 'jam']" }, {}]);
    expect(await changesIn(session, 'add#3')).toEqual([{ self: "Own(items=['oil'])" }, {}]);
    expect(await changesIn(session, 'count')).toEqual([{ 'Basket.made': '1' }]);
    expect(await changesIn(session, 'mark')).toEqual([{ 'Basket.made': '11' }]);
    expect((await changesIn(session, 'shop'))[0]).toEqual({ 'shop.visits': '1' });
    expect((await changesIn(session, 'shop')).at(-1)).toEqual({
      'Basket.items': "['egg', 'jam', 'tea']",
    });
    expect((await session.adi('why add#2 self.items')).text).toContain('self.items.append(item)');
    expect((await session.adi('history add#2 self.items')).data.count).toBe(3);
  });

  test('a new link in a doubly linked list, without going round and round', async () => {
    const session = await server.host.program(py`
      class Link:
          def __init__(self, name, previous):
              self.name, self.next, self.previous = name * 20, None, previous

      def extend(first):
          last = first.next = Link("b", first)
          last.next = Link("c", last)

      extend(Link("a", None))
    `);
    const [, { first, last }] = await changesIn(session, 'extend');
    for (const change of [first, last]) {
      expect(change.match(/'c+/g)).toHaveLength(1);
      expect(change.length).toBeLessThan(200);
    }
  });

  test("flags, subclasses of standard values, buffers and an exception's fields", async () => {
    const lines = [
      ['value = Mode.READ & Mode.WRITE', '<Mode: 0>'],
      ['value = Mode(8)', '<Mode: 8>'],
      ['value = Money("1.5")', "Money('1.5')"],
      ['value = Money("2.5")', "Money('2.5')"],
      ['value.unit = "EUR"', "Money('2.5', unit='EUR')"],
      ['value = Day(2020, 1, 2)', 'Day(2020, 1, 2)'],
      ['value = array.array("i", [1, 2])', 'array([1, 2])'],
      ['value[0] = 9', 'array([9, 2])'],
      ['value = HttpError(404)', "HttpError('failed', code=404)"],
      ['value.code = 500', "HttpError('failed', code=500)"],
      ['value = ctypes.c_int(1)', 'c_int(1)'],
      ['value.value += 1', 'c_int(2)'],
      ['value = itertools.count(5)', 'count(5)'],
      ['next(value)', 'count(6)'],
      ['value = functools.partial(max, 1, key=2)', 'partial(<function max>, 1, key=2)'],
      ['value = OSError(2, "no", "a.txt")', "FileNotFoundError(2, 'no', filename='a.txt')"],
      ['value = slice(1, 3)', 'slice(1, 3, None)'],
      ['value = types.MappingProxyType({1: 2})', 'mappingproxy({1: 2})'],
    ];
    const session = await server.host.program(py`
      import array, ctypes, datetime, decimal, enum, functools, itertools, types
      class Mode(enum.IntFlag):
          READ = 1
          WRITE = 2
      class Money(decimal.Decimal): pass
      class Day(datetime.date): pass
      class HttpError(Exception):
          def __init__(self, code):
              super().__init__("failed")
              self.code = code
      def f():
          ${lines.map(([line]) => line).join('\n          ')}
      f()
    `);
    expect(await changesIn(session, 'f')).toEqual(lines.map(([, value]) => ({ value })));
  });

  test('private names, as the source writes them', async () => {
    const session = await server.host.program(py`
      __rate = 2
      class Cart:
          def __init__(self):
              self.__total = 0
          def add(self, price):
              __tax = price // 10
              self.__total += price + __tax
      Cart().add(30)
    `);
    expect((await session.adi('why add self.__total')).text).toMatch(/line 7.*= 33.*__tax=3/);
    expect((await session.adi('why add __tax')).text).toContain('line 6');
    expect((await session.adi('history add self.__total')).text).toMatch(/main.py:7.*33/);
    expect((await changesIn(session, '<module>'))[0]).toEqual({ __rate: '2' });
  });
});
