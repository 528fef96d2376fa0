import clsx from 'clsx';
import { Tabs } from 'radix-ui';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { TERMINALS } from '@/lib/contract/constants';
import type { TerminalName } from '@/lib/contract/protocol';
import { Tab, TabPanel } from '@/components/1-ui/tabs';
import { useTheme } from '@/components/1-ui/theme';
import { useCanAct, useClient, usePage } from '@/components/2-state/context';
import { KeyboardBar } from './keyboard-bar';
import { PastTerminal } from './past-terminal';
import { RemoteTerminal } from './remote-terminal';
import { TERMINAL_FONT, type TerminalScreen } from './screen';

interface TerminalPaneProps {
  /** Shown beside the tabs. */
  toolbar: ReactNode;
  /** Shown above the pdb terminal. */
  pdbBanner: ReactNode;
  /** Further tabs, each of which shows in the terminal's place. */
  pictures: { view: string; label: string; content: ReactNode; onShow(): void }[];
}

export function TerminalPane({ toolbar, pdbBanner, pictures }: TerminalPaneProps): ReactNode {
  const client = useClient();
  const canAct = useCanAct();
  const shown = usePage(({ terminal }) => terminal);
  const isPast = usePage(({ past }) => past !== undefined);

  const picture = usePage((page) => page.picture?.view);
  const show = (name: string): void =>
    (
      pictures.find(({ view }) => view === name)?.onShow ??
      (() => client.store.showTerminal(name as TerminalName))
    )();

  const [opened, setOpened] = useState<TerminalName[]>([]);
  if (!isPast && !picture && !opened.includes(shown)) setOpened([...opened, shown]);
  useEffect(() => {
    if (canAct && shown === 'shell') client.send({ type: 'open-shell' });
  }, [client, canAct, shown]);
  return (
    <Tabs.Root value={picture ?? shown} onValueChange={show} asChild>
      <section aria-label="Terminal" className="@container flex h-full flex-col bg-sunken">
        <div className="flex shrink-0 flex-wrap items-center gap-x-2 border-b bg-surface px-1 [&>[role=status]]:basis-0">
          <Tabs.List
            aria-label="Terminals"
            className={clsx('flex', pictures.length > 1 && '*:px-2')}
          >
            <Tab value="pdb">pdb</Tab>
            <Tab value="shell">Shell</Tab>
            {pictures.map(({ view, label }) => (
              <Tab key={view} value={view}>
                {label}
              </Tab>
            ))}
          </Tabs.List>
          {toolbar}
        </div>
        {TERMINALS.map((name) => (
          <TabPanel key={name} value={name}>
            {name === 'pdb' && pdbBanner}
            {opened.includes(name) && <TerminalView name={name} isHidden={isPast} />}
            {isPast && name === shown && !picture && <TerminalView name={name} isPast />}
            <KeyboardBar terminal={name} />
          </TabPanel>
        ))}
        {pictures.map(({ view, content }) => (
          <TabPanel key={view} value={view}>
            {view === picture && content}
          </TabPanel>
        ))}
      </section>
    </Tabs.Root>
  );
}

interface TerminalViewProps {
  name: TerminalName;
  isPast?: boolean;
  isHidden?: boolean;
}

function TerminalView({ name, isPast, isHidden }: TerminalViewProps): ReactNode {
  const client = useClient();
  const theme = useTheme();
  const isPresenting = usePage((page) => page.isPresenting);
  const element = useRef<HTMLDivElement>(null);
  const screen = useRef<TerminalScreen>(undefined);
  useEffect(() => {
    let isWanted = true;
    // xterm measures a character once, so the font must be there first.
    const open = (): void => {
      const Screen = isPast ? PastTerminal : RemoteTerminal;
      if (isWanted && element.current) screen.current = new Screen(client, name, element.current);
    };
    document.fonts.load(TERMINAL_FONT).then(open, open);
    return () => {
      isWanted = false;
      screen.current?.dispose();
    };
  }, [client, name, isPast]);
  useEffect(() => screen.current?.repaint(), [theme, isPresenting]);
  return (
    <div
      className={clsx(
        'min-h-0 flex-1 overflow-x-auto overflow-y-hidden py-1.5 pl-3',
        isHidden && 'hidden',
      )}
      onClick={() => screen.current?.focus()}
    >
      <div
        ref={element}
        data-terminal={isPast ? `past-${name}` : name}
        className="h-full [&_.xterm]:w-max [&_.xterm]:min-w-full"
      />
    </div>
  );
}
