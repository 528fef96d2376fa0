import { activateHover } from '@codemirror/view';
import { Flame, RotateCcw, Search } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Pin } from '@/lib/contract/pin';
import { isPython } from '@/lib/notebooks';
import { Button, IconButton } from '@/components/1-ui/button';
import { Empty, Waiting } from '@/components/1-ui/notice';
import { MODIFIER, useCommand } from '@/components/1-ui/shortcuts';
import { toastOnError } from '@/components/1-ui/toast-on-error';
import { useWindowEvent } from '@/components/1-ui/use-window-event';
import { useCanAct, useClient, usePage } from '@/components/2-state/context';
import type { PageClient } from '@/components/2-state/page-client';
import { downloadFile } from '@/components/3-widgets/file-view';
import { CommentButton } from '@/components/3-widgets/pins';
import { shownCode } from './active-editor';
import { BackAndForward, EditorTabs } from './editor-tabs';
import { OutsideFile, SessionFile } from './file-content';
import { findAtCursor } from './go-to';
import { useIsProject, useOpenFile } from './use-open-file';

export function EditorPane(): ReactNode {
  const client = useClient();
  const canAct = useCanAct();
  const { path, exists, loading, problem } = useOpenFile();
  const isUnsaved = usePage(({ live }) => path !== undefined && live.unsaved.includes(path));
  const isStale = usePage(
    ({ state }) => state.debugger.state !== 'exited' && state.debugger.revision !== state.revision,
  );
  const hasHeat = usePage(({ heat }) => Boolean(heat?.suspects.length));
  const isProject = useIsProject();
  const save = (): void => client.send({ type: 'save' });
  useCommand('Save', canAct ? save : undefined, 'Mod+s');
  useFileCommands(path, exists);
  useWindowEvent('beforeunload', (event) => client.drafts.hasUnsent && event.preventDefault());

  return (
    <section aria-label="Editor" className="flex h-full flex-col">
      <div className="flex h-[calc(2.25rem+1px)] shrink-0 items-center gap-2 border-b pr-2 pl-1">
        <BackAndForward />
        <EditorTabs path={path} />
        {isUnsaved && (
          <Button
            hint={`${MODIFIER}+S saves. So does any command.`}
            look="quiet"
            disabled={!canAct}
            onClick={save}
            className="text-muted"
          >
            Unsaved
          </Button>
        )}
        <span className="-mr-2 flex-1" />
        {hasHeat && (
          <Button
            look="quiet"
            icon={Flame}
            onClick={() => client.store.setHeat(undefined)}
            className="text-muted"
          >
            Hide heat
          </Button>
        )}
        {isStale && (
          <>
            <span role="status" className="truncate text-warn">
              pdb is running older code
            </span>
            {canAct && (
              <Button icon={RotateCcw} onClick={() => client.act('pdb', { command: 'restart' })}>
                Run the new code
              </Button>
            )}
          </>
        )}
        {isProject && (
          <IconButton
            icon={Search}
            label="Go to a file"
            hint={`Go to a file, a symbol or a command (${MODIFIER}+P)`}
            onClick={() => client.store.openOverlay({ view: 'palette', text: '' })}
            className="-mr-1.5 text-muted"
          />
        )}
        {path && exists && <CommentButton on="line" pin={() => pinCursorLine(client, path)} />}
      </div>
      {path && exists ? (
        <SessionFile key={path} path={path} />
      ) : loading ? (
        <Waiting>Loading the files…</Waiting>
      ) : problem ? (
        <Empty>{problem}</Empty>
      ) : path ? (
        <OutsideFile key={path} path={path} />
      ) : (
        <Empty>There are no files. Add one from the list.</Empty>
      )}
    </section>
  );
}

function useFileCommands(path = '', exists: boolean): void {
  const client = useClient();
  const { store, capabilities } = client;
  const revision = usePage(({ state }) => state.revision);
  const inPython = (action: () => void) => (isPython(path) ? action : undefined);
  const find = (kind: 'definitions' | 'references') =>
    capabilities.liveState ? inPython(() => toastOnError(findAtCursor(client, kind))) : undefined;
  const palette = (text: string) => () => store.openOverlay({ view: 'palette', text });
  const showValue = (): void => {
    const { view } = shownCode() ?? {};
    const head = view?.state.selection.main.head ?? 0;
    const isBeforeName = /[\p{L}\p{N}_]/u.test(view?.state.sliceDoc(head, head + 1) ?? '');
    if (view) activateHover(view, head, isBeforeName ? 1 : -1);
  };
  useCommand('Go to a file', palette(''), 'Mod+p');
  useCommand('Go to a symbol in this file', inPython(palette('@')), 'Mod+Shift+o');
  useCommand('Go to a line', palette(':'));
  useCommand('Go to the definition', find('definitions'), 'F12');
  useCommand('Find the references', find('references'), 'Shift+F12');
  useCommand('Show the value at the cursor', inPython(showValue), 'Mod+i');
  useCommand(
    'Download this file',
    exists ? () => toastOnError(downloadFile(client, { revision, path })) : undefined,
  );
}

/** A line number means something only in a revision, so the draft is saved first. */
async function pinCursorLine(client: PageClient, path: string): Promise<Pin> {
  await client.saveDrafts();
  const editor = shownCode()?.view.state;
  const line = editor?.doc.lineAt(editor.selection.main.head).number ?? 1;
  return { path, line, revision: client.store.getState().state.revision };
}
