import { useVirtualizer } from '@tanstack/react-virtual';
import clsx from 'clsx';
import {
  useEffect,
  useEffectEvent,
  useId,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import { Chevron } from './button';

const ROW_PX = 24;
const PAGE_ROWS = 10;

export interface TreeNode<Data> {
  id: string;
  data: Data;
  children?: TreeNode<Data>[];
}

interface Row<Data> {
  node: TreeNode<Data>;
  level: number;
  parent?: string;
  position: number;
  siblings: number;
  isOpen: boolean;
}

interface TreeProps<Data> {
  label: string;
  nodes: TreeNode<Data>[];
  /** For a branch that nobody has opened or closed. Give a new function only if its answers change. */
  startsOpen(node: TreeNode<Data>): boolean;
  /** It is scrolled into view, and the branches that hold it are opened. */
  selected?: string;
  /** A branch opens and closes when it is clicked, unless branches can be picked too. */
  picksBranches?: boolean;
  onPick(node: TreeNode<Data>): void;
  onKeyDown?(event: KeyboardEvent, node: TreeNode<Data>): void;
  className?: string;
  children(node: TreeNode<Data>): ReactNode;
}

function idsAbove<Data>(nodes: TreeNode<Data>[], id?: string): string[] | undefined {
  for (const node of nodes) {
    const below = node.id === id ? [] : node.children && idsAbove(node.children, id);
    if (below) return node.id === id ? below : [node.id, ...below];
  }
  return undefined;
}

/** Draws only the rows in view. The focus stays on the tree itself, since rows come and go. */
export function VirtualTree<Data>(props: TreeProps<Data>): ReactNode {
  const { label, nodes, startsOpen, selected, picksBranches, onPick, className, children } = props;
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [activeId, setActiveId] = useState<string>();
  const above = useMemo(() => idsAbove(nodes, selected), [nodes, selected]);
  const [revealed, setRevealed] = useState<string>();
  if (above && revealed !== selected) {
    setRevealed(selected);
    setActiveId(selected);
    setChosen(new Map([...chosen, ...above.map((id) => [id, true] as const)]));
  }

  const rows = useMemo(() => {
    const all: Row<Data>[] = [];
    const add = (siblings: TreeNode<Data>[], level: number, parent?: string): void =>
      siblings.forEach((node, at) => {
        const isOpen = node.children !== undefined && (chosen.get(node.id) ?? startsOpen(node));
        all.push({ node, level, parent, position: at + 1, siblings: siblings.length, isOpen });
        if (isOpen) add(node.children ?? [], level + 1, node.id);
      });
    add(nodes, 1);
    return all;
  }, [nodes, chosen, startsOpen]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    // In a tab that is not shown, rows have no height.
    measureElement: (row) => row.getBoundingClientRect().height || ROW_PX,
    overscan: 12,
  });
  const indexOf = (id?: string): number => rows.findIndex(({ node }) => node.id === id);
  const active = Math.max(0, indexOf(activeId));
  const reveal = useEffectEvent(() => {
    const [index, { range }] = [indexOf(revealed), list];
    const isInView = range && index > range.startIndex && index < range.endIndex;
    if (index >= 0 && !isInView) list.scrollToIndex(index, { align: 'center' });
  });
  useEffect(() => reveal(), [revealed]);

  const toggle = ({ node, isOpen }: Row<Data>): void =>
    setChosen(new Map(chosen).set(node.id, !isOpen));
  const pick = (row: Row<Data>): void => {
    setActiveId(row.node.id);
    if (row.node.children && !picksBranches) toggle(row);
    else onPick(row.node);
  };
  const moveTo = (wanted: number): void => {
    const index = Math.max(0, Math.min(rows.length - 1, wanted));
    setActiveId(rows[index]?.node.id);
    list.scrollToIndex(index);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const row = rows[active];
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const actions: Record<string, () => void> = {
      ArrowDown: () => moveTo(active + 1),
      ArrowUp: () => moveTo(active - 1),
      PageDown: () => moveTo(active + PAGE_ROWS),
      PageUp: () => moveTo(active - PAGE_ROWS),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => (row.isOpen ? moveTo(active + 1) : row.node.children && toggle(row)),
      ArrowLeft: () => (row.isOpen ? toggle(row) : row.parent && moveTo(indexOf(row.parent))),
      Enter: () => pick(row),
      ' ': () => pick(row),
    };
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
    props.onKeyDown?.(event, row.node);
  };

  const prefix = useId();
  const items = list.getVirtualItems();
  const hasBranches = nodes.some((node) => node.children);
  return (
    <div
      ref={scroller}
      role="tree"
      aria-label={label}
      tabIndex={0}
      aria-activedescendant={
        items.some(({ index }) => index === active) ? prefix + active : undefined
      }
      onKeyDown={onKeyDown}
      className={clsx('group/tree min-h-0 overflow-y-auto outline-none!', className)}
    >
      <div role="none" style={{ height: list.getTotalSize() }} className="relative">
        {items.map(({ index, start }) => {
          const row = rows[index] as Row<Data>;
          const { node, level, isOpen } = row;
          return (
            <div
              key={node.id}
              id={prefix + index}
              ref={list.measureElement}
              data-index={index}
              role="treeitem"
              aria-level={level}
              aria-posinset={row.position}
              aria-setsize={row.siblings}
              aria-expanded={node.children && isOpen}
              aria-selected={node.id === selected}
              onClick={() => pick(row)}
              style={{ top: start, paddingLeft: `${level * 0.625 - 0.25}rem` }}
              className={clsx(
                'group absolute inset-x-0 flex h-6 cursor-pointer items-center gap-1 pr-2 -outline-offset-2 outline-accent hover:bg-hover aria-selected:bg-hover aria-selected:font-medium',
                index === active && 'group-focus-visible/tree:outline-2',
              )}
            >
              <span
                onClick={(event) => {
                  if (!node.children) return;
                  event.stopPropagation();
                  toggle(row);
                }}
                className={clsx(
                  'shrink-0',
                  hasBranches && (node.children || level === 1 || picksBranches)
                    ? 'w-3.5'
                    : hasBranches
                      ? 'w-2'
                      : 'w-0.5',
                )}
              >
                {node.children && <Chevron isOpen={isOpen} />}
              </span>
              {children(node)}
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** Groups leaves under branches, by the names that lead to each. A branch's id is its names, joined. */
export function treeOf<Leaf>(
  leaves: Leaf[],
  describe: (leaf: Leaf) => { id: string; names: string[] },
): TreeNode<{ name: string; leaf?: Leaf }>[] {
  type Node = TreeNode<{ name: string; leaf?: Leaf }>;
  const top: Node[] = [];
  const branches = new Map<string, Node[]>();
  for (const leaf of leaves) {
    const { id, names } = describe(leaf);
    let [siblings, path] = [top, ''];
    for (const name of names.slice(0, -1)) {
      path += `${name}/`;
      let children = branches.get(path);
      if (!children) {
        branches.set(path, (children = []));
        siblings.push({ id: path, data: { name }, children });
      }
      siblings = children;
    }
    siblings.push({ id, data: { name: names.at(-1) ?? '', leaf } });
  }
  return top;
}
