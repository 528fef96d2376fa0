import clsx from 'clsx';
import { FileDiff, FilePlus, Pencil, Trash2, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { plural } from '@/lib/text';
import { Button, IconButton } from '@/components/1-ui/button';
import { HEADING } from '@/components/1-ui/section';
import { useCommand } from '@/components/1-ui/shortcuts';
import { useCanAct, useClient, usePage } from '@/components/2-state/context';
import type { PageState } from '@/components/2-state/store/state';
import { useChanges } from './changes';
import { FileDialogs, type FileDialog } from './file-dialogs';
import { FileList } from './file-list';
import { OutlinePanel } from './outline';
import { SearchPanel } from './search-panel';
import { useIsProject, useOpenFile } from './use-open-file';

const TITLES: Record<PageState['explorer'], string> = {
  files: 'Files',
  search: 'Search',
  outline: 'Outline',
};

/** The files. A project, or someone who asks for one, also gets the search and the outline. */
export function Explorer({ className }: { className?: string }): ReactNode {
  const { store, capabilities } = useClient();
  const canAct = useCanAct();
  const part = usePage(({ explorer }) => explorer);
  const hasParts = useIsProject() || part !== 'files';
  const { path, exists } = useOpenFile();
  const { length: changed } = useChanges();
  const [dialog, setDialog] = useState<FileDialog>();
  const open = (wanted: FileDialog | false | undefined) =>
    wanted ? () => setDialog(wanted) : undefined;
  const own = canAct && exists && path ? { path } : undefined;
  const actions = [
    { icon: FilePlus, label: 'New file', onClick: open(canAct && { kind: 'new' }) },
    { icon: Pencil, label: 'Rename this file', onClick: open(own && { kind: 'rename', ...own }) },
    { icon: Trash2, label: 'Delete this file', onClick: open(own && { kind: 'delete', ...own }) },
    { icon: Undo2, label: 'Reset all files', onClick: open(canAct && { kind: 'reset' }) },
  ] as const;
  useCommand(actions[0].label, actions[0].onClick);
  useCommand(actions[1].label, actions[1].onClick);
  useCommand(actions[2].label, actions[2].onClick);
  useCommand(actions[3].label, actions[3].onClick);
  useCommand('Show all changes', open({ kind: 'changes' }));
  useCommand('Show the files', () => store.showExplorer('files'));
  useCommand('Show the outline', () => store.showExplorer('outline'));
  const search = (): void => {
    const selected = getSelection()?.toString().trim();
    store.searchFor(selected && !selected.includes('\n') ? { text: selected } : {});
  };
  useCommand('Search in all files', capabilities.liveState ? search : undefined, 'Mod+Shift+f');

  const buttons = canAct && part === 'files' && (
    <div className={clsx('flex text-muted', hasParts && '*:h-6')}>
      {actions.map((each) => (
        <IconButton key={each.label} {...each} disabled={!each.onClick} />
      ))}
    </div>
  );
  const changes = part === 'files' && changed > 0 && (
    <Button
      look="quiet"
      icon={FileDiff}
      hint="One diff of all changes"
      onClick={open({ kind: 'changes' })}
      className="mr-auto h-6! px-2! text-xs text-accent"
    >
      {hasParts ? `${changed} changed` : `${plural(changed, 'file')} changed`}
    </Button>
  );
  const parts = (['files', 'search', 'outline'] as const).filter(
    (each) => each !== 'search' || capabilities.liveState,
  );
  return (
    <section aria-label={TITLES[part]} className={clsx('flex min-h-0 flex-col', className)}>
      <div className="flex h-8 shrink-0 items-center pr-1 pl-3">
        {hasParts ? (
          <div role="group" aria-label="Show" className="-ml-1.5 flex">
            {parts.map((each) => (
              <button
                key={each}
                type="button"
                aria-pressed={each === part}
                onClick={() => (each === 'search' ? store.searchFor({}) : store.showExplorer(each))}
                className={`${HEADING} h-6 rounded px-1.5 hover:text-ink aria-pressed:bg-hover aria-pressed:text-ink`}
              >
                {TITLES[each]}
              </button>
            ))}
          </div>
        ) : (
          <>
            <h2 className={`${HEADING} mr-auto`}>Files</h2>
            {buttons}
          </>
        )}
      </div>
      {part === 'files' && (
        <FileList
          onRename={canAct ? (renamed) => setDialog({ kind: 'rename', path: renamed }) : undefined}
        />
      )}
      {part === 'search' && <SearchPanel />}
      {part === 'outline' && <OutlinePanel />}
      {(changes || (hasParts && buttons)) && (
        <div
          className={clsx(
            'flex shrink-0 items-center justify-end px-1',
            hasParts ? 'border-t py-0.5' : '-mt-1 pb-1',
          )}
        >
          {changes}
          {hasParts && buttons}
        </div>
      )}
      {dialog && <FileDialogs dialog={dialog} onClose={() => setDialog(undefined)} />}
    </section>
  );
}
