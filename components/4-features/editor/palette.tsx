import { Command } from 'cmdk';
import fuzzysort from 'fuzzysort';
import { useMemo, useRef, useState, type ReactNode } from 'react';
import { baseName } from '@/lib/files/paths';
import type { PythonSymbol } from '@/lib/python/outline';
import { TopDialog } from '@/components/1-ui/dialog';
import { COMMANDS, describeKeys } from '@/components/1-ui/shortcuts';
import { useClient, usePage } from '@/components/2-state/context';
import { useFiles } from '@/components/2-state/session-queries';
import { SymbolIcon, useOutline } from './outline';

const MAX_SHOWN = 40;
/** A match in a file's own name counts for more than one spread over its folders. Scores end at 1. */
const NAME_BONUS = 0.2;

interface Choice {
  /** What is typed is matched against this. */
  text: string;
  icon?: ReactNode;
  /** The text from here on is shown first, and the part before it after that, as a file's folder is. */
  nameAt?: number;
  aside?: string;
  run(line?: number): void;
}

const NO_CHOICES: Choice[] = [];

type Ranked = Choice & { indexes?: readonly number[] };

function useRanking(choices: Choice[], query: string): Ranked[] {
  const searched = query ? choices : NO_CHOICES;
  const [byName, byText] = useMemo(
    () => [
      fuzzysort.snapshot(searched, { key: ({ text, nameAt }: Choice) => text.slice(nameAt) }),
      fuzzysort.snapshot(searched, { key: 'text' }),
    ],
    [searched],
  );
  return useMemo(() => {
    if (!query) return choices.slice(0, MAX_SHOWN);
    const options = { limit: 5 * MAX_SHOWN, threshold: 0 };
    const inNames = fuzzysort.go(query, byName, options).map(({ obj, score, indexes }) => ({
      obj,
      score: score + NAME_BONUS,
      indexes: indexes.map((at) => at + (obj.nameAt ?? 0)),
    }));
    const named = new Set(inNames.map(({ obj }) => obj));
    return [
      ...inNames,
      ...fuzzysort.go(query, byText, options).filter(({ obj }) => !named.has(obj)),
    ]
      .sort((a, b) => b.score - a.score || a.obj.text.length - b.obj.text.length)
      .slice(0, MAX_SHOWN)
      .map(({ obj, indexes }) => ({ ...obj, indexes: [...indexes] }));
  }, [choices, byName, byText, query]);
}

function qualified(symbols: PythonSymbol[], owner = ''): [string, PythonSymbol][] {
  return symbols.flatMap((symbol) => [
    [owner, symbol] as [string, PythonSymbol],
    ...qualified(symbol.children, `${owner}${symbol.name}.`),
  ]);
}

/** Goes to a file or a `file:line`, after "@" to a symbol, and after ">" runs a command. */
export function Palette({ text: initial, onClose }: { text: string; onClose(): void }): ReactNode {
  const { store } = useClient();
  const [typed, setTyped] = useState(initial);
  const mode = typed.startsWith('>') ? 'commands' : typed.startsWith('@') ? 'symbols' : 'files';
  const [, query = '', line] = /^[>@]?\s*(.*?)(?::(\d*))?\s*$/s.exec(typed) ?? [];
  const { value: files } = useFiles();
  const { path = '', symbols } = useOutline();
  const openPath = usePage(({ viewport }) => viewport?.path) ?? path;

  const choices = useMemo((): Choice[] => {
    if (mode === 'commands')
      return [...COMMANDS]
        .sort((a, b) => a.label.localeCompare(b.label))
        .map(({ label, keys, run }) => ({ text: label, aside: keys && describeKeys(keys), run }));
    if (mode === 'symbols')
      return qualified(symbols).map(([owner, { name, kind, line: at, column }]) => ({
        text: owner + name,
        nameAt: owner.length,
        icon: <SymbolIcon kind={kind} />,
        aside: String(at),
        run: () => store.showPlace({ path, line: at, column }),
      }));
    const all = new Set(files?.map((file) => file.path));
    const [shown, ...earlier] = store
      .getState()
      .tabs.toSorted((a, b) => b.seen - a.seen)
      .map((tab) => tab.path);
    const recent = [...earlier, shown ?? ''].filter((each) => all.has(each));
    return [...new Set([...recent, ...all])].map((each) => ({
      text: each,
      nameAt: each.length - baseName(each).length,
      run: (at) => store.openFile(each, { line: at, takesFocus: true }),
    }));
  }, [mode, files, symbols, path, store]);
  const ranked = useRanking(choices, query.replaceAll('\\', '/'));
  const isLineOnly = mode === 'files' && !query && line !== undefined;
  const toLine = {
    text: line ? `Go to line ${line}` : 'Type a line number',
    run: () => store.openFile(openPath, { line: Number(line) || undefined, takesFocus: true }),
  };
  const shown: Ranked[] = isLineOnly ? [toLine] : ranked;

  const chosen = useRef<() => void>(undefined);
  const choose = (choice: Choice): void => {
    chosen.current = () => choice.run(Number(line) || undefined);
    onClose();
  };
  return (
    // It runs once the focus is back, so that it can move the focus itself.
    <TopDialog
      title="Go to a file, a symbol or a command"
      onClose={onClose}
      onClosed={() => chosen.current?.()}
    >
      <Command shouldFilter={false} loop vimBindings={false} label="File, symbol or command">
        <Command.Input
          value={typed}
          onValueChange={setTyped}
          onFocus={({ target }) =>
            queueMicrotask(() => target.setSelectionRange(typed.length, typed.length))
          }
          placeholder="A file's name, @ for a symbol, : for a line, or > for a command"
          className="h-11 w-full border-b px-3.5 outline-none!"
        />
        <Command.List
          label="Choices"
          className="max-h-[min(24rem,60dvh)] scroll-py-1 overflow-y-auto p-1"
        >
          {shown.map((choice) => {
            const { text, icon, nameAt = 0, aside, indexes } = choice;
            return (
              <Command.Item
                key={`${text} ${aside}`}
                value={JSON.stringify([text, aside])}
                onSelect={() => choose(choice)}
                className="flex h-7 cursor-pointer items-center gap-2 rounded-md px-2.5 data-[selected=true]:bg-hover"
              >
                {icon}
                <span className="max-w-[85%] shrink-0 truncate">
                  <Matched text={text.slice(nameAt)} from={nameAt} indexes={indexes} />
                </span>{' '}
                <span className="truncate text-xs text-muted">
                  <Matched
                    text={text.slice(0, Math.max(0, nameAt - 1))}
                    from={0}
                    indexes={indexes}
                  />
                </span>
                {aside && <span className="ml-auto shrink-0 text-xs text-muted">{aside}</span>}
              </Command.Item>
            );
          })}
          {!shown.length && (
            <Command.Item disabled className="px-2.5 py-1 text-muted">
              Nothing matches.
            </Command.Item>
          )}
        </Command.List>
      </Command>
    </TopDialog>
  );
}

function Matched({
  text,
  from,
  indexes = [],
}: {
  text: string;
  from: number;
  indexes?: readonly number[];
}): ReactNode {
  const runs: { isMatch: boolean; text: string }[] = [];
  for (const [at, character] of text.split('').entries()) {
    const [isMatch, last] = [indexes.includes(from + at), runs.at(-1)];
    if (last?.isMatch === isMatch) last.text += character;
    else runs.push({ isMatch, text: character });
  }
  return runs.map((run, at) =>
    run.isMatch ? (
      <b key={at} className="font-semibold text-accent">
        {run.text}
      </b>
    ) : (
      run.text
    ),
  );
}
