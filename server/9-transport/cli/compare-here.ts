import { join } from 'node:path';
import { quote } from 'shlex';
import { describeLimit, type Limits } from '@/server/1-core/limits';
import { VERSION } from '@/server/1-core/package';
import { claimDataFolder } from '@/server/2-store/data-folder';
import { openStorage, withFiles } from '@/server/2-store/open';
import { selectBackend } from '@/server/3-sandbox/select';
import { ModelCatalog } from '@/server/6-agents/models/catalog';
import { planRun, type RunPlan } from '@/server/6-agents/plan';
import { Sessions } from '@/server/7-session/sessions';
import { runHere } from '@/server/8-features/comparisons/local-run';
import type { RunName } from '@/server/8-features/comparisons/results';
import type { Settings } from '../settings';
import type { Site, Wanted } from './compare-site';
import { tasksOf } from './compare-tasks';
import { withProgress } from './progress';
import { coldPool } from './puzzles';

const USUAL_PORT = 3000;

/** Uses a separate data folder, so that a server can be running at the same time. */
export async function siteHere(settings: Settings, wanted: Wanted): Promise<Site> {
  const { out, models, strategies, undo } = wanted;
  const catalog = await withFiles(settings, ({ secrets }) =>
    ModelCatalog.open(secrets, settings.agent),
  );
  const plans = (models ?? [undefined]).flatMap((model) =>
    (strategies ?? [undefined]).map((strategy) =>
      planRun({ catalog, mayRaiseBudgets: true }, { model, strategy }),
    ),
  );
  const planFor = ({ model, strategy }: RunName): RunPlan =>
    plans.find(({ setup }) => setup.model === model && setup.strategy === strategy) as RunPlan;
  const tasks = await tasksOf(settings, wanted.tasks);
  const { backend, info } = await withProgress((progress) => selectBackend(settings, progress));

  const [dataDir, port] = [join(out, 'data'), settings.port || USUAL_PORT];
  const data = await claimDataFolder(dataDir);
  undo.push(data.release);
  await data.announce('running a comparison');
  const { store, documents } = await openStorage({ dataDir });
  undo.push(() => store.close());
  const sandboxes = coldPool(backend);
  const sessions = new Sessions(store, sandboxes);
  const { open, close } = tasks.opener({ sessions, sandboxes, documents });
  undo.push(
    () => sandboxes.close(),
    close,
    () => sessions.close(),
  );

  const [{ setup: first, unlockAfter }] = plans as [RunPlan];
  return {
    setup: {
      sidestep: VERSION,
      sandbox: backend.name,
      python: info.version,
      budgets: first.budgets,
      unlockAfter,
      models: [...new Set(plans.map(({ setup }) => setup.model))],
      strategies: [...new Set(plans.map(({ setup }) => setup.strategy))],
      repeats: wanted.repeats,
      ...tasks.setup,
    },
    place: `in the ${backend.name} sandbox`,
    howToRead: `sidestep serve --data-dir ${quote(dataDir)} --port ${port}`,
    serving: {
      url: `http://localhost:${port}`,
      folder: { dataDir, port },
      viewTokenOf: async (session) =>
        (await store.access.readLinks(session)).find(({ role }) => role === 'viewer')?.token,
    },
    jobs: jobsWithin(settings.limits, wanted.jobs),
    run: (name, signal) => runHere({ sessions, open, plan: planFor(name) }, name, signal),
  };
}

/** A run's check needs a second sandbox, and would wait forever if the runs held them all. */
function jobsWithin(limits: Limits, wanted: number): number {
  const most = Math.max(1, limits.sandboxes - 1);
  if (wanted > most)
    console.log(`Only ${most} can run at a time. ${describeLimit(limits, 'sandboxes')}`);
  return Math.min(wanted, most);
}
