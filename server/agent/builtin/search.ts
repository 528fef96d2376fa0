import { plural } from '@/lib/text';
import type { Trial, Trials } from '@/lib/trials';
import type { Workspace } from '../../files/workspace';
import { MAX_TRIALS } from '../../tools/try';
import type { Evidence } from './evidence';
import type { Moves } from './moves';
import { KINDS, mutationsOf, type Kind } from './mutations';

const SEARCH_SECONDS = 60;
/** Each run of a large project takes a second or more. */
const SEARCH_SECONDS_IF_LARGE = 180;
const SECONDS_FOR_ONE_KIND = 20;
const MAX_FILES = 4;
const MAX_ROUNDS = 3;

const DESCRIPTIONS: Record<Kind, string> = {
  operator: 'change one operator',
  bound: 'move a number or a bound by one',
  order: 'swap two arguments or operands',
  name: 'put one name for another',
};

export interface Search {
  tried: number;
  untried: number;
  seconds: number;
  fix?: Trial & { revision: string; was: string };
}

/** Tries small edits of the suspect lines, a kind at a time, until one passes or the time is up. */
export async function* searchForFix(
  { places, test }: Evidence,
  workspace: Workspace,
): Moves<Search> {
  const sources = new Map<string, { text: string; revision: string }>();
  const files = [...new Set(places.map(({ file }) => file))];
  for (const path of files
    .filter((file) => workspace.head.files.has(file) && !workspace.rules.isLocked(file))
    .slice(0, MAX_FILES)) {
    const text = `To try edits, I need the text of ${path}.`;
    const { data } = yield { text, tool: 'view', args: { path } };
    const revision = 'revision' in data ? String(data.revision) : undefined;
    const file = revision && (await (await workspace.revision(revision)).text(path));
    if (file) sources.set(path, { text: file.text, revision });
  }
  const rank = (path: string, at: number): number =>
    places.findIndex(({ file, line }) => file === path && line === at);
  const candidates = [...sources]
    .flatMap(([path, { text }]) => {
      const lines = new Set(places.flatMap(({ file, line }) => (file === path ? line : [])));
      return mutationsOf(text, lines).map((mutation) => ({ path, ...mutation }));
    })
    .sort((a, b) => rank(a.path, a.line) - rank(b.path, b.line));

  const queues = KINDS.map((kind) => candidates.filter((each) => each.kind === kind));
  const allowed = test ? SEARCH_SECONDS_IF_LARGE : SEARCH_SECONDS;
  let [tried, secondsLeft] = [0, allowed];
  for (const queue of Array.from({ length: MAX_ROUNDS }, () => queues).flat()) {
    const batch = queue.slice(0, MAX_TRIALS);
    if (!batch[0] || secondsLeft < 1) continue;
    const { data } = yield {
      text: `${tried ? 'None of those passes. Now' : 'In a scratch copy, I try'} ${plural(batch.length, 'edit')} that ${DESCRIPTIONS[batch[0].kind]}.`,
      tool: 'try',
      args: {
        edits: batch.map(({ path, line, code }) => ({ path, start: line, code })),
        test,
        seconds: Math.floor(Math.min(secondsLeft, SECONDS_FOR_ONE_KIND)),
      },
    };
    if (!('trials' in data)) break;
    const { trials, seconds } = data as Trials;
    queue.splice(0, trials.length);
    tried += trials.length;
    secondsLeft -= seconds;
    const last = trials.at(-1);
    const source = last?.solved && sources.get(last.path);
    if (!source) continue;
    if (test) {
      const { path, start, code } = last;
      const all = yield {
        text: 'That passes the failing test. Now all of the tests.',
        tool: 'try',
        args: { edits: [{ path, start, code }] },
      };
      if (!('trials' in all.data && (all.data as Trials).trials[0]?.solved)) continue;
    }
    const was = source.text.split('\n')[last.start - 1] ?? '';
    return {
      tried,
      untried: 0,
      seconds: allowed,
      fix: { ...last, revision: source.revision, was },
    };
  }
  return { tried, untried: queues.flat().length, seconds: allowed };
}
