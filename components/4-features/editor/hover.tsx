import { syntaxTree } from '@codemirror/language';
import type { EditorState, Extension } from '@codemirror/state';
import { EditorView, hoverTooltip, tooltips, type Tooltip } from '@codemirror/view';
import { createRoot } from 'react-dom/client';
import type { ValueTree } from '@/lib/contract/debugger';
import { lookUp } from '@/lib/values/look-up';
import { ValueRow } from '@/components/1-ui/value-tree';
import type { PageClient } from '@/components/2-state/page-client';
import { lookQuery, subjectOf, type Subject } from '@/components/2-state/subject';

type SyntaxNode = ReturnType<typeof syntaxTree>['topNode'];

/** A name, with what comes before it in a chain such as `order.items[0].price`. */
function expressionAt(state: EditorState, position: number, side: -1 | 1): SyntaxNode | undefined {
  const node = syntaxTree(state).resolveInner(position, side);
  const isLast =
    ['PropertyName', '[', ']'].includes(node.name) && node.parent?.name === 'MemberExpression';
  const isKeyword = node.parent?.name === 'ArgList' && node.nextSibling?.name === 'AssignOp';
  const found = isLast ? node.parent : node.name === 'VariableName' && !isKeyword ? node : null;
  const isCalled =
    found?.nextSibling?.name === 'ArgList' || found?.nextSibling?.name === 'ParamList';
  return found && !isCalled ? found : undefined;
}

/** Where the function around a node starts. The module's is -1. */
function functionAround(node: SyntaxNode | null): number {
  for (; node; node = node.parent) {
    const own = node.name === 'DecoratedStatement' ? node.lastChild : node;
    if (own?.name === 'FunctionDefinition') return own.from;
  }
  return -1;
}

/** The variables that a node's names can mean. In another function, they would mean other things. */
function variablesFor(
  subject: Subject,
  path: string,
  state: EditorState,
  node: SyntaxNode,
): ValueTree[] | undefined {
  const { file, line = 0 } =
    subject.kind === 'trace'
      ? { file: subject.view.file, line: subject.view.line ?? subject.view.firstLine }
      : (subject.stop.stack[subject.stop.selected] ?? {});
  if (file !== path || line < 1 || line > state.doc.lines) return undefined;
  const { from, text } = state.doc.line(line);
  const isAtTop = (
    subject.kind === 'trace'
      ? subject.view.call.frame
      : subject.stop.stack[subject.stop.selected]?.function
  )?.includes('<module>');
  const here = isAtTop
    ? -1
    : functionAround(syntaxTree(state).resolveInner(from + text.search(/\S|$/), 1));
  if (subject.kind === 'trace')
    return functionAround(node) === here ? subject.view.variables : undefined;
  const { locals, globals } = subject.stop;
  if (functionAround(node) === here) return [...locals, ...globals];
  const [name] = state.sliceDoc(node.from, node.to).split(/[.[]/);
  return functionAround(node) < 0 && !locals.some((each) => each.name === name)
    ? globals
    : undefined;
}

async function valueOf(
  client: PageClient,
  subject: Subject,
  expression: string,
  variables: ValueTree[],
): Promise<ValueTree | undefined> {
  const known = lookUp(expression, variables);
  if (subject.kind === 'trace' || !subject.isLive) return known;
  // A stop keeps only so much of each value, so the paused program is asked.
  const asking = lookQuery(client, subject, {
    kind: 'value',
    expression,
    row: 0,
    column: 0,
  }).queryFn();
  const { value, refusal } = await asking.catch(() => ({ value: known, refusal: undefined }));
  const needsCode = refusal?.includes('run code');
  return (
    value ??
    (needsCode
      ? { name: '', text: `${expression} runs code. Add it as a watch to see it.` }
      : undefined)
  );
}

/** Shows the value under the pointer, at pdb's stop or the trace's step. It calls nothing of the program's. */
export function valueOnHover(client: PageClient, path: string): Extension {
  const source = async (
    { state }: EditorView,
    position: number,
    side: -1 | 1,
  ): Promise<Tooltip | null> => {
    const subject = subjectOf(client.store.getState());
    const node = subject && expressionAt(state, position, side);
    const variables = node && variablesFor(subject, path, state, node);
    if (!variables) return null;
    const name = state.sliceDoc(node.from, node.to).replace(/\s*\n\s*/g, '');
    const value = await valueOf(client, subject, name, variables);
    if (!value) return null;
    const create = () => {
      const dom = Object.assign(document.createElement('div'), {
        role: 'status',
        ariaLabel: 'Value',
      });
      const root = createRoot(dom);
      root.render(
        <ul className="max-h-64 w-max max-w-[min(32rem,90vw)] overflow-y-auto py-0.5">
          <ValueRow
            tree={{ ...value, name: value.name && name }}
            startsOpen={!value.children || value.text.includes('...')}
          />
        </ul>,
      );
      return { dom, destroy: () => queueMicrotask(() => root.unmount()) };
    };
    return { pos: node.from, end: node.to, above: true, create };
  };
  return [
    hoverTooltip(source, {
      hideOnChange: true,
      hideOn: ({ selection, effects }) =>
        !!selection ||
        effects.some(
          ({ value }) => value instanceof Object && ('current' in value || 'values' in value),
        ),
    }),
    tooltips({ position: 'fixed' }),
    EditorView.theme({
      '.cm-tooltip': {
        overflow: 'hidden',
        border: '1px solid var(--line)',
        borderRadius: '6px',
        backgroundColor: 'var(--surface)',
        boxShadow: '0 4px 14px rgb(0 0 0 / 0.2)',
      },
    }),
  ];
}
