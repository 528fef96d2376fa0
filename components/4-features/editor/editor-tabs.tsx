import clsx from 'clsx';
import { ArrowLeft, ArrowRight, FileCode2, X } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { baseName } from '@/lib/files/paths';
import { IconButton } from '@/components/1-ui/button';
import { describeKeys, useCommand } from '@/components/1-ui/shortcuts';
import { useClient, usePage } from '@/components/2-state/context';
import { useFiles } from '@/components/2-state/session-queries';
import { useIsProject } from './use-open-file';

/** Scrolls only the strip: `scrollIntoView` would also move a narrow screen to the editor. */
function keepInView(tab: HTMLElement | null): void {
  const strip = tab?.parentElement;
  if (!tab || !strip) return;
  const [own, view] = [tab.getBoundingClientRect(), strip.getBoundingClientRect()];
  strip.scrollLeft += Math.min(0, own.left - view.left) + Math.max(0, own.right - view.right);
}

/** The open file's name. With more than one file open, their tabs. */
export function EditorTabs({ path }: { path?: string }): ReactNode {
  const { store } = useClient();
  const { value: files } = useFiles();
  const opened = usePage(({ tabs }) => tabs.map((tab) => tab.path).join('\n'));
  const include = usePage(({ state }) => state.setup.include);
  const paths = useMemo(() => {
    const isLibrary = (each: string): boolean =>
      each.startsWith('/') || include.some((name) => each.startsWith(name.split('.')[0] ?? ''));
    const isThere = (each: string): boolean =>
      each === path || isLibrary(each) || !!files?.some((file) => file.path === each);
    return [...new Set([...opened.split('\n'), path ?? ''])].filter(
      (each) => each && isThere(each),
    );
  }, [opened, path, files, include]);
  const next = (by: number) =>
    paths.length > 1
      ? () => store.openFile(paths.at((paths.indexOf(path ?? '') + by) % paths.length) ?? '')
      : undefined;
  useCommand('Next tab', next(1), 'Alt+PageDown');
  useCommand('Previous tab', next(-1), 'Alt+PageUp');
  useCommand('Close this tab', path && paths.length > 1 ? () => store.closeFile(path) : undefined);

  if (paths.length < 2)
    return (
      <>
        <FileCode2 size={15} aria-hidden className="ml-2 shrink-0 text-muted" />
        <h2 title={path} className="truncate font-medium">
          {path}
        </h2>
      </>
    );
  const nameOf = (each: string): string =>
    paths.some((other) => other !== each && baseName(other) === baseName(each))
      ? each.split('/').slice(-2).join('/')
      : baseName(each);
  return (
    <nav
      aria-label="Open files"
      className="-mb-px flex min-w-0 self-stretch overflow-x-auto overflow-y-hidden [scrollbar-width:none]"
    >
      <h2 className="sr-only">{path}</h2>
      {paths.map((each) => (
        <div
          key={each}
          ref={each === path ? keepInView : undefined}
          onAuxClick={({ button }) => button === 1 && store.closeFile(each)}
          className={clsx(
            'group flex shrink-0 items-center border-b-2 pr-0.5',
            each === path ? 'border-accent' : 'border-transparent text-muted hover:text-ink',
          )}
        >
          <button
            type="button"
            aria-current={each === path}
            title={each}
            onClick={() => store.openFile(each)}
            className="h-full max-w-52 truncate pr-0.5 pl-2.5 font-medium"
          >
            {nameOf(each)}
          </button>
          <button
            type="button"
            aria-label={`Close ${each}`}
            onClick={() => store.closeFile(each)}
            className={clsx(
              'grid size-5 place-items-center rounded text-muted hover:bg-hover focus-visible:opacity-100',
              each !== path && 'opacity-0 group-hover:opacity-100',
            )}
          >
            <X size={13} aria-hidden />
          </button>
        </div>
      ))}
    </nav>
  );
}

export function BackAndForward(): ReactNode {
  const { store } = useClient();
  const visited = usePage((page) => page.visited);
  const ways = [
    { way: 'back', icon: ArrowLeft, label: 'Go back', keys: 'Alt+ArrowLeft' },
    { way: 'forward', icon: ArrowRight, label: 'Go forward', keys: 'Alt+ArrowRight' },
  ] as const;
  const go = (way: 'back' | 'forward') =>
    visited[way].length ? () => store.travel(way) : undefined;
  useCommand(ways[0].label, go('back'), ways[0].keys);
  useCommand(ways[1].label, go('forward'), ways[1].keys);
  return (
    useIsProject() && (
      <div className="-mr-1 flex text-muted *:w-6!">
        {ways.map(({ way, icon, label, keys }) => (
          <IconButton
            key={way}
            icon={icon}
            label={label}
            hint={`${label} (${describeKeys(keys)})`}
            disabled={!go(way)}
            onClick={go(way)}
          />
        ))}
      </div>
    )
  );
}
