import type { BenchmarkRequest } from '@/lib/contract/benchmarks';
import { MAX_TITLE_CHARS } from '@/lib/contract/setup';
import { Refusal } from '@/lib/refusal';
import { DEFAULT_SECONDS, PROJECT_SECONDS } from '@/lib/running/time-limit';
import { shorten } from '@/lib/text';
import type { Documents } from '@/server/2-store/documents';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import type { Session } from '@/server/7-session/session';
import type { NewSession } from '@/server/7-session/sessions';
import type { Reporter } from '../install/reporter';
import { TaskChecks } from './checks';
import { faultOf, type Entry } from './datasets/dataset';
import type { Datasets } from './datasets/datasets';
import { StoredTasks } from './stored-tasks';
import { recipeOf, TaskImages } from './task-images';

/** Opens the instances of data sets as sessions, and checks those. */
export class Benchmarks {
  private readonly datasets: Datasets;
  private readonly tasks: StoredTasks;
  private readonly images: TaskImages;
  private readonly checks: TaskChecks;

  constructor(
    { documents, datasets }: { documents: Documents; datasets: Datasets },
    sandboxes: SandboxPool,
  ) {
    this.datasets = datasets;
    this.tasks = new StoredTasks(documents);
    this.images = new TaskImages(sandboxes.environments, this.tasks);
    this.checks = new TaskChecks(this.tasks, this.images, sandboxes);
  }

  async newSession(
    wanted: BenchmarkRequest,
    reporter: Partial<Reporter> = {},
    checkImage?: (image: string) => void,
  ): Promise<NewSession> {
    const dataset = await this.datasets.open(wanted.dataset, reporter);
    const entry = dataset.find(wanted.id);
    const { id, kind, issue } = entry;
    const tests = wanted.tests ?? kind.defaultTests;
    const { row, task } = await readTask(entry);
    if ('image' in task) checkImage?.(task.image);
    const check = await this.tasks.add(kind, row);
    const start =
      'image' in task
        ? await this.images.open(check, task, tests, reporter)
        : { files: task.files(tests) };
    const { run, ...shown } = task.setup(tests, start.files);
    return {
      ...start,
      setup: {
        title: shorten(id, MAX_TITLE_CHARS),
        task: issue.toWellFormed() || undefined,
        run,
        include: [],
        seconds: 'image' in task ? PROJECT_SECONDS : DEFAULT_SECONDS,
        benchmark: { dataset: dataset.name, id, kind: kind.name, tests, check, ...shown },
      },
    };
  }

  /** An export names its task but holds no environment. If this server has the task, it supplies one. */
  async adoptImported(
    { log, store, workbench }: Session,
    mayUse: (image: string) => boolean,
  ): Promise<void> {
    const { benchmark } = log.state.setup;
    if (!benchmark || !(await this.tasks.has(benchmark.check))) return;
    const task = await this.tasks.get(benchmark.check);
    if (!('image' in task) || !mayUse(task.image)) return;
    const environment = { recipe: recipeOf(benchmark.check, task, benchmark.tests) };
    await store.setEnvironment(environment);
    workbench.lazySandbox.environment = environment;
  }

  /** Call this for each session that is loaded. */
  follow(session: Session): void {
    this.checks.follow(session);
  }

  /** Ends the checks that are under way. */
  close(): void {
    this.checks.close();
  }
}

async function readTask({ id, kind, read }: Entry) {
  try {
    const row = await read();
    return { row, task: kind.task(row) };
  } catch (error) {
    throw error instanceof Refusal
      ? error
      : new Refusal(`${id} cannot be read: ${faultOf(error)}.`);
  }
}
