import type { Extension, Text } from '@codemirror/state';
import { ViewPlugin, type EditorView } from '@codemirror/view';
import { useSyncExternalStore } from 'react';

interface ShownCode {
  path: string;
  doc: Text;
  view: EditorView;
}

let shown: ShownCode | undefined;
const listeners = new Set<() => void>();

function show(code?: ShownCode): void {
  shown = code;
  for (const listener of listeners) listener();
}

/** Makes an editor the one that the outline, the palette and commands work on. */
export function activeEditor(path: string): Extension {
  return ViewPlugin.define((view) => {
    show({ path, doc: view.state.doc, view });
    return {
      update: ({ docChanged, state }) => void (docChanged && show({ path, doc: state.doc, view })),
      destroy: () => void (shown?.view === view && show()),
    };
  });
}

export function shownCode(): ShownCode | undefined {
  return shown;
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export function useShownCode(): ShownCode | undefined {
  return useSyncExternalStore(subscribe, shownCode);
}
