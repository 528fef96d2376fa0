import { availableParallelism } from 'node:os';
import { Semaphore } from 'async-mutex';
import type { TestVisibility } from '@/lib/contract/benchmarks';
import { BoundedText } from '@/lib/text';
import { unlessAborted } from '@/server/1-core/async';
import type { Recipe } from '@/server/1-core/environment';
import type { Revision } from '@/server/2-store/revision';
import type { Builder } from '@/server/3-sandbox/environments/builder';
import type { Environments } from '@/server/3-sandbox/environments/environments';
import type { Reporter } from '../install/reporter';
import type { ImageTask, Judgement } from './kinds/kind';
import { forgetOtherHistory, trackedFiles } from './repository';
import type { StoredTasks } from './stored-tasks';

/** The limit of SWE-bench's own harness. */
const CHECK_MINUTES = 30;
const MAX_LOG_CHARS = 50_000_000;
/** With no network, pip would retry for a long time before it gives up. */
const OFFLINE = { PIP_NO_INDEX: '1', PIP_DISABLE_PIP_VERSION_CHECK: '1' };
/** Without it, Python 3.6 reads and prints ASCII alone. */
const UTF8 = { LANG: 'C.UTF-8', LC_ALL: 'C.UTF-8' };

type TaskStep = { kind: 'benchmark-task'; task: string; tests: TestVisibility };

/** Makes the environments of tasks that come as an image, and runs their checks. */
export class TaskImages {
  /** Checks run outside the sandbox pool, so they need a cap of their own. */
  private readonly slots = new Semaphore(Math.max(2, availableParallelism()));

  constructor(
    private readonly environments: Environments,
    tasks: StoredTasks,
  ) {
    environments.define<TaskStep>('benchmark-task', async (builder, step) =>
      prepare(builder, (await tasks.get(step.task)) as ImageTask, step.tests),
    );
  }

  /** `id` is the stored task's. */
  async open(id: string, task: ImageTask, tests: TestVisibility, reporter: Partial<Reporter>) {
    const { recipe, built } = await this.make(id, task, tests, reporter);
    reporter.step?.("Reading the project's files");
    return { ...(await this.environments.filesOf(built)), environment: { recipe } };
  }

  /** Runs the benchmark's script in a new container, with these paths as they are in `submitted`. */
  async judge(
    id: string,
    task: ImageTask,
    { submitted, paths }: { submitted: Revision; paths: string[] },
    { step, signal }: Pick<Reporter, 'step' | 'signal'>,
  ): Promise<Judgement> {
    const { built } = await this.make(id, task, task.checkedWith, { step, signal });
    const check = async (builder: Builder): Promise<Judgement> => {
      await putChanges(builder, submitted, paths);
      const [script, log] = [`${builder.temp}/check.sh`, new BoundedText(MAX_LOG_CHARS)];
      await builder.write(script, task.checkScript);
      step("Running the benchmark's tests");
      const { exitCode } = await builder.run(['bash', script], {
        env: OFFLINE,
        seconds: CHECK_MINUTES * 60,
        isQuiet: true,
        onOutput: (text) => log.append(text),
      });
      signal.throwIfAborted();
      return exitCode === null
        ? { solved: false, explanation: `The tests took over ${CHECK_MINUTES} minutes.` }
        : task.grade(log.toString());
    };
    if (this.slots.isLocked()) step('Waiting for other checks');
    const turn = this.slots.runExclusive(() => {
      signal.throwIfAborted();
      const base = { ...built.recipe, image: built.image ?? task.image, after: built.id };
      return this.environments.inBuilder(base, check, { signal });
    });
    return unlessAborted(turn, signal);
  }

  private async make(
    id: string,
    task: ImageTask,
    tests: TestVisibility,
    { step: progress, signal }: Partial<Reporter>,
  ) {
    const recipe = recipeOf(id, task, tests);
    return { recipe, built: await this.environments.make(recipe, { progress, signal }) };
  }
}

export function recipeOf(
  id: string,
  { image, python, changes }: ImageTask,
  tests: TestVisibility,
): Recipe {
  const step: TaskStep = { kind: 'benchmark-task', task: id, tests };
  return { image, interpreter: python, changes, steps: [step] };
}

async function prepare(builder: Builder, task: ImageTask, tests: TestVisibility): Promise<void> {
  builder.progress('Preparing the task');
  await task.prepare(builder, tests);
  builder.progress('Removing the history that came after the task');
  await forgetOtherHistory(builder);
  builder.usePython(task.python);
  builder.setEnv(UTF8);
  builder.track(await trackedFiles(builder));
}

async function putChanges(builder: Builder, submitted: Revision, paths: string[]): Promise<void> {
  await builder.check('Applying the changes', ['rm', '-rf', '--', ...paths], { isQuiet: true });
  for (const path of paths.filter((each) => submitted.files.has(each)))
    await builder.write(`${builder.root}/${path}`, await submitted.read(path), {
      executable: submitted.isExecutable(path),
    });
}
