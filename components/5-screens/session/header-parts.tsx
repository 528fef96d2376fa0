import { ExternalLink, Eye, Presentation } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { IconButton, NAV_LINK } from '@/components/1-ui/button';
import { Logo } from '@/components/1-ui/notice';
import { useCommand } from '@/components/1-ui/shortcuts';
import { ThemeToggle } from '@/components/1-ui/theme';
import { IgnorePast, useClient, usePage } from '@/components/2-state/context';
import { TestStatus } from '@/components/4-features/tests/test-status';

export function HeaderBar({ children }: { children: ReactNode }): ReactNode {
  return (
    <header className="flex min-h-11 shrink-0 flex-wrap items-center gap-x-2 gap-y-1 border-b px-3 py-1.5">
      {children}
    </header>
  );
}

/** Inside another site's page, nothing leads away within the frame. */
export function EmbeddedHeader(): ReactNode {
  return (
    <HeaderBar>
      <Logo />
      <SessionTitle />
      <SessionStatus />
      <span className="flex-1" />
      <ThemeToggle />
      <a href={location.href} target="_blank" rel="noreferrer" className={NAV_LINK}>
        <ExternalLink size={15} aria-hidden /> Open in a new tab
      </a>
    </HeaderBar>
  );
}

export function SessionTitle(): ReactNode {
  const title = usePage(({ state }) => state.setup.title);
  return (
    <>
      <title>{`${title} · Sidestep`}</title>
      <h1 className="mr-1 max-w-[min(24rem,70vw)] truncate text-[0.9375rem] font-semibold">
        {title}
      </h1>
    </>
  );
}

/** The tests' result at the step shown. An imported trajectory has none, and names its format. */
export function SessionStatus(): ReactNode {
  const format = usePage(({ state }) => state.setup.trajectory);
  if (format) return <span className="text-muted">Imported from {format}</span>;
  return (
    <IgnorePast value={false}>
      <TestStatus />
    </IgnorePast>
  );
}

export function ReadOnlyBadge({ children }: { children: ReactNode }): ReactNode {
  return (
    <span className="flex items-center gap-1.5 px-1 font-medium text-muted">
      <Eye size={15} aria-hidden /> {children}
    </span>
  );
}

export function PresentToggle(): ReactNode {
  const { store } = useClient();
  const isPresenting = usePage((page) => page.isPresenting);
  useCommand('Presentation mode', () => store.setPresenting(!isPresenting));
  useEffect(() => {
    document.documentElement.toggleAttribute('data-presenting', isPresenting);
    return () => document.documentElement.removeAttribute('data-presenting');
  }, [isPresenting]);
  return (
    <IconButton
      icon={Presentation}
      label="Presentation mode"
      hint="Presentation mode: large type, and links stay hidden"
      aria-pressed={isPresenting}
      onClick={() => store.setPresenting(!isPresenting)}
      className="aria-pressed:bg-hover aria-pressed:text-accent max-sm:hidden"
    />
  );
}
