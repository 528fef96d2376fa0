import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { toast } from 'sonner';
import { canAct } from '@/lib/actors';
import { toastOnError } from '@/components/1-ui/toast-on-error';
import type { PageClient } from '@/components/2-state/page-client';
import { shownCode } from './active-editor';

/** Finds the definition or the uses of the name at the cursor. One definition is gone to at once. */
export async function findAtCursor(
  client: PageClient,
  kind: 'definitions' | 'references',
): Promise<void> {
  const { path, view } = shownCode() ?? {};
  if (!path || !view) return;
  const { head } = view.state.selection.main;
  const { number: line, from } = view.state.doc.lineAt(head);
  const position = { path, line, column: head - from };
  const { store } = client;
  const { role, past, live } = store.getState();
  // The server reads the saved files.
  if (canAct(role) && !past && (live.unsaved.length || client.drafts.hasUnsent))
    await client.saveDrafts();
  const { revision } = (past ?? store.getState()).state;
  const asking = client.api(`GET /sessions/:id/revisions/:revision/${kind}`, {
    revision,
    query: position,
  });
  const slow = setTimeout(() => toast.loading('Reading the code…', { id: kind }), 400);
  const found = await asking.finally(() => {
    clearTimeout(slow);
    toast.dismiss(kind);
  });
  const [only, ...others] = found.files.flatMap((file) =>
    file.matches.map((match) => ({ ...match, path: file.path })),
  );
  if (!only) toast.info(`${found.name} is built in, or has no definition in Python source.`);
  else if (kind === 'references' || others.length) store.showUses({ ...found, kind, revision });
  else {
    if (only.isByName)
      toast.info(
        `This is the only ${found.name} in the project. The source does not tell whether it is the one meant.`,
      );
    store.showPlace({ path: only.path, line: only.line, column: only.column, revision }, position);
  }
}

/** Ctrl and a click, or ⌘ on a Mac, goes to a definition. */
export function clickToDefinition(client: PageClient): Extension {
  return EditorView.domEventHandlers({
    mousedown(event, view) {
      const isWanted =
        client.capabilities.liveState && event.button === 0 && (event.ctrlKey || event.metaKey);
      const anchor = isWanted ? view.posAtCoords(event) : null;
      if (anchor === null) return false;
      view.dispatch({ selection: { anchor } });
      toastOnError(findAtCursor(client, 'definitions'));
      return true;
    },
  });
}
