import { unlessAborted } from '@/server/1-core/async';
import type { Result, RunName } from './results';
import type { ResultsFolder } from './results-folder';

export interface Outcome {
  result: Result;
  patch?: Buffer;
}

export interface Batch {
  folder: ResultsFolder;
  run(name: RunName, signal: AbortSignal): Promise<Outcome>;
  /** How many run at a time. */
  jobs: number;
  onResult(result: Result): void;
}

/**
 * Makes the folder's remaining runs. It rejects at once if `signal` aborts or a result cannot be
 * stored, and leaves the runs that are under way for the caller to end.
 */
export async function runBatch(batch: Batch, signal: AbortSignal): Promise<void> {
  const queue = batch.folder.remaining;
  const failure = new AbortController();
  const stopped = AbortSignal.any([signal, failure.signal]);
  const work = async (): Promise<void> => {
    for (let name; !stopped.aborted && (name = queue.shift());) {
      const { result, patch } = await batch.run(name, stopped);
      // Ctrl-C reaches the sandboxes too, so a run that ends now may have failed for that alone.
      if (stopped.aborted) return;
      await batch.folder.add(result, patch);
      batch.onResult(result);
    }
  };
  const workers = Array.from({ length: batch.jobs }, () =>
    work().catch((error: unknown) => failure.abort(error)),
  );
  await unlessAborted(Promise.all(workers), stopped);
  stopped.throwIfAborted();
}
