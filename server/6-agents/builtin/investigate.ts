import type { Evaluation } from '@/lib/contract/test-results';
import { isPython } from '@/lib/notebooks';
import { firstLine, formatCount, plural } from '@/lib/text';
import type { Workspace } from '@/server/4-workbench/files/workspace';
import { confirmInPdb } from './confirm';
import { gatherEvidence, type Evidence } from './evidence';
import { infiniteLoopIn } from './infinite-loop';
import { searchForFix, type Fix, type Search } from './search';
import { code, type ToolSteps } from './tool-steps';

/** A small program that is still in a `while` loop after this long is assumed to loop forever. */
const FIRST_RUN_SECONDS = 4;
const MAX_FILES_IF_SMALL = 30;
const MAX_BYTES_IF_SHORT = 8000;

/** A `reporter` was started by a chat message, so it reports its findings and edits nothing. */
export type Role = 'fixer' | 'reporter' | 'tutor';

export interface Patch {
  place: string;
  /** What the edit achieves: "passes the tests". */
  oracle: string;
  tried: number;
  /** How many other edits achieve that too. */
  others: number;
  /** What pdb showed, as a sentence. */
  cause: string;
}

export type Outcome = { words: string } | { withheld: true; found?: string } | { patch: Patch };

/** The whole algorithm. It restarts with `hasFullTime` if the short first run was inconclusive. */
export async function* investigate(
  workspace: Workspace,
  role: Role,
  hasFullTime = false,
): ToolSteps<Outcome> {
  const isSmall = workspace.head.files.size <= MAX_FILES_IF_SMALL;
  const first = yield {
    text: hasFullTime
      ? 'It may only be slow, so I give it all its time.'
      : 'I am a fixed algorithm, with no model. First, what fails?',
    tool: 'eval',
    args: isSmall && !hasFullTime ? { seconds: FIRST_RUN_SECONDS } : {},
  };
  if (!('tests' in first.data)) return { words: `I could not run it: ${firstLine(first.text)}` };
  const evaluation = first.data as Evaluation;
  if (evaluation.solved) {
    const words =
      'Nothing fails, so I have nothing to go on. Add a test that fails, or an expected output in the session settings, and run me again.';
    return role === 'reporter' ? { withheld: true, found: words } : { words };
  }
  const wasCutShort = evaluation.partial && !hasFullTime;
  const infiniteLoop =
    evaluation.exitCode === null && (await infiniteLoopIn(evaluation, workspace));
  if (wasCutShort && !infiniteLoop) return yield* investigate(workspace, role, true);

  const sources = workspace.head.manifest.filter(({ path }) => isPython(path));
  const isShort = sources.reduce((sum, { size }) => sum + size, 0) <= MAX_BYTES_IF_SHORT;
  const evidence = infiniteLoop || (yield* gatherEvidence(evaluation, isShort));
  const found = `What I found:\n\n${evidence.report}`;
  if (role === 'tutor') return { words: `${found}\n\n${question(evidence)}` };
  if (role === 'reporter') return { withheld: true, found };
  const search = yield* searchForFix(evidence, evaluation, workspace);
  const { fix, tried, others } = search;
  if (!fix && wasCutShort) return yield* investigate(workspace, role, true);
  if (!fix) return { words: `I have no fix. ${describeSearch(search)}\n\n${found}` };

  const { path, start, end, revision } = fix;
  const cause = yield* confirmInPdb(fix, evaluation, describeChoice(fix, others));
  const patch = yield {
    text: `At ${path}:${start}, my edit ${describeEdit(fix)}.`,
    tool: 'rewrite',
    args: { path, start, end, code: fix.code, baseRevision: revision },
  };
  if (!patch.ok) return { words: `My patch was not applied. ${firstLine(patch.text)}\n\n${found}` };
  const { data } = yield { text: 'Now on the real files.', tool: 'eval', args: {} };
  if (!('solved' in data && data.solved))
    return {
      words: `The patch passed in the scratch copy, but the files fail now. They may have changed meanwhile, or the failure may come and go. You can undo the patch.\n\n${found}`,
    };
  const oracle = (data as Evaluation).tests.length
    ? 'passes the tests'
    : evaluation.outputMatches === undefined
      ? 'lets it end without an error, which is all that I could check'
      : 'gives the expected output';
  return { patch: { place: `${path}:${start}`, oracle, tried, others, cause } };
}

function describeEdit({ code: now, was }: Fix): string {
  if (!was) return `adds ${code(now)}`;
  return now ? `puts ${code(now)} for ${code(was)}` : `removes ${code(was)}`;
}

function describeChoice(fix: Fix, others: number): string {
  const which = others
    ? `Of the ${others + 1} that pass, this changes least, in the code and in the run`
    : 'Only one passes';
  return `${which}: at ${fix.path}:${fix.start}, it ${describeEdit(fix)}.`;
}

function describeSearch({ tried, untried }: Search): string {
  if (!tried) return 'I found no line of the program that I could try an edit on.';
  const rest = untried
    ? `, and I left out ${formatCount(untried)} less likely ones`
    : ', so the fix likely takes more than one line';
  return `None of ${plural(tried, 'small edit')} passes${rest}.`;
}

function question({ frames: [frame] }: Evidence): string {
  return frame
    ? `Open ${frame}, and predict each line's effect before you step over it. Which value is the first that you did not expect?`
    : 'What did you expect at the line where it fails, and what is there instead?';
}
