import { resolve } from 'node:path';
import { quote } from 'shlex';
import { Refusal } from '@/lib/refusal';
import { formatCount, plainText, plural } from '@/lib/text';
import { storageFault } from '@/server/2-store/faults';
import { runBatch } from '@/server/8-features/comparisons/batch';
import { isFinished, summarizeResults, type Result } from '@/server/8-features/comparisons/results';
import { holdsResults, ResultsFolder } from '@/server/8-features/comparisons/results-folder';
import { plannedRuns } from '@/server/8-features/comparisons/setup';
import type { Settings } from '../settings';
import { siteHere } from './compare-here';
import { siteOnServer } from './compare-remote';
import type { Wanted } from './compare-site';
import { checkTaskFlags, listed, type TaskFlags } from './compare-tasks';
import { CommandFailure, EXIT } from './remote';

export interface CompareFlags extends TaskFlags {
  models?: string;
  strategies?: string;
  repeats: string;
  jobs: string;
  out?: string;
  resume?: boolean;
  server?: string;
}

/** As a shell reports a command that Ctrl-C ended. */
const INTERRUPTED = 130;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export async function compareCommand(settings: Settings, flags: CompareFlags): Promise<void> {
  const [repeats, jobs] = [countOf('--repeats', flags.repeats), countOf('--jobs', flags.jobs)];
  const out = outFolderOf(flags);
  const [models, strategies] = (['models', 'strategies'] as const).map((flag) =>
    flags[flag] === undefined ? undefined : listed(`--${flag}`, flags[flag]),
  );
  checkTaskFlags(flags);
  const wanted: Wanted = { out, models, strategies, repeats, jobs, tasks: flags, undo: [] };
  try {
    const site = await (flags.server
      ? siteOnServer(flags.server, wanted)
      : siteHere(settings, wanted));
    const folder = await ResultsFolder.open(out, site.setup, site.serving);
    const total = plannedRuns(site.setup).length;
    const earlier = flags.resume ? ` ${formatCount(folder.results.length)} had finished.` : '';
    console.log(`${plural(total, 'run')}, ${site.place}.${earlier}`);
    const onResult = (result: Result): void =>
      console.log(`[${folder.results.length}/${total}] ${describeResult(result)}`);
    const wayOn = `To go on, give the same command with: --resume --out ${quote(out)}`;
    await untilInterrupted(wayOn, (signal) => runBatch({ ...site, folder, onResult }, signal));
    printSummary(folder.results, out, site.howToRead);
    if (!folder.results.every(isFinished)) process.exitCode = 1;
  } finally {
    for (const step of wanted.undo.reverse()) await step();
  }
}

function countOf(flag: string, text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new Refusal(`${flag} must be a number from 1 to 999, not "${text}".`);
}

function outFolderOf({ out, resume }: CompareFlags): string {
  if (resume && out === undefined)
    throw new Refusal('--resume needs --out, with the folder of the comparison to go on with.');
  const now = new Date().toISOString().slice(0, 19).replaceAll(':', '');
  const folder = resolve(out ?? `comparison-${now}`);
  if (!resume && holdsResults(folder))
    throw new Refusal(
      `${folder} already holds results. Name another folder with --out, or go on with --resume.`,
    );
  return folder;
}

/** A second Ctrl-C ends the process at once, which loses no finished run either. */
async function untilInterrupted(
  wayOn: string,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const interruption = new AbortController();
  const interrupt = (): void =>
    interruption.abort(
      new CommandFailure(`\nStopped. The finished runs are kept. ${wayOn}`, INTERRUPTED),
    );
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    await work(interruption.signal);
  } catch (error) {
    if (error instanceof CommandFailure && error.exitCode === EXIT.unreachable)
      error.message += ` ${wayOn}`;
    const fault = storageFault(error);
    throw fault ? new Refusal(`${fault} ${wayOn}`) : error;
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

function describeResult(result: Result): string {
  const { puzzle, model, strategy, state, steps, reason } = result;
  const ending = isFinished(result)
    ? `${state} in ${plural(steps, 'step')}`
    : `${state === 'not-started' ? 'could not start' : state}. ${reason}`;
  return plainText(`${puzzle}, ${model}, ${strategy}: ${ending}`);
}

function printSummary(results: Result[], out: string, howToRead: string): void {
  const counts = ['runs', 'solved', 'failed', 'notStarted'];
  const means = ['steps', 'tokens', 'cost', 'seconds'];
  console.table(summarizeResults(results), ['model', 'strategy', ...counts, ...means]);
  console.log(`Wrote report.html, results.csv, results.json and predictions.jsonl in ${out}`);
  console.log(`To read the runs: ${howToRead}`);
  if (!results.every(isFinished))
    console.log('With --resume, those that failed or could not start are tried again.');
}
