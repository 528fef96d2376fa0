import type { RecordingSummary } from '../contract/recording';
import type {
  Call,
  CallEnding,
  CallNode,
  CallTree,
  Fold,
  FoldedCalls,
  Trace,
  TraceStep,
} from '../contract/trace';
import { plural, shorten } from '../text';

/** About 2,000 tokens. */
export const MAX_TEXT_CHARS = 6500;
const MAX_SOURCE_CHARS = 110;
const MAX_LINE_CHARS = 600;

export function describeSize({ frames, steps, callsFirst }: RecordingSummary): string {
  return plural(frames, 'call') + (callsFirst ? '' : `, ${plural(steps, 'step')}`);
}

/** What a narrowed recording holds. */
export function describeExtent({
  narrowed,
  test,
  options,
}: Pick<RecordingSummary, 'narrowed' | 'test' | 'options'>): string | undefined {
  if (options?.request)
    return `It holds only ${test}, in a new run that was first sent the same requests as pdb's.`;
  if (!narrowed) return undefined;
  const part =
    narrowed === 'test'
      ? `the test ${test}, without imports`
      : 'the script without what its imports run';
  return `The run is large, so the recording holds only ${part}, and #N counts within that.`;
}

export function describeEnding(ending: CallEnding): string {
  const { returned, raised, suspended, gave, unfinished } = ending;
  if (gave !== undefined) return `yielded ${gave}`;
  if (returned !== undefined) return `→ ${returned}`;
  if (raised !== undefined) return `raised ${raised}`;
  if (unfinished) return 'not recorded to its end';
  return suspended ? 'left at a yield' : 'never returned';
}

function describeYields({ values, count }: NonNullable<Call['yielded']>): string {
  return `yielded ${values.join(', ')}${count > values.length ? `, … (${count} in all)` : ''}`;
}

export function describeFold({ turns, steps }: Fold): string {
  if (!turns) return `${plural(steps, 'step')} left out`;
  const range =
    turns.count === 1
      ? `turn ${turns.first}`
      : `turns ${turns.first} to ${turns.first + turns.count - 1}`;
  return `${turns.count} ${turns.count === 1 ? 'turn' : 'turns'} of the loop at line ${turns.line} folded (${range})`;
}

export function describeFoldedCalls({ folded, functions }: FoldedCalls): string {
  return `${folded} more ${folded === 1 ? 'call' : 'calls'} of ${shorten(functions.join(', '), 150)}`;
}

function listValues(values: Record<string, string>, equals: string): string[] {
  return Object.entries(values).map(([name, value]) => name + equals + value);
}

export function renderCall(call: Call): string {
  const outcome = [call.yielded && describeYields(call.yielded), describeEnding(call)]
    .filter(Boolean)
    .join(', ');
  const args = call.unread
    ? '…'
    : shorten(listValues(call.args, '=').join(', '), MAX_LINE_CHARS / 2);
  return `${call.thread ? `[${call.thread}] ` : ''}${call.label}(${args}) ${outcome}`;
}

export function renderTree({ test, roots, warnings = [] }: CallTree): string {
  const lines = test ? [`From the failing test ${test}:`] : [];
  const advice = new Set<string>();
  const visit = (node: CallNode | FoldedCalls, depth: number): void => {
    const indent = '  '.repeat(depth);
    if ('folded' in node) {
      advice.add('"step-into NAME#N" opens any call, folded or not.');
      return void lines.push(`${indent}… ${describeFoldedCalls(node)}`);
    }
    const isCut = node.callCount > 0 && node.children.length === 0;
    if (isCut) advice.add('"call-tree FRAME" shows the calls inside one.');
    lines.push(
      indent +
        renderCall(node) +
        (node.via ? ` [via ${node.via.join(', ')}]` : '') +
        (isCut ? ` [${plural(node.callCount, 'call')} inside]` : ''),
    );
    for (const child of node.children) visit(child, depth + 1);
  };
  for (const root of roots) visit(root, 0);
  return [...lines, [...advice].join(' '), ...warnings].filter(Boolean).join('\n').trimEnd();
}

export function describeResult(result: TraceStep['results'][number]): string {
  return `${result.label}${result.wraps ? ` (${result.wraps})` : ''} ${describeEnding(result)}`;
}

/** What a step called, changed, yielded and raised. */
export function describeEffects(step: TraceStep): string[] {
  const effects = [
    ...step.results.map(describeResult),
    step.moreCalls && plural(step.moreCalls, 'more call'),
    ...listValues(step.changes, ' = '),
    step.elsewhere && `meanwhile, elsewhere: ${listValues(step.elsewhere, ' = ').join(', ')}`,
    step.deleted && `deleted ${step.deleted.join(', ')}`,
    step.yielded !== undefined && `yielded ${step.yielded}`,
    step.raised !== undefined && `raised ${step.raised}`,
  ];
  return effects.filter((effect) => typeof effect === 'string');
}

export function renderStep(step: TraceStep): string {
  const notes = [
    ...(step.turn ? [`turn ${step.turn.number} of ${step.turn.of}`] : []),
    ...describeEffects(step),
  ];
  const source = `${String(step.line).padStart(4)} ${shorten(step.source, MAX_SOURCE_CHARS)}`;
  return notes.length ? `${source}  # ${shorten(notes.join('; '), MAX_LINE_CHARS)}` : source;
}

export function renderTrace(trace: Trace): string {
  const lines = [`${trace.thread ? `[${trace.thread}] ` : ''}${trace.frame}`];
  if (trace.caller)
    lines.push(`caller: ${trace.caller}${trace.calledAt ? `, line ${trace.calledAt}` : ''}`);
  for (const [title, values] of [
    ['args', trace.args],
    ['sees', trace.context],
  ] as const) {
    const listed = listValues(values, '=').join(', ');
    if (listed) lines.push(`${title}: ${shorten(listed, 2 * MAX_LINE_CHARS)}`);
  }
  const foldsAt = (index: number): string[] =>
    trace.folds
      .filter(({ at }) => at === index)
      .map(
        (fold) => `     … ${describeFold(fold)}: step-into ${trace.label} --from ${fold.firstStep}`,
      );
  for (const [index, step] of trace.steps.entries())
    lines.push(...foldsAt(index), renderStep(step));
  const ending =
    trace.returned === undefined ? describeEnding(trace) : `returned ${trace.returned}`;
  return [...lines, ...foldsAt(trace.steps.length), ending, ...trace.warnings].join('\n');
}
