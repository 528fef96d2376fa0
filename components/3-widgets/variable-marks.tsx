import { Link2, Table2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ValueTree } from '@/lib/contract/debugger';
import type { ObjectGraph } from '@/lib/contract/objects';
import { sharedNames } from '@/lib/objects/sharing';
import { Tip } from '@/components/1-ui/button';
import { useClient } from '@/components/2-state/context';

const TABLE = /^(\w*(DataFrame|Series)|array|matrix|recarray|MaskedArray)\(/;
const MAX_NAMED = 6;
const BUTTON = 'grid h-5 w-5 shrink-0 place-items-center self-start rounded hover:bg-line';

export function isTable({ text }: ValueTree): boolean {
  return TABLE.test(text);
}

/** For each expression that names a shared object: the object's number, and its other names. */
export function aliasesIn(graph?: ObjectGraph): Map<string, { group: number; others: string[] }> {
  const groups = graph ? [...sharedNames(graph).values()] : [];
  return new Map(
    groups.flatMap((names, group) =>
      names.map(
        (name) => [name, { group, others: names.filter((each) => each !== name) }] as const,
      ),
    ),
  );
}

interface MarksProps {
  expression?: string;
  tree: ValueTree;
  aliases: ReturnType<typeof aliasesIn>;
  source: 'pdb' | 'trace';
  canOpenTables: boolean;
}

/** Beside a value: that it has other names, and a way to see it as a table. */
export function VariableMarks({
  expression,
  tree,
  aliases,
  source,
  canOpenTables,
}: MarksProps): ReactNode {
  const { store } = useClient();
  if (!expression) return null;
  const alias = aliases.get(expression);
  const others =
    alias &&
    alias.others.slice(0, MAX_NAMED).join(', ') + (alias.others.length > MAX_NAMED ? ', …' : '');
  const sameAs = `${expression} is the same object as ${others}`;
  return (
    <>
      {alias && (
        <Tip text={sameAs}>
          <button
            type="button"
            aria-label={sameAs}
            onClick={() => store.showPicture({ view: 'objects' }, source)}
            style={{ color: `var(--person-${(alias.group + 1) % 8})` }}
            className={`${BUTTON} flex! w-auto! gap-px px-0.5 text-[0.625rem] font-semibold last:mr-1`}
          >
            <Link2 size={13} aria-hidden />
            {alias.group + 1}
          </button>
        </Tip>
      )}
      {canOpenTables && isTable(tree) && (
        <Tip text="Open as a table">
          <button
            type="button"
            aria-label={`Open ${expression} as a table`}
            onClick={() => store.showPicture({ view: 'table', expression }, source)}
            className={`${BUTTON} text-accent last:mr-1`}
          >
            <Table2 size={14} aria-hidden />
          </button>
        </Tip>
      )}
    </>
  );
}
