import { Mutex } from 'async-mutex';
import { SYSTEM } from '@/lib/actors';
import type { Actor } from '@/lib/contract/actor';
import type { RunOutput } from '@/lib/contract/outputs';
import { imageTypeOf } from '@/lib/files/images';
import { Refusal } from '@/lib/refusal';
import { DelayedTask } from '@/server/1-core/async';
import { inBackground } from '@/server/1-core/log';
import { hashOf, nextRevision, type Revision } from '@/server/2-store/revision';
import type { SessionStore } from '@/server/2-store/store';
import type { PdbProcess } from '../debugger/pdb-process';
import type { EventLog } from '../event-log';
import type { WorkFolder } from '../files/work-folder';
import type { Workspace } from '../files/workspace';
import { figureOf, MAX_FIGURES, type Produced } from './collect';

// While someone steps quickly, the folder is not scanned after each step.
const SCAN_DELAY_MS = 300;

/** Keeps what runs show and write, as a revision beside the one that they ran on. */
export class Outputs {
  private readonly lock = new Mutex();

  constructor(
    private readonly store: SessionStore,
    private readonly log: EventLog,
    private readonly workspace: Workspace,
  ) {}

  /** Undefined if there is nothing to keep. `shown` figures of that run came before these. */
  async keep(
    actor: Actor,
    source: RunOutput['source'],
    ranOn: Revision,
    produced: Produced,
    shown = 0,
  ): Promise<RunOutput | undefined> {
    const isVisible = (path: string): boolean => !this.workspace.rules.isHidden(path);
    const files = [...produced.files]
      .filter(([path, content]) => isVisible(path) && hashOf(content) !== ranOn.hashAt(path))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    const leftOut = produced.leftOut.filter(isVisible);
    const drawn = produced.figures.map((each, at) => ({
      ...each,
      path: `.sidestep-figures/figure-${shown + at + 1}.png`,
    }));
    if (!files.length && !drawn.length && !leftOut.length) return undefined;

    const edits = new Map([...files, ...drawn.map(({ path, png }) => [path, png] as const)]);
    let next;
    try {
      next = nextRevision(ranOn.manifest, edits);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const text = `The run's figures and files were not kept. ${error.message}`;
      return void (await this.log.append(SYSTEM, { type: 'notice', text }));
    }
    await this.store.addRevision(next, ranOn);
    const revision = next.id;
    const output = {
      source,
      revision,
      figures: drawn.map(({ title, path }) => ({ title, path, revision })),
      files: files.map(([path, { length: size }]) => ({ path, size })),
      leftOut,
    };
    await this.log.append(actor, { type: 'output', ...output });
    return output;
  }

  /** Keeps each figure as it is shown, and files when the program stops or ends. */
  follow(process: PdbProcess, work: WorkFolder, driver: () => Actor): void {
    const inTurn = (task: () => Promise<unknown>): void =>
      inBackground(this.lock.runExclusive(task), "keeping a program's output");
    let shown = 0;
    process.on('figure', (title, body) => {
      const before = shown++;
      if (before >= MAX_FIGURES) return;
      process.remark(`Figure ${shown}${title && `, "${title}",`} is shown under Output.`);
      inTurn(async () => {
        const figure = await figureOf(title, body);
        const produced = { figures: figure ? [figure] : [], files: new Map(), leftOut: [] };
        await this.keep(driver(), 'pdb', process.revision, produced, before);
      });
    });

    const kept = new Set<string>();
    const keepFiles = (): void =>
      inTurn(async () => {
        // A log or a database changes at every step, so it is kept when it is new and at the end.
        const isDue = (path: string, size: number): boolean =>
          process.state === 'exited' || (size > 0 && (!kept.has(path) || !!imageTypeOf(path)));
        const written = await work.takeWritten(isDue);
        for (const path of [...written.files.keys(), ...written.leftOut]) kept.add(path);
        await this.keep(driver(), 'pdb', process.revision, { ...written, figures: [] });
      });
    const later = new DelayedTask(SCAN_DELAY_MS, keepFiles);
    process.on('change', () => {
      later.cancel();
      if (process.state === 'exited') keepFiles();
      else if (process.state !== 'running') later.schedule();
    });
  }

  /** Resolves once all that has come so far is in the history. */
  settled(): Promise<void> {
    return this.lock.waitForUnlock();
  }
}
