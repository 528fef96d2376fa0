import { Box, SquareFunction, Variable } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { isPython } from '@/lib/notebooks';
import { outlineOf, type PythonSymbol } from '@/lib/python/outline';
import { Hint } from '@/components/1-ui/section';
import { useDebounced } from '@/components/1-ui/use-debounced';
import { VirtualTree, type TreeNode } from '@/components/1-ui/virtual-tree';
import { useClient, usePage } from '@/components/2-state/context';
import { useShownCode } from './active-editor';

const ICONS = {
  class: <Box size={14} aria-hidden className="shrink-0 text-(--syntax-type)" />,
  function: <SquareFunction size={14} aria-hidden className="shrink-0 text-name" />,
  variable: <Variable size={14} aria-hidden className="shrink-0 text-muted" />,
};

export function SymbolIcon({ kind }: Pick<PythonSymbol, 'kind'>): ReactNode {
  return ICONS[kind];
}

/** The symbols of what the editor shows, unsaved typing included. */
export function useOutline(): { path?: string; symbols: PythonSymbol[] } {
  const { path, doc } = useDebounced(useShownCode()) ?? {};
  return useMemo(
    () => ({ path, symbols: path && doc && isPython(path) ? outlineOf(doc.toString()) : [] }),
    [path, doc],
  );
}

function nodeOf(symbol: PythonSymbol): TreeNode<PythonSymbol> {
  const children = symbol.children.length ? symbol.children.map(nodeOf) : undefined;
  return { id: `${symbol.line}:${symbol.column}`, data: symbol, children };
}

function innermostAt(nodes: TreeNode<PythonSymbol>[], line: number): string | undefined {
  const node = nodes.findLast(({ data }) => data.line <= line && line <= data.lastLine);
  return node && (innermostAt(node.children ?? [], line) ?? node.id);
}

const opensClasses = ({ data }: TreeNode<PythonSymbol>): boolean => data.kind === 'class';

export function OutlinePanel(): ReactNode {
  const { store } = useClient();
  const { path = '', symbols } = useOutline();
  const nodes = useMemo(() => symbols.map(nodeOf), [symbols]);
  const line = usePage(({ place }) => (place?.path === path ? place.line : undefined));
  if (!nodes.length) return <Hint>The open file has no classes or functions.</Hint>;
  return (
    <VirtualTree
      key={path}
      label="Outline"
      nodes={nodes}
      startsOpen={opensClasses}
      selected={innermostAt(nodes, line ?? 0)}
      picksBranches
      onPick={({ data }) => store.showPlace({ path, line: data.line })}
      className="flex-auto pb-2"
    >
      {({ data }) => (
        <>
          <SymbolIcon kind={data.kind} />
          <span title={data.name} className="truncate font-mono text-xs">
            {data.name}
          </span>
        </>
      )}
    </VirtualTree>
  );
}
