import clsx from 'clsx';
import { useId, type ReactNode } from 'react';

export const HEADING = 'text-[0.6875rem] font-semibold tracking-wide text-muted uppercase';

interface SectionProps {
  title: string;
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Section({ title, actions, className, children }: SectionProps): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className={clsx('flex min-h-0 flex-col', className)}>
      <div className="flex h-8 shrink-0 items-center pr-1 pl-3">
        <h2 id={id} className={`${HEADING} mr-auto`}>
          {title}
        </h2>
        {actions}
      </div>
      <div tabIndex={0} className="min-h-0 overflow-y-auto pb-2">
        {children}
      </div>
    </section>
  );
}

export function Hint({ children }: { children: ReactNode }): ReactNode {
  return <p className="px-3 text-xs leading-relaxed text-muted">{children}</p>;
}

export function Caution({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="mx-2 mt-2 rounded-md bg-warn/10 px-2 py-1 text-xs wrap-anywhere text-warn">
      {children}
    </p>
  );
}

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className="rounded bg-hover px-1 font-mono text-xs text-ink">{children}</code>;
}

export function Card({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="space-y-4 rounded-xl border bg-surface p-5">
      <h2 className="text-base font-semibold">{title}</h2>
      {children}
    </section>
  );
}
