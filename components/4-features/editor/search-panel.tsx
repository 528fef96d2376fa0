import { CaseSensitive, Regex, WholeWord, X } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { Match, MatchesByFile } from '@/lib/contract/navigation';
import { baseName, parentsOf } from '@/lib/files/paths';
import { plural } from '@/lib/text';
import { IconButton, Spinner } from '@/components/1-ui/button';
import { INPUT, Problem } from '@/components/1-ui/form';
import { useDebounced } from '@/components/1-ui/use-debounced';
import { VirtualTree, type TreeNode } from '@/components/1-ui/virtual-tree';
import { useClient, usePage } from '@/components/2-state/context';
import { useRoute } from '@/components/2-state/session-queries';

const TYPING_MS = 25;
const OPTIONS = [
  { option: 'case', icon: CaseSensitive, label: 'Match case' },
  { option: 'word', icon: WholeWord, label: 'Match whole words' },
  { option: 'regex', icon: Regex, label: 'Use a regular expression' },
] as const;

/** A search of all files, or the uses of a name. */
export function SearchPanel(): ReactNode {
  const { store } = useClient();
  const uses = usePage((page) => page.uses);
  if (!uses) return <TextSearch />;
  const guesses = uses.files
    .flatMap(({ matches }) => matches)
    .filter(({ isByName }) => isByName).length;
  return (
    <>
      <div className="flex shrink-0 items-center pr-1 pl-3">
        <h3 className="mr-auto truncate text-xs">
          {uses.kind === 'references' ? 'References to' : 'Definitions of'}{' '}
          <code className="font-mono font-semibold">{uses.name}</code>
        </h3>
        <IconButton
          icon={X}
          label="Back to the search"
          onClick={() => store.searchFor({})}
          className="h-6! text-muted"
        />
      </div>
      <Results
        key={`${uses.kind} ${uses.name}`}
        found={uses}
        revision={uses.revision}
        note={guesses ? `; ${guesses} by name alone (?)` : ''}
        takesFocus
      />
    </>
  );
}

function TextSearch(): ReactNode {
  const { store } = useClient();
  const search = usePage((page) => page.search);
  const revision = usePage(({ state }) => state.revision);
  const { text, within, ...options } = useDebounced(search, TYPING_MS);
  const flags = Object.fromEntries(OPTIONS.map(({ option }) => [option, String(options[option])]));
  // With no text, the server reads the files in while the person types.
  const { value, problem, loading } = useRoute('GET /sessions/:id/revisions/:revision/search', {
    revision,
    query: { text, within, ...flags },
  });
  const input = useRef<HTMLInputElement>(null);
  const requests = usePage((page) => page.searchRequests);
  useEffect(() => input.current?.select(), [requests]);
  const toResults = (event: KeyboardEvent<HTMLElement>): void => {
    if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
    event.preventDefault();
    event.currentTarget.closest('section')?.querySelector<HTMLElement>('[role=tree]')?.focus();
  };
  const [hasAnswered, setHasAnswered] = useState(false);
  if (hasAnswered !== (!!text && (hasAnswered || !loading))) setHasAnswered(!hasAnswered);
  return (
    <>
      <div className="shrink-0 space-y-1 px-2 pb-1">
        <div className="relative">
          <input
            ref={input}
            aria-label="Search in all files"
            placeholder="Search"
            value={search.text}
            maxLength={1000}
            onChange={(event) => store.updateSearch({ text: event.target.value })}
            onKeyDown={toResults}
            spellCheck={false}
            className={`${INPUT} h-7 pr-17! pl-2!`}
          />
          <div className="absolute inset-y-0 right-1 flex items-center text-muted *:size-5! *:rounded-sm!">
            {OPTIONS.map(({ option, ...button }) => (
              <IconButton
                key={option}
                {...button}
                aria-pressed={search[option]}
                onClick={() => store.updateSearch({ [option]: !search[option] })}
                className="aria-pressed:bg-accent/15 aria-pressed:text-accent"
              />
            ))}
          </div>
        </div>
        <input
          aria-label="Files to search"
          placeholder="In files, such as *.py, !tests"
          value={search.within}
          maxLength={1000}
          onChange={(event) => store.updateSearch({ within: event.target.value })}
          onKeyDown={toResults}
          spellCheck={false}
          className={`${INPUT} h-6 pl-2! text-xs`}
        />
        {problem && <Problem>{problem}</Problem>}
      </div>
      {text && value && hasAnswered && (
        <Results found={value} revision={revision} isLoading={loading} />
      )}
      {text && !hasAnswered && (
        <p role="status" className="flex items-center gap-1.5 px-3 text-xs text-muted">
          <Spinner /> Reading the files…
        </p>
      )}
    </>
  );
}

interface ResultsProps {
  found: MatchesByFile;
  revision: string;
  note?: string;
  isLoading?: boolean;
  takesFocus?: boolean;
}

type Node = TreeNode<{ path: string; match?: Match }>;
const alwaysOpen = (): boolean => true;

function Results({
  found: { files, isCut },
  revision,
  note = '',
  isLoading,
  takesFocus,
}: ResultsProps): ReactNode {
  const { store } = useClient();
  const [picked, setPicked] = useState<string>();
  const nodes = useMemo(
    () =>
      files.map(({ path, matches }): Node => ({
        id: path,
        data: { path },
        children: matches.map((match) => ({
          id: `${path}:${match.line}:${match.column}`,
          data: { path, match },
        })),
      })),
    [files],
  );
  const status = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    if (takesFocus) (status.current?.nextElementSibling as HTMLElement | null)?.focus();
  }, [takesFocus]);
  const count = files.reduce((sum, { matches }) => sum + matches.length, 0);
  const open = ({ id, data: { path, match } }: Node): void => {
    setPicked(id);
    store.showPlace({
      path,
      line: match?.line,
      revision,
      marked: match && [match.column, match.column + match.end - match.start],
    });
  };
  return (
    <>
      <p
        ref={status}
        role="status"
        className="flex shrink-0 items-center gap-1.5 px-3 pb-0.5 text-xs text-muted"
      >
        {count
          ? `${isCut ? 'The first ' : ''}${plural(count, 'line')} in ${plural(files.length, 'file')}${note}`
          : 'No line matches.'}
        {isLoading && <Spinner />}
      </p>
      {count > 0 && (
        <VirtualTree
          label="Results"
          nodes={nodes}
          startsOpen={alwaysOpen}
          selected={picked}
          onPick={open}
          className="flex-auto pb-2"
        >
          {({ data: { path, match }, children }) =>
            match ? (
              <span
                title={`${path}:${match.line}`}
                className="-ml-3 flex min-w-0 gap-1.5 font-mono text-xs"
              >
                <span className="shrink-0 text-muted tabular-nums">
                  {match.line}
                  {match.isByName && (
                    <abbr
                      title="The source does not tell whether it means the same"
                      className="no-underline"
                    >
                      ?
                    </abbr>
                  )}
                </span>
                <span className="truncate whitespace-pre">
                  {match.text.slice(0, match.start)}
                  <mark className="rounded-sm bg-current-line text-ink">
                    {match.text.slice(match.start, match.end)}
                  </mark>
                  {match.text.slice(match.end)}
                </span>
              </span>
            ) : (
              <>
                <span title={path} className="truncate">
                  <span className="font-medium">{baseName(path)}</span>{' '}
                  <span className="text-xs text-muted">{parentsOf(path).at(-1)}</span>
                </span>
                <span className="ml-auto text-xs text-muted tabular-nums">{children?.length}</span>
              </>
            )
          }
        </VirtualTree>
      )}
    </>
  );
}
