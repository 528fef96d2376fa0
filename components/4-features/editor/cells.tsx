import {
  StateEffect,
  StateField,
  type EditorState,
  type Extension,
  type Range,
} from '@codemirror/state';
import { Decoration, EditorView, WidgetType, type DecorationSet } from '@codemirror/view';
import { createRoot, type Root } from 'react-dom/client';
import { cellsOf } from '@/lib/notebooks';
import { Prose } from '@/components/1-ui/prose';

const focusChanged = StateEffect.define<boolean>();
const roots = new WeakMap<HTMLElement, Root>();

class Label extends WidgetType {
  constructor(private readonly text: string) {
    super();
  }

  override eq(other: Label): boolean {
    return other.text === this.text;
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement('span'), { textContent: this.text });
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

class Markdown extends WidgetType {
  constructor(private readonly text: string) {
    super();
  }

  override eq(other: Markdown): boolean {
    return other.text === this.text;
  }

  toDOM(view: EditorView): HTMLElement {
    const dom = Object.assign(document.createElement('div'), { className: 'cm-markdown' });
    const root = createRoot(dom);
    roots.set(dom, root);
    root.render(
      <div ref={() => view.requestMeasure()}>
        <Prose text={this.text} />
      </div>,
    );
    dom.ondblclick = () => {
      view.dispatch({ selection: { anchor: view.posAtDOM(dom) + 1 } });
      view.focus();
    };
    return dom;
  }

  override destroy(dom: HTMLElement): void {
    queueMicrotask(() => roots.get(dom)?.unmount());
  }
}

/** What the cursor is in shows as it is written, so that it can be changed. */
function decorate({ doc, selection: { main } }: EditorState, hasFocus: boolean): DecorationSet {
  const marks: Range<Decoration>[] = [];
  const isEdited = (from: number, to: number): boolean =>
    hasFocus && main.to >= from && main.from <= to;
  const cells = cellsOf(doc.toString());
  let number = 0;
  for (const [at, { kind, line, source }] of cells.entries()) {
    const last = (cells[at + 1]?.line ?? doc.lines + (doc.line(doc.lines).length ? 1 : 0)) - 1;
    if (kind === 'code') number++;
    if (!line) continue;
    const [marker, end] = [doc.line(line), doc.line(Math.max(line, last)).to];
    if (kind === 'markdown' && source.trim() && !isEdited(marker.from, end)) {
      marks.push(
        Decoration.replace({ widget: new Markdown(source), block: true }).range(marker.from, end),
      );
      continue;
    }
    marks.push(Decoration.line({ class: 'cm-cell-top' }).range(marker.from));
    const label = new Label(kind === 'code' ? `Cell ${number}` : kind);
    if (!isEdited(marker.from, marker.to))
      marks.push(Decoration.replace({ widget: label }).range(marker.from, marker.to));
    for (let each = line + 1; each <= last; each++)
      marks.push(
        Decoration.line({ class: each === last ? 'cm-cell cm-cell-end' : 'cm-cell' }).range(
          doc.line(each).from,
        ),
      );
  }
  return Decoration.set(marks, true);
}

const shown = StateField.define<{ hasFocus: boolean; marks: DecorationSet }>({
  create: (state) => ({ hasFocus: false, marks: decorate(state, false) }),
  update(value, { effects, docChanged, selection, state }) {
    const hasFocus =
      (effects.findLast((effect) => effect.is(focusChanged))?.value as boolean | undefined) ??
      value.hasFocus;
    return docChanged || selection || hasFocus !== value.hasFocus
      ? { hasFocus, marks: decorate(state, hasFocus) }
      : value;
  },
  provide: (field) => EditorView.decorations.from(field, ({ marks }) => marks),
});

const SIDES = { marginRight: '10px', borderInline: '1px solid var(--line)' };

/** Draws a notebook's script as cells, with its Markdown rendered. */
export const notebookCells: Extension = [
  shown,
  EditorView.focusChangeEffect.of((_state, hasFocus) => focusChanged.of(hasFocus)),
  EditorView.theme({
    '.cm-cell-top': {
      ...SIDES,
      borderTop: '1px solid var(--line)',
      borderRadius: '6px 6px 0 0',
      backgroundColor: 'color-mix(in srgb, var(--muted) 9%, transparent)',
      color: 'var(--muted)',
      fontSize: '0.6875rem',
    },
    '.cm-cell': SIDES,
    '.cm-cell-end': {
      paddingBottom: '12px',
      borderInline: 'none',
      boxShadow: 'none',
      backgroundClip: 'padding-box',
      position: 'relative',
    },
    '.cm-cell-end::after': {
      content: '""',
      position: 'absolute',
      inset: '0 0 8px',
      border: 'solid var(--line)',
      borderWidth: '0 1px 1px',
      borderRadius: '0 0 6px 6px',
      pointerEvents: 'none',
    },
    '.cm-cell-end.cm-line': { paddingLeft: '7px', backgroundClip: 'content-box' },
    '.cm-markdown': {
      padding: '2px 10px 10px 7px',
      fontFamily: 'var(--font-sans)',
      whiteSpace: 'normal',
    },
    '.cm-markdown h1': { fontSize: '1.125rem', lineHeight: '1.75rem' },
    '.cm-markdown h2': { fontSize: '1rem' },
  }),
];
