import { useCallback, useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import type { TestResult } from '@/lib/contract/test-results';
import { hasFailed, namesAboveTest } from '@/lib/running/test-results';
import { formatCount, plural } from '@/lib/text';
import { INPUT } from '@/components/1-ui/form';
import { Segments } from '@/components/1-ui/segments';
import { treeOf, VirtualTree, type TreeNode } from '@/components/1-ui/virtual-tree';
import { OutcomeIcon, TestRow } from './test-row';

const MAX_FAILURES_SHOWN = 10;
/** With no more matches than this, all of them show. */
const FEW_MATCHES = 30;

type Node = TreeNode<{ name: string; leaf?: TestResult; total?: number; failed?: number }>;

/** Counts each branch's tests, and joins a branch to its only child, as in `tests/unit`. */
function tidied(node: Node): Node {
  const children = node.children?.map(tidied);
  const { leaf, name } = node.data;
  if (!children)
    return { ...node, data: { name, leaf, total: 1, failed: Number(leaf && hasFailed(leaf)) } };
  const [only, ...others] = children;
  if (only?.children && !others.length)
    return { ...only, data: { ...only.data, name: `${name} / ${only.data.name}` } };
  const sum = (count: 'total' | 'failed'): number =>
    children.reduce((all, { data }) => all + (data[count] ?? 0), 0);
  return { ...node, children, data: { name, total: sum('total'), failed: sum('failed') } };
}

/** A large suite, by file and class. `tests` has its failures first, and so has the tree. */
export function TestTree({
  tests,
  revision,
}: {
  tests: TestResult[];
  revision: string;
}): ReactNode {
  const [typed, setTyped] = useState('');
  const [isFailingOnly, setIsFailingOnly] = useState(false);
  const [pickedId, setPickedId] = useState<string>();
  const filter = useDeferredValue(typed);
  const matching = useMemo(() => {
    const words = filter.toLowerCase().split(/\s+/);
    const matches = ({ id, message = '' }: TestResult): boolean => {
      const text = `${id} ${message}`.toLowerCase();
      return words.every((word) => text.includes(word));
    };
    return tests.filter((test) => (!isFailingOnly || hasFailed(test)) && matches(test));
  }, [tests, filter, isFailingOnly]);
  const nodes = useMemo(
    () => treeOf(matching, ({ id }) => ({ id, names: namesAboveTest(id) })).map(tidied),
    [matching],
  );
  const opensAll = matching.length <= FEW_MATCHES;
  const startsOpen = useCallback(
    (node: Node) => opensAll || !!node.data.failed || (nodes.length === 1 && node === nodes[0]),
    [opensAll, nodes],
  );
  const picked = matching.find(({ id }) => id === pickedId);
  const failures = matching.filter(hasFailed);
  const shown = picked ? [picked] : failures.slice(0, MAX_FAILURES_SHOWN);

  return (
    <>
      <div className="overflow-hidden rounded-lg border">
        <div className="flex items-center gap-1.5 border-b bg-sunken p-1.5">
          <input
            type="search"
            aria-label="Filter the tests"
            placeholder={`Filter ${plural(tests.length, 'test')}`}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
            spellCheck={false}
            className={`${INPUT} h-7`}
          />
          <Segments
            label="Which tests"
            options={[
              [false, 'All'],
              [true, 'Failing'],
            ]}
            value={isFailingOnly}
            onChange={setIsFailingOnly}
          />
        </div>
        {matching.length ? (
          <VirtualTree
            label="Tests"
            nodes={nodes}
            startsOpen={startsOpen}
            selected={pickedId}
            onPick={({ id }) => setPickedId(id === pickedId ? undefined : id)}
            className="max-h-[32dvh]"
          >
            {({ id, data: { name, leaf, total = 0, failed = 0 } }: Node) => (
              <>
                {leaf && <OutcomeIcon outcome={leaf.outcome} />}
                <span title={leaf ? id : name} className="truncate">
                  {name}
                </span>
                {!leaf && (
                  <span className="ml-auto shrink-0 pl-1 text-xs text-muted tabular-nums">
                    {failed > 0 && (
                      <span className="text-bad">{formatCount(failed)} failing of </span>
                    )}
                    {formatCount(total)}
                  </span>
                )}
              </>
            )}
          </VirtualTree>
        ) : (
          <p role="status" className="px-2.5 py-1.5 text-muted">
            No test matches.
          </p>
        )}
      </div>
      {shown.length > 0 && (
        <ul aria-label="Test results" className="divide-y rounded-lg border">
          {shown.map((test) => (
            <TestRow key={test.id} test={test} revision={revision} picked={test === picked} />
          ))}
          {!picked && failures.length > shown.length && (
            <li className="px-2.5 py-1.5 text-muted">
              … and {plural(failures.length - shown.length, 'more failure')}. Pick one in the tree.
            </li>
          )}
        </ul>
      )}
    </>
  );
}
