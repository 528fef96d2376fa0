import type { Evaluation } from '@/lib/test-results';
import { firstLine, plural } from '@/lib/text';
import type { Workspace } from '../../files/workspace';
import { gatherEvidence, type Evidence } from './evidence';
import { code, type Moves } from './moves';
import { searchForFix, type Search } from './search';

/** The whole method. It returns its last words. */
export async function* investigate(workspace: Workspace, mayEdit: boolean): Moves<string> {
  const first = yield {
    text: 'I am a fixed algorithm, with no model. First, what fails?',
    tool: 'eval',
    args: {},
  };
  if (!('tests' in first.data)) return `I could not run it: ${firstLine(first.text)}`;
  const evaluation = first.data as Evaluation;
  if (evaluation.solved)
    return 'Nothing fails, so I have nothing to go on. Add a test that fails, or an expected output in the session settings, and run me again.';

  const evidence = yield* gatherEvidence(evaluation);
  const found = `What I found:\n\n${evidence.report}`;
  if (!mayEdit) return `${found}\n\n${question(evidence)}`;
  const search = yield* searchForFix(evidence, workspace);
  if (!search.fix) return `I have no fix. ${describeSearch(search)}\n\n${found}`;

  const { path, start, end, code: line, revision, was } = search.fix;
  const change = `${path}:${start}, ${code(line)} for ${code(was)}`;
  const patch = yield {
    text: `One edit passes: at ${change}.`,
    tool: 'rewrite',
    args: { path, start, end, code: line, baseRevision: revision },
  };
  if (!patch.ok) return `My patch was not applied. ${firstLine(patch.text)}\n\n${found}`;
  const { data } = yield { text: 'Now on the real files.', tool: 'eval', args: {} };
  if (!('solved' in data && data.solved))
    return `The patch passed in the scratch copy, but the files fail now. They may have changed meanwhile, or the failure may come and go. You can undo the patch.\n\n${found}`;
  const oracle = evaluation.tests.length
    ? 'passes the tests'
    : evaluation.outputMatches === undefined
      ? 'ends without an error, which is all that I could check'
      : 'gives the expected output';
  return `I changed ${path}:${start}. It is the first of ${plural(search.tried, 'edit')} tried that ${oracle}. That does not prove it right, so read it before you keep it.`;
}

function describeSearch({ tried, untried, seconds }: Search): string {
  if (!tried) return 'I found no line of the program that I could try an edit on.';
  const rest = untried
    ? `; ${untried} more did not fit in my ${seconds} s`
    : ', so the cause is likely more than one operator, bound or name';
  return `None of ${plural(tried, 'small edit')} passes${rest}.`;
}

function question({ frames: [frame] }: Evidence): string {
  return frame
    ? `Open ${frame}, and predict each line's effect before you step over it. Which value is the first that you did not expect?`
    : 'What did you expect at the line where it fails, and what is there instead?';
}
