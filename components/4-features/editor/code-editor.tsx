import { Compartment, EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { useCallback, useEffect, useState, type ReactNode } from 'react';
import { yCollab, yUndoManagerKeymap } from 'y-codemirror.next';
import { hasRole } from '@/lib/actors';
import { baseExtensions } from '@/components/1-ui/editor-extensions';
import { useCanAct, useClient, usePage } from '@/components/2-state/context';
import type { OpenDraft } from '@/components/2-state/draft-sync';
import { useBreakpointActions } from './breakpoint-actions';
import { cursors } from './cursors';
import { debugMarks } from './marks';
import { readingAids } from './reading';
import { useMarks } from './use-marks';

/** Pausing the class locks the editor in place, since a new editor would lose the scroll position. */
const lock = new Compartment();
const LOCKED = [EditorState.readOnly.of(true), EditorView.editable.of(false)];

export function CodeEditor({ path, draft }: { path: string; draft: OpenDraft }): ReactNode {
  const client = useClient();
  const canAct = usePage(({ role }) => hasRole(role, 'controller'));
  const isLocked = !useCanAct();
  const [view, setView] = useState<EditorView>();
  const [actions, dialog] = useBreakpointActions(path);

  const mount = useCallback(
    (parent: HTMLDivElement) => {
      const doc = draft.text.toString();
      const saveOnLeaving = (): void => {
        if (canAct && document.hasFocus()) client.send({ type: 'save' });
      };
      const created = new EditorView({
        parent,
        doc,
        extensions: [
          debugMarks(canAct ? actions : undefined),
          readingAids(client, path),
          baseExtensions({
            label: `Code of ${path}`,
            path,
            keys: canAct ? yUndoManagerKeymap : [],
            usesTabs: /^\t/m.test(doc),
          }),
          yCollab(draft.text, null, { undoManager: draft.undoManager }),
          cursors(client, path, draft.text, canAct),
          lock.of(canAct ? [] : LOCKED),
          EditorView.domEventHandlers({ blur: saveOnLeaving }),
        ],
      });
      setView(created);
      return () => created.destroy();
    },
    [client, path, draft, canAct, actions],
  );
  useMarks(view, path);
  useEffect(
    () => view?.dispatch({ effects: lock.reconfigure(isLocked ? LOCKED : []) }),
    [view, isLocked],
  );
  return (
    <>
      <div ref={mount} className="min-h-0 flex-1" />
      {dialog}
    </>
  );
}
