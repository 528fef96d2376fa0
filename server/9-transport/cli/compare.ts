import { join, resolve } from 'node:path';
import { quote } from 'shlex';
import { Refusal } from '@/lib/refusal';
import { formatCount, plainText, plural } from '@/lib/text';
import { describeLimit, type Limits } from '@/server/1-core/limits';
import { VERSION } from '@/server/1-core/package';
import { claimDataFolder } from '@/server/2-store/data-folder';
import { storageFault } from '@/server/2-store/faults';
import { openStore } from '@/server/2-store/open';
import type { Store } from '@/server/2-store/store';
import { selectBackend } from '@/server/3-sandbox/select';
import { ModelCatalog } from '@/server/6-agents/models/catalog';
import { planRun, type RunPlan } from '@/server/6-agents/plan';
import { Sessions } from '@/server/7-session/sessions';
import { runBatch } from '@/server/8-features/comparisons/batch';
import { isFinished, summarizeResults, type Result } from '@/server/8-features/comparisons/results';
import { holdsResults, ResultsFolder } from '@/server/8-features/comparisons/results-folder';
import { plannedRuns, type ComparisonSetup } from '@/server/8-features/comparisons/setup';
import type { Settings } from '../settings';
import { listed, tasksOf, type TaskFlags } from './compare-tasks';
import { withProgress } from './progress';
import { coldPool } from './puzzles';
import { CommandFailure } from './remote';

export interface CompareFlags extends TaskFlags {
  models?: string;
  strategies?: string;
  repeats: string;
  jobs: string;
  out?: string;
  resume?: boolean;
}

/** As a shell reports a command that Ctrl-C ended. */
const INTERRUPTED = 130;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const USUAL_PORT = 3000;

/** Uses a separate data folder, so that a server can be running at the same time. */
export async function compareCommand(settings: Settings, flags: CompareFlags): Promise<void> {
  const [repeats, jobs] = [countOf('--repeats', flags.repeats), countOf('--jobs', flags.jobs)];
  const out = outFolderOf(flags);
  const plans = await plansOf(settings, flags);
  const tasks = await tasksOf(settings, flags);
  const { backend, info } = await withProgress((progress) => selectBackend(settings, progress));
  const [{ setup: first, unlockAfter }] = plans as [RunPlan];
  const setup: ComparisonSetup = {
    sidestep: VERSION,
    sandbox: backend.name,
    python: info.version,
    budgets: first.budgets,
    unlockAfter,
    models: [...new Set(plans.map(({ setup }) => setup.model))],
    strategies: [...new Set(plans.map(({ setup }) => setup.strategy))],
    repeats,
    ...tasks.setup,
  };

  const [dataDir, port] = [join(out, 'data'), settings.port || USUAL_PORT];
  const undo: (() => Promise<void>)[] = [];
  try {
    const data = await claimDataFolder(dataDir);
    undo.push(data.release);
    await data.announce('running a comparison');
    const store = await openStore(data.database);
    undo.push(() => store.close());
    const viewTokenOf = (session: string) => viewTokenIn(store, session);
    const folder = await ResultsFolder.open(out, setup, { dataDir, port, viewTokenOf });
    const sandboxes = coldPool(backend);
    const sessions = new Sessions(store, sandboxes);
    const { open, close } = tasks.opener({ sessions, sandboxes, dataDir });
    undo.push(
      () => sandboxes.close(),
      close,
      () => sessions.close(),
    );

    const total = plannedRuns(setup).length;
    const earlier = flags.resume ? ` ${formatCount(folder.results.length)} had finished.` : '';
    console.log(`${plural(total, 'run')}, in the ${backend.name} sandbox.${earlier}`);
    const batch = {
      folder,
      sessions,
      open,
      jobs: jobsWithin(settings.limits, jobs),
      planFor: ({ model, strategy }: Pick<Result, 'model' | 'strategy'>) =>
        plans.find(({ setup }) => setup.model === model && setup.strategy === strategy) as RunPlan,
      onResult: (result: Result) =>
        console.log(`[${folder.results.length}/${total}] ${describeResult(result)}`),
    };
    const wayOn = `To go on, give the same command with: --resume --out ${quote(out)}`;
    await untilInterrupted(wayOn, (signal) => runBatch(batch, signal));
    printSummary(folder.results, out, `sidestep serve --data-dir ${quote(dataDir)} --port ${port}`);
    if (!folder.results.every(isFinished)) process.exitCode = 1;
  } finally {
    for (const step of undo.reverse()) await step();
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

async function plansOf({ dataDir, agent }: Settings, flags: CompareFlags): Promise<RunPlan[]> {
  const catalog = await ModelCatalog.open(dataDir, agent);
  const chosen = (flag: 'models' | 'strategies') =>
    flags[flag] === undefined ? [undefined] : listed(`--${flag}`, flags[flag]);
  return chosen('models').flatMap((model) =>
    chosen('strategies').map((strategy) =>
      planRun({ catalog, mayRaiseBudgets: true }, { model, strategy }),
    ),
  );
}

/** A run's check needs a second sandbox, and would wait forever if the runs held them all. */
function jobsWithin(limits: Limits, wanted: number): number {
  const most = Math.max(1, limits.sandboxes - 1);
  if (wanted > most)
    console.log(`Only ${most} can run at a time. ${describeLimit(limits, 'sandboxes')}`);
  return Math.min(wanted, most);
}

async function viewTokenIn(store: Store, session: string): Promise<string | undefined> {
  return (await store.access.readLinks(session)).find(({ role }) => role === 'viewer')?.token;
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

function printSummary(results: Result[], out: string, serve: string): void {
  const counts = ['runs', 'solved', 'failed', 'notStarted'];
  const means = ['steps', 'tokens', 'cost', 'seconds'];
  console.table(summarizeResults(results), ['model', 'strategy', ...counts, ...means]);
  console.log(`Wrote report.html, results.csv, results.json and predictions.jsonl in ${out}`);
  console.log(`To read the runs: ${serve}`);
  if (!results.every(isFinished))
    console.log('With --resume, those that failed or could not start are tried again.');
}
