import { expect, onTestFinished, test, vi } from 'vitest';
import { deferred } from './async';
import { Gate } from './gate';

test('work waits its turn, behind long work only briefly, and a place is freed once', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [gate, started] = [new Gate(1, 50), []];
  const ends = [0, 1, 2, 3].map((at) => {
    const end = deferred();
    void gate.pass(() => (started.push(at), end.promise));
    return end.resolve;
  });
  const after = async (ms) => (await vi.advanceTimersByTimeAsync(ms), started);
  expect(await after(49)).toEqual([0]);
  expect(await after(1)).toEqual([0, 1]);
  ends[0]();
  expect(await after(1)).toEqual([0, 1]);
  ends[1]();
  expect(await after(1)).toEqual([0, 1, 2]);
});
