import { didYouMean } from '@/lib/did-you-mean';
import { Refusal } from '@/lib/refusal';
import { withServerProgress } from '@/lib/server-progress';
import { resolveStrategy } from '@/server/6-agents/strategies';
import type { ComparisonSetup } from '@/server/8-features/comparisons/setup';
import type { Site, Wanted } from './compare-site';
import { chosenTests, listed, type TaskFlags } from './compare-tasks';
import { withProgress } from './progress';
import { Remote } from './remote';
import { RemoteRuns } from './remote-runs';

const MAX_INSTANCES = 100_000;

/** The server's own models, budgets, puzzles and data sets apply, and it keeps the sessions. */
export async function siteOnServer(link: string, wanted: Wanted): Promise<Site> {
  const remote = Remote.at(link);
  const { api, url } = remote;
  const { version, sandbox } = await api('GET /server');
  const { steps, rewrites, tokens, unlockAfter, defaultModel } = await api('GET /settings');
  const setup: ComparisonSetup = {
    sidestep: version,
    sandbox,
    python: `that of ${url}`,
    budgets: { steps, rewrites, tokens },
    unlockAfter,
    models: wanted.models ?? [defaultModel],
    strategies: (wanted.strategies ?? [undefined]).map((name) => resolveStrategy(name).name),
    repeats: wanted.repeats,
    ...(await tasksOn(remote, wanted.tasks)),
  };
  const runs = new RemoteRuns(remote, setup);
  wanted.undo.push(() => runs.stopAll());
  return {
    setup,
    place: `on ${url}`,
    howToRead: `open the report, or ${url}`,
    serving: { url, viewTokenOf: (session) => runs.viewTokenOf(session) },
    jobs: wanted.jobs,
    run: (name, signal) => runs.run(name, signal),
  };
}

async function tasksOn(
  { api }: Remote,
  flags: TaskFlags,
): Promise<Pick<ComparisonSetup, 'dataset' | 'tests' | 'tasks'>> {
  const { dataset, puzzles, ids } = flags;
  if (dataset === undefined) {
    const all = (await api('GET /puzzles')).puzzles;
    if (puzzles === undefined)
      return { tasks: all.flatMap(({ id, isAdded }) => (isAdded ? [] : id)) };
    return { tasks: among(all, listed('--puzzles', puzzles), 'The server has no puzzle') };
  }
  const { instances } = await withProgress((show) =>
    withServerProgress(
      api,
      (query) =>
        api('GET /benchmarks/instances', { query: { ...query, dataset, limit: MAX_INSTANCES } }),
      ({ step }) => show(step),
    ),
  );
  const names = ids ? listed('--ids', ids.join()) : instances.map(({ id }) => id);
  const tasks = among(instances, names, `${dataset} has no instance`);
  const { tests } = await api('GET /benchmarks/instance', {
    query: { dataset, id: tasks[0] ?? '' },
  });
  return { dataset, tests: chosenTests(flags) ?? tests[0], tasks };
}

function among(known: { id: string }[], names: string[], lacks: string): string[] {
  const ids = new Set(known.map(({ id }) => id));
  const unknown = names.find((name) => !ids.has(name));
  if (unknown) throw new Refusal(`${lacks} "${unknown}".${didYouMean(unknown, ids)}`);
  return names;
}
