import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Refusal } from '@/lib/refusal';
import { resolvesWithin } from '../async';

const SEARCH_SECONDS = 3;

export interface Match {
  path: string;
  line: number;
  text: string;
}

const SEARCH = `
const { parentPort, workerData: { patterns, files, limit } } = require('node:worker_threads');
const matches = [];
let count = 0;
const used = patterns.findIndex((pattern) => {
  for (const [path, text] of files) {
    for (const [index, line] of text.replace(/\\n$/, '').split('\\n').entries()) {
      if (pattern.test(line) && count++ < limit) matches.push({ path, line: index + 1, text: line });
    }
  }
  return count > 0;
});
parentPort.postMessage({ matches, count, used });`;

/**
 * By the first of the patterns that matches anything, whose index is `used`. In a thread that can
 * be ended, because a pattern can take for ever to match.
 */
export async function search(
  patterns: RegExp[],
  files: Map<string, string>,
  limit: number,
): Promise<{ matches: Match[]; count: number; used: number }> {
  const worker = new Worker(SEARCH, {
    eval: true,
    execArgv: [],
    workerData: { patterns, files, limit },
  });
  try {
    const answer = once(worker, 'message');
    if (await resolvesWithin(answer, SEARCH_SECONDS * 1000)) return (await answer)[0];
    throw new Refusal(
      `The search took more than ${SEARCH_SECONDS} s. Try a simpler pattern, or name a path.`,
    );
  } finally {
    await worker.terminate();
  }
}
