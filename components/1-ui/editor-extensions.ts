import { defaultKeymap, indentWithTab } from '@codemirror/commands';
import { python } from '@codemirror/lang-python';
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from '@codemirror/language';
import { search, searchKeymap } from '@codemirror/search';
import type { Extension } from '@codemirror/state';
import {
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  type KeyBinding,
} from '@codemirror/view';
import { tags } from '@lezer/highlight';

const TAB_LEAVES_MS = 10_000;

const highlighting = HighlightStyle.define([
  { tag: [tags.keyword, tags.operatorKeyword, tags.modifier], color: 'var(--syntax-keyword)' },
  { tag: [tags.string, tags.special(tags.string)], color: 'var(--syntax-string)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--syntax-number)' },
  {
    tag: [tags.function(tags.variableName), tags.function(tags.propertyName)],
    color: 'var(--syntax-name)',
  },
  { tag: [tags.className, tags.meta], color: 'var(--syntax-type)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

const theme = EditorView.theme({
  '&': { height: '100%', fontSize: '0.8125rem', backgroundColor: 'var(--surface)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--font-mono)', lineHeight: '1.25rem' },
  '.cm-cursor': { borderLeftColor: 'var(--ink)' },
  '.cm-gutters': { backgroundColor: 'var(--surface)', color: 'var(--muted)', border: 'none' },
  '.cm-lineNumbers .cm-gutterElement': { minWidth: '28px', padding: '0 8px 0 2px' },
  '.cm-placeholder': { color: 'var(--muted)' },
  '.cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground':
    { background: 'var(--selection)' },
  '.cm-panels': {
    backgroundColor: 'var(--sunken)',
    color: 'var(--ink)',
    borderColor: 'var(--line)',
  },
  '.cm-textfield, .cm-button': {
    background: 'var(--surface)',
    border: '1px solid var(--line)',
    borderRadius: '4px',
    fontSize: '12px',
  },
});

interface EditorOptions {
  label: string;
  path: string;
  keys?: readonly KeyBinding[];
  usesTabs?: boolean;
}

/** What every editor on the site has. Escape, then Tab, moves the focus out. */
export function baseExtensions({ label, path, keys = [], usesTabs }: EditorOptions): Extension {
  return [
    lineNumbers(),
    highlightSpecialChars(),
    drawSelection(),
    EditorView.lineWrapping,
    indentOnInput(),
    indentUnit.of(usesTabs ? '\t' : '    '),
    bracketMatching(),
    search({ top: true }),
    /\.(pyi?|ipynb)$/.test(path) ? python() : [],
    syntaxHighlighting(highlighting),
    keymap.of([...keys, indentWithTab, ...searchKeymap, ...defaultKeymap]),
    // CodeMirror frees Tab only if no command used the Escape, as one does to clear a selection.
    EditorView.domEventObservers({
      keydown: ({ key }, view) => void (key === 'Escape' && view.setTabFocusMode(TAB_LEAVES_MS)),
    }),
    EditorView.contentAttributes.of({
      'aria-label': label,
      'aria-description': 'Escape, then Tab, leaves the editor.',
      tabindex: '0',
    }),
    theme,
  ];
}
