import { z } from 'zod';
import type { Evaluation, Trial, Trials } from '@/lib/contract/test-results';
import { normalizeFilePath } from '@/lib/files/paths';
import { isNotebook } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { describeEvaluation } from '@/lib/running/test-results';
import { plural } from '@/lib/text';
import type { Revision } from '@/server/2-store/revision';
import type { Scratch } from '@/server/3-sandbox/prepare';
import { joinLines } from '@/server/4-workbench/collections';
import { asToolsSee } from '@/server/4-workbench/files/tool-view';
import { evaluateIn } from '@/server/4-workbench/tests/evaluate';
import { oneTest } from './eval';
import { lineEdit } from './rewrite';
import { defineTool } from './tool';
import { describeAll, describeTrial, tryAll } from './try-all';

const MAX_TRIALS = 60;
const MAX_TRIALS_OF_ALL = 2000;
/** A call may ask for this long even if the session's time limit is shorter. */
const ALWAYS_ALLOWED_SECONDS = 60;
// An edit can make a loop endless, so a run's time limit is a multiple of the unedited run's time.
const MIN_RUN_MS = 2000;
const SLOWDOWN = 4;

export const tryTool = defineTool({
  name: 'try',
  group: 'trying',
  description:
    'Runs the tests on each of several edits alone, in a scratch copy, until one makes them all pass. It changes no file.',
  args: z
    .object({
      edits: z
        .array(
          z.strictObject({
            path: z.string(),
            start: z.int().min(1),
            end: z.int().min(0).optional(),
            code: z.string().max(20_000),
          }),
        )
        .min(1)
        .max(MAX_TRIALS_OF_ALL)
        .describe(`As for rewrite; ${MAX_TRIALS} at most without "all"`),
      test: oneTest.describe('Run only this test on each edit: its id, or part of its name'),
      seconds: z
        .number()
        .min(1)
        .optional()
        .describe("For all; by default the session's time limit"),
      all: z
        .boolean()
        .optional()
        .describe('Screen every edit of Python files quickly, and list only those that pass'),
      testSeconds: z
        .number()
        .min(0.01)
        .max(60)
        .optional()
        .describe('With "all": the CPU time that one test may take, for a program that never ends'),
    })
    .refine(({ edits, all }) => all || edits.length <= MAX_TRIALS, {
      path: ['edits'],
      error: `Give ${MAX_TRIALS} at most, or set "all"`,
    }),
  canCancel: true,
  uses: ['lazySandbox', 'log', 'workspace', 'timeLimit'],
  activity: ({ edits }) => `Trying ${plural(edits.length, 'edit')} in a scratch copy`,
  async run({ edits: given, test, seconds: asked, all, testSeconds }, context) {
    const { workbench, signal, progress } = context;
    const { workspace, log, timeLimit } = workbench;
    const seconds = asked ?? timeLimit;
    const allowed = Math.max(timeLimit, ALWAYS_ALLOWED_SECONDS);
    if (seconds > allowed)
      throw new Refusal(`In this session, "seconds" can be ${allowed} at most.`);
    const edits = given.map((edit) => ({
      ...edit,
      path: normalizeFilePath(edit.path),
      end: edit.end ?? edit.start,
    }));
    for (const path of new Set(edits.map((edit) => edit.path))) workspace.rules.checkWritable(path);
    // Screening patches a running program's modules, and a notebook is none.
    if (all && !edits.some(({ path }) => isNotebook(path))) {
      const data = await tryAll({ edits, test, seconds, testSeconds }, context);
      return { ok: true, text: describeAll(data), data };
    }
    const [{ head }, { setup }] = [workspace, log.state];
    // Only the runs count, and not the waits for the sandbox and for other people's runs.
    let spentMs = 0;
    const left = (): number => seconds * 1000 - spentMs;
    const evaluate = (revision: Revision, ms: number, detail: string): Promise<Evaluation> => {
      const inScratch: Scratch['inScratch'] = (files, work) => {
        const timed: typeof work = (sandbox) => {
          progress(detail);
          const start = performance.now();
          return work(sandbox).finally(() => (spentMs += performance.now() - start));
        };
        return workbench.lazySandbox.inScratch(files, timed, signal, progress);
      };
      const timeLimitMs = Math.min(ms, timeLimit * 1000);
      return evaluateIn({ inScratch }, revision, { ...setup, test, timeLimitMs }, signal);
    };
    const before = await evaluate(head, left() / 2, 'The files as they are');
    if (test !== undefined && before.exitCode !== null && !before.tests.length)
      throw new Refusal(`No test matches "${test}".`);
    const runMs = Math.max(MIN_RUN_MS, SLOWDOWN * spentMs);

    const trials: Trial[] = [];
    for (const edit of edits) {
      if (left() <= 0 || trials.at(-1)?.solved) break;
      const result = await evaluate(
        head.with(await lineEdit(asToolsSee(head, setup), edit)),
        Math.min(runMs, Math.max(left(), MIN_RUN_MS)),
        `Edit ${trials.length + 1} of ${edits.length} · ${edit.path}:${edit.start}`,
      );
      const { solved, passed } = result;
      trials.push({ ...edit, solved, passed, outcome: describeEvaluation(result) });
    }
    const untried = trials.at(-1)?.solved ? 0 : edits.length - trials.length;
    const data: Trials = { trials, untried, seconds: spentMs / 1000 };
    if (!all) return { ok: true, text: describe(data), data };
    const passing = {
      ...data,
      trials: trials.filter(({ solved }) => solved),
      tried: trials.length,
    };
    return { ok: true, text: describeAll(passing), data: passing };
  },
});

function describe({ trials, untried }: Trials): string {
  const verdict = trials.at(-1)?.solved ? 'The last one passes.' : 'None passes.';
  return joinLines(
    `Tried ${plural(trials.length, 'edit')}. ${verdict}`,
    ...trials.map(describeTrial),
    untried && `The time limit left out ${plural(untried, 'edit')}.`,
  );
}
