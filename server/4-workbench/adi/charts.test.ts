import { expect, test } from 'vitest';
import { py } from '@/server/testing/environment';
import { useServer } from '@/server/testing/test-server';

const server = useServer();

async function recorded(source) {
  const session = await server.host.program(source);
  await session.adi('record');
  const path = `/recordings/${(await session.recording()).id}`;
  return (view, query = {}) => session.get(`${path}/${view}?${new URLSearchParams(query)}`);
}

test('each number that a loop changes has its value at the end of each turn', async () => {
  const get = await recorded(py`
    def run():
        total, label, limit = 0, "", 9
        for turn, price in enumerate([4, 1.5, -2]):
            total += price
            label += "x"
        return total

    run()
  `);
  const { loops } = await get('charts', { frame: 'run#1' });
  expect(loops).toMatchObject([{ line: 3, turns: 3 }]);
  const values = loops[0].series.map(({ name, points }) => [name, points.map((at) => at.value)]);
  expect(values).toEqual([
    ['total', [4, 5.5, 3.5]],
    ['price', [4, 1.5, -2]],
    ['turn', [0, 1, 2]],
  ]);
  expect(loops[0].series[0].points.map(({ step }) => step)).toEqual([4, 7, 10]);
});

test('a long loop is thinned, and keeps its one spike', async () => {
  const get = await recorded(py`
    def run():
        for turn in range(5000):
            level = 900 if turn == 3333 else turn % 3

    run()
  `);
  const [{ series }] = (await get('charts', { frame: 'run#1' })).loops;
  const { points } = series.find(({ name }) => name === 'level');
  expect(points.length).toBeLessThan(210);
  expect(points.filter(({ value }) => value > 2)).toMatchObject([{ turn: 3334, value: 900 }]);
});

test('the timeline has each call below its caller, as wide as all that it called', async () => {
  const get = await recorded(py`
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    fib(3)
    fib(19)
  `);
  const { bars, caller } = await get('timeline', { frame: 'fib#1' });
  expect(bars.map(({ call, depth, size }) => [call, depth, size])).toEqual([
    ['fib(3) → 2', 0, 5],
    ['fib(2) → 1', 1, 3],
    ['fib(1) → 1', 1, 1],
    ['fib(1) → 1', 2, 1],
    ['fib(0) → 0', 2, 1],
  ]);
  expect(caller).toContain('<module>');
  const whole = await get('timeline');
  expect(whole.total).toBe(1 + 5 + 13_529);
  expect(whole.bars.length).toBeLessThanOrEqual(1502);
});
