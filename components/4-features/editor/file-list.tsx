import clsx from 'clsx';
import { Pencil } from 'lucide-react';
import { useCallback, useMemo, type ReactNode } from 'react';
import { parentsOf } from '@/lib/files/paths';
import { Problem } from '@/components/1-ui/form';
import { treeOf, VirtualTree, type TreeNode } from '@/components/1-ui/virtual-tree';
import { useClient, usePage } from '@/components/2-state/context';
import { useFiles } from '@/components/2-state/session-queries';
import { CHANGE_MARKS, useChanges } from './changes';
import { useIsProject, useOpenFile } from './use-open-file';

type Node = TreeNode<{ name: string; leaf?: string }>;

function foldersFirst(nodes: Node[]): Node[] {
  return nodes
    .map((node) => ({ ...node, children: node.children && foldersFirst(node.children) }))
    .sort((a, b) => Number(!a.children) - Number(!b.children));
}

/** `onRename` is given a file's or a folder's path. */
export function FileList({ onRename }: { onRename?(path: string): void }): ReactNode {
  const { store } = useClient();
  const { value: files, problem } = useFiles();
  const { path: open } = useOpenFile();
  const unsaved = usePage(({ live }) => live.unsaved);
  const changes = useChanges();
  const isProject = useIsProject();
  const startsOpen = useCallback(() => !isProject, [isProject]);
  const nodes = useMemo(() => {
    const paths = files?.map(({ path }) => path) ?? [];
    return foldersFirst(treeOf(paths, (path) => ({ id: path, names: path.split('/') })));
  }, [files]);
  const statuses = useMemo(
    () =>
      new Map(
        changes.flatMap(({ path, status }) => [
          ...parentsOf(path).map((folder) => [`${folder}/`, 'changed'] as const),
          [path, status] as const,
        ]),
      ),
    [changes],
  );
  if (problem) return <Problem>{problem}</Problem>;
  return (
    <VirtualTree
      label="Files"
      nodes={nodes}
      startsOpen={startsOpen}
      selected={open}
      onPick={({ id }) => store.openFile(id)}
      onKeyDown={({ key }, { id }) => key === 'F2' && onRename?.(id.replace(/\/$/, ''))}
      className="flex-auto pb-2"
    >
      {({ id, data: { name, leaf } }) => {
        const status = statuses.get(id);
        const mark = status && CHANGE_MARKS[status];
        return (
          <>
            <span title={id} className={clsx('mr-auto truncate', mark?.colour)}>
              {name}
            </span>
            {unsaved.includes(id) && (
              <span
                role="img"
                aria-label="unsaved"
                className="size-1.5 shrink-0 rounded-full bg-muted"
              />
            )}
            {!leaf && onRename && (
              <button
                type="button"
                tabIndex={-1}
                aria-label={`Rename ${id.slice(0, -1)}`}
                title="Rename (F2)"
                onClick={(event) => {
                  event.stopPropagation();
                  onRename(id.slice(0, -1));
                }}
                className="px-1 text-muted opacity-0 group-hover:opacity-100 hover:text-ink pointer-coarse:opacity-100"
              >
                <Pencil size={14} aria-hidden />
              </button>
            )}
            {mark && (
              <span
                role="img"
                aria-label={status}
                className={`w-3 shrink-0 text-center text-xs font-semibold ${mark.colour}`}
              >
                {leaf ? mark.letter : '•'}
              </span>
            )}
          </>
        );
      }}
    </VirtualTree>
  );
}
