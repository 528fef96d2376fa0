import type {
  CallDiff,
  Cause,
  FindResult,
  RecordedLine,
  Suspects,
  ValueChange,
  ValueDifference,
  ValueHistory,
  WhyResult,
} from '../contract/adi';
import type { TraceStep } from '../contract/trace';
import { plural, shorten } from '../text';
import { describeResult, MAX_TEXT_CHARS, renderCall } from './render';

export const LISTED_SUSPECTS = 12;
const SOURCE_CHARS = 100;
const CALL_CHARS = 220;

export function describeCause({ how, name, value }: Cause): string {
  switch (how) {
    case 'changed':
      return `${name} = ${value}`;
    case 'argument':
      return `${name} = ${value} came as an argument`;
    case 'elsewhere':
      return `${name} = ${value} was set outside this call`;
    case 'returned':
      return `returned ${value}`;
    case 'called':
      return 'made that call';
  }
}

export function renderCauses({ causes, leftOut, warnings = [] }: WhyResult): string {
  let room = MAX_TEXT_CHARS - 200;
  const lines = causes.map((cause) => {
    const { depth, label, line, source = '', inputs, results } = cause;
    const from = [
      ...Object.entries(inputs).map(([name, value]) => `${name}=${value}`),
      ...results.map(describeResult),
    ];
    const place = line ? `${label} line ${line}: ${shorten(source, SOURCE_CHARS)}  #` : `${label}:`;
    return `${'  '.repeat(depth)}${place} ${describeCause(cause)}${from.length ? `; from ${from.join(', ')}` : ''}`;
  });
  const kept = lines.filter((line) => (room -= line.length + 1) > 0);
  const more = leftOut + lines.length - kept.length;
  const rest = more
    ? [`… ${plural(more, 'earlier change')} left out: step-into ${causes[0]?.label} --all`]
    : [];
  return ['Newest first:', ...kept, ...rest, ...warnings].join('\n');
}

export function renderDiff({ calls, inputs, value, path, sameSteps, warnings }: CallDiff): string {
  const list = (differences: ValueDifference[]): string[] =>
    differences.map(({ name, values: [a, b] }) => `  ${name}: A ${a} | B ${b}`);
  const at = ({ line, source }: TraceStep): string =>
    `line ${line}: ${shorten(source.trim(), SOURCE_CHARS)}`;
  const goes = (side: string, step: TraceStep | null): string =>
    `  ${side} ${step ? `goes to ${at(step)}` : 'ends'}`;
  return [
    `A: ${renderCall(calls[0])}`,
    `B: ${renderCall(calls[1])}`,
    ...(inputs.length
      ? ['They start with different values:', ...list(inputs)]
      : ['They start with the same values.']),
    ...(value
      ? [
          `A line first gives different values at step ${value.step.number}, ${at(value.step)}`,
          ...list(value.differences),
        ]
      : []),
    ...(path
      ? [
          `Their paths part ${path.after ? `after step ${sameSteps}, ${at(path.after)}` : 'at once'}`,
          ...list(path.differences),
          goes('A', path.next[0]),
          goes('B', path.next[1]),
        ]
      : [
          `They take the same path, of ${plural(sameSteps, 'step')}${value ? '' : ', and no line gives different values'}.`,
        ]),
    ...warnings,
  ].join('\n');
}

function describeLine({ label, file, line, source }: RecordedLine): string {
  return `${label}, ${file}:${line}: ${shorten(source, SOURCE_CHARS)}`;
}

export function renderFound({ wanted, chain, origin, expression, warnings }: FindResult): string {
  if (!origin) return warnings.join('\n');
  const calls = chain.map(
    (call) => shorten(renderCall(call), CALL_CHARS) + (call.line ? `, at line ${call.line}` : ''),
  );
  const room = Math.floor((MAX_TEXT_CHARS - 1200) / CALL_CHARS);
  const isLong = calls.length > room && calls.join('\n').length > MAX_TEXT_CHARS - 1200;
  const listed = isLong
    ? [
        ...calls.slice(0, 3),
        `… ${plural(calls.length - room, 'call')} left out`,
        ...calls.slice(3 - room),
      ]
    : calls;
  return [
    `${shorten(wanted, 100)} comes out of these calls, outermost first:`,
    ...listed,
    `It first shows in ${describeLine(origin)}  # ${origin.effect}`,
    ...(expression
      ? [`That only puts together the expression in ${describeLine(expression)}`]
      : []),
    ...warnings,
  ].join('\n');
}

/** The words that go before a change's location. */
export function describeWhen({ when, frame }: ValueChange): string {
  if (when === 'first') return 'First seen at';
  if (!frame) return 'Outside the recorded calls';
  return when === 'before' ? 'At some point before' : '';
}

export function renderChange(change: ValueChange): string {
  const { label, value } = change;
  const place = label && describeLine(change as RecordedLine);
  return `${[describeWhen(change), place].filter(Boolean).join(' ')}  # ${value}`;
}

export function renderHistory(history: ValueHistory): string {
  const { name, command, changes, from, count, last, warnings } = history;
  const next = from + changes.length;
  const gap =
    count > next ? [`… ${plural(count - next, 'change')} left out: ${command} --from ${next}`] : [];
  return [
    `${plural(count, 'change')} to ${name}, oldest first:`,
    ...changes.map(renderChange),
    ...gap,
    ...(last ? [renderChange(last)] : []),
    ...warnings,
  ].join('\n');
}

/** What to make of a ranking, or why there is none. */
export function describeSuspects({ suspects, failing, passing, isPartial }: Suspects): string {
  const cut = ' The run was cut short, so the tests and lines after that do not count.';
  if (isPartial && !suspects.length)
    return 'The run was cut short before a failing test could be ranked. Name fewer tests, or allow more time.';
  if (failing + passing === 0)
    return 'Lines are ranked by comparing tests, and this run has none. Start from call-tree.';
  if (failing === 0) return 'No test failed in this run, so no line is suspect.';
  if (!suspects.length) return 'The failing tests ran no recorded line outside the test files.';
  const caveat = passing === 0 ? ' No test passed, so there is little to tell lines apart.' : '';
  const ties = tiesIn(suspects).some(({ length }) => length > 1)
    ? ' The tests cannot tell lines with one score apart, so their order means nothing.'
    : '';
  const shared = suspects.some(({ passed }) => passed > 0)
    ? ' A line that passing tests ran too can still be the bug, if it is wrong for some values only.'
    : '';
  return `Ranked by ${plural(failing, 'failing test')} and ${passing} passing; 1 means that only failing tests ran the line, and all of them did.${caveat}${ties}${shared}${isPartial ? cut : ''}`;
}

/** The suspects, in groups that have one score. */
export function tiesIn(suspects: Suspects['suspects']): Suspects['suspects'][] {
  const scores = [...new Set(suspects.map(({ score }) => score))];
  return scores.map((each) => suspects.filter(({ score }) => score === each));
}

export function renderSuspects(ranking: Suspects): string {
  const { suspects, total } = ranking;
  const lines = suspects
    .slice(0, LISTED_SUSPECTS)
    .map(
      ({ score, file, line, source, frame }) =>
        `${score.toFixed(2)} ${file}:${line}  ${shorten(source, SOURCE_CHARS)}${frame ? `  # in ${frame.slice(file.length + 1)}` : ''}`,
    );
  const rest =
    total > lines.length
      ? [
          `… ${plural(total - lines.length, 'more line')}, none with a higher score than ${suspects[lines.length]?.score.toFixed(2)}.`,
        ]
      : [];
  return [describeSuspects(ranking), ...lines, ...rest].join('\n');
}
