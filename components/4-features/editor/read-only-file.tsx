import { EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { useCallback, useEffect, useState, type ReactNode } from 'react';
import { baseExtensions } from '@/components/1-ui/editor-extensions';
import { useCanAct, useClient } from '@/components/2-state/context';
import { useBreakpointActions } from './breakpoint-actions';
import { debugMarks } from './marks';
import { readingAids } from './reading';
import { useMarks } from './use-marks';

/** A locked file, a library's, or one as it was at a past step. */
export function ReadOnlyFile({ path, text }: { path: string; text: string }): ReactNode {
  const [view, setView] = useState<EditorView>();
  const client = useClient();
  const canAct = useCanAct();
  const [actions, dialog] = useBreakpointActions(path);
  const mount = useCallback(
    (parent: HTMLDivElement) => {
      const extensions = [
        debugMarks(canAct ? actions : undefined),
        readingAids(client, path),
        baseExtensions({ label: `Code of ${path}`, path }),
        EditorState.readOnly.of(true),
        EditorView.editable.of(false),
      ];
      const created = new EditorView({ parent, extensions });
      setView(created);
      return () => created.destroy();
    },
    [client, path, canAct, actions],
  );
  useEffect(() => view && replaceText(view, text), [view, text]);
  useMarks(view, path);
  return (
    <>
      <div ref={mount} className="min-h-0 flex-1" />
      {dialog}
    </>
  );
}

/** Only the part that differs, so that scrubbing leaves the scroll position alone. */
function replaceText(view: EditorView, text: string): void {
  const old = view.state.doc.toString();
  const shortest = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < shortest && old[from] === text[from]) from++;
  while (tail < shortest - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  view.dispatch({
    changes: { from, to: old.length - tail, insert: text.slice(from, text.length - tail) },
  });
}
