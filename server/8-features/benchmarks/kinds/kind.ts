import type { BenchmarkKind } from '@/lib/benchmarks';
import type { BenchmarkSetup, TestVisibility } from '@/lib/contract/benchmarks';
import type { Evaluation } from '@/lib/contract/test-results';
import type { Builder } from '@/server/3-sandbox/environments/builder';

export type Row = Record<string, unknown>;

/** What anyone may be told of a row. */
export interface Instance {
  id: string;
  repo?: string;
  issue: string;
  image?: string;
}

/** One benchmark's way to turn a row of its data sets into a task. `index.ts` lists them. */
export interface TaskKind {
  name: BenchmarkKind;
  /** A row that has all of these fields is of this kind. */
  marks: string[];
  /** The fields that `describe` reads, and those that `task` reads. Others may be huge. */
  listedFields: string[];
  taskFields: string[];
  defaultTests: TestVisibility;
  describe(row: Row): Instance;
  task(row: Row): Task;
}

/** `explanation` reaches agents and exports, so it names no test and quotes no output. */
export interface Judgement {
  solved: boolean;
  explanation: string;
}

interface CommonTask {
  setup(
    tests: TestVisibility,
    files: ReadonlyMap<string, Buffer>,
  ): { run: string } & Pick<BenchmarkSetup, 'failing' | 'testFiles'>;
  /** Whether the check takes a change to this file. */
  isJudged(path: string): boolean;
}

/** A project that is installed in an image, at /testbed. */
export interface ImageTask extends CommonTask {
  image: string;
  python: string;
  /** The image's folders, besides the project, that `prepare` changes. */
  changes?: string[];
  /** Turns the image into what a session gets. What git tracks afterwards are the session's files. */
  prepare(builder: Builder, tests: TestVisibility): Promise<void>;
  /** Which of the two prepared images the check starts from. */
  checkedWith: TestVisibility;
  /** For bash, as root, once the submitted changes are in place. */
  checkScript: string;
  grade(log: string): Judgement;
}

/** A few files that run in the server's own sandbox. */
export interface FileTask extends CommonTask {
  files(tests: TestVisibility): Map<string, Buffer>;
  grade(evaluation: Evaluation): Judgement;
}

export type Task = ImageTask | FileTask;
