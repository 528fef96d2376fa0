import { Semaphore } from 'async-mutex';

/**
 * Lets a few pieces of brief work run at a time, in the order in which they came. One that turns out
 * to be long gives up its place, and goes on.
 */
export class Gate {
  private readonly places: Semaphore;

  constructor(
    width: number,
    private readonly briefMs: number,
  ) {
    this.places = new Semaphore(width);
  }

  async pass<T>(work: () => Promise<T>): Promise<T> {
    const [, release] = await this.places.acquire();
    const timer = setTimeout(release, this.briefMs);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      release();
    }
  }
}
