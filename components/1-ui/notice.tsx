import type { ReactNode } from 'react';
import { Spinner } from './button';
import { Problem } from './form';

export function Logo(): ReactNode {
  // As in public/icon.svg. A replay has no server to fetch that from.
  return (
    <svg aria-hidden viewBox="0 0 32 32" className="size-6 shrink-0">
      <rect width="32" height="32" rx="8" fill="#0b63c5" />
      <path
        d="M7 22h7V10h6"
        fill="none"
        stroke="#fff"
        strokeWidth="3.2"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
      <circle cx="23" cy="21" r="3.4" fill="#ffd24a" />
    </svg>
  );
}

/** A whole page with one message or one small form. */
export function Notice({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center p-4">
      <title>{`${title} · Sidestep`}</title>
      <div className="w-full max-w-md rounded-xl border bg-surface p-6">
        <a href="/" className="mb-4 flex w-fit items-center gap-2 font-semibold">
          <Logo /> Sidestep
        </a>
        <h1 className="mb-2 text-lg font-semibold wrap-anywhere">{title}</h1>
        <div className="space-y-4">{children}</div>
      </div>
    </main>
  );
}

/** A whole page that says why something cannot be shown. */
export function Refusal({ title, reason }: { title: string; reason: string }): ReactNode {
  return (
    <Notice title={title}>
      <p className="text-muted">{reason}</p>
    </Notice>
  );
}

export function Waiting({ children }: { children: ReactNode }): ReactNode {
  return (
    <p role="status" className="flex items-center justify-center gap-2 p-6 text-muted">
      <Spinner /> {children}
    </p>
  );
}

/** In the middle of a pane that has nothing to show. */
export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="m-auto max-w-sm p-4 text-center wrap-anywhere text-muted">{children}</p>;
}

export function WaitingPage({ children }: { children: ReactNode }): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center">
      <title>Sidestep</title>
      <Waiting>{children}</Waiting>
    </main>
  );
}

/** Stands in for what has not loaded: the reason, or else a spinner with a text. */
export function Pending({
  problem,
  text = 'Loading…',
}: {
  problem?: string;
  text?: string;
}): ReactNode {
  return problem ? <Problem>{problem}</Problem> : <Waiting>{text}</Waiting>;
}
