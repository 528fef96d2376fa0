import type { Batch } from '@/server/8-features/comparisons/batch';
import type { Serving } from '@/server/8-features/comparisons/report/report';
import type { ComparisonSetup } from '@/server/8-features/comparisons/setup';
import type { TaskFlags } from './compare-tasks';

/** What the flags ask for. Where they name no models or strategies, there is one of each: the default. */
export interface Wanted {
  out: string;
  models?: string[];
  strategies?: string[];
  repeats: number;
  jobs: number;
  tasks: TaskFlags;
  /** Takes what must be done at the end, however that comes. The last is done first. */
  undo: (() => Promise<unknown>)[];
}

/** Where a comparison's runs are made: in this process, or on a server. */
export interface Site extends Pick<Batch, 'run' | 'jobs'> {
  setup: ComparisonSetup;
  serving: Serving;
  place: string;
  howToRead: string;
}
