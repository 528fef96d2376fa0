import { ChevronLeft, ChevronRight, CircleDashed, Pencil, Trash2 } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import type { ListedSession } from '@/lib/contract/api';
import { DOUBTFUL_PASSES } from '@/lib/history/solved';
import { formatCount, plural } from '@/lib/text';
import { IconButton } from '@/components/1-ui/button';
import { Confirm, Dialog } from '@/components/1-ui/dialog';
import { Field, Form, INPUT } from '@/components/1-ui/form';
import { Pending } from '@/components/1-ui/notice';
import { useDebounced } from '@/components/1-ui/use-debounced';
import { apiAs, apiTelling } from '@/components/2-state/access/request';
import { pollEvery, useLoaded } from '@/components/2-state/queries';
import { SolvedIcon } from '@/components/3-widgets/puzzle-cards';

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const PAGE = 20;

interface RecentProps {
  token: string;
  pollMs: number;
  children: ReactNode;
}

export function RecentSessions({ token, pollMs, children }: RecentProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [offset, setOffset] = useState(0);
  const query = { search: useDebounced(typed), offset, limit: PAGE };
  const { value, problem, loading, refresh } = useLoaded({
    queryKey: ['sessions', token, query],
    queryFn: () => apiAs(token)('GET /sessions', { query }),
    ...pollEvery(pollMs),
  });
  const { sessions = [], total = 0 } = value ?? {};
  // The last session of the last page has been deleted.
  if (!loading && value && offset > 0 && offset >= total) setOffset(Math.max(0, offset - PAGE));
  const [opened, setOpened] = useState<{ kind: 'rename' | 'delete'; session: ListedSession }>();
  const api = apiTelling(token, refresh);
  const close = (): void => setOpened(undefined);
  const rename = async (id: string, title: string): Promise<void> => {
    const body = { tool: 'configure', args: { title } };
    const { ok, text } = await api('POST /sessions/:id/actions', { id, body });
    if (!ok) throw new Error(text);
    close();
  };
  return (
    <section aria-labelledby="recent">
      <div className="mb-3 flex flex-wrap items-center gap-2">
        <h2 id="recent" className="mr-auto scroll-mt-6 text-base font-semibold">
          Recent sessions
        </h2>
        {(total > 1 || query.search || typed) && (
          <input
            type="search"
            aria-label="Search the sessions"
            placeholder="Search by title"
            maxLength={200}
            value={typed}
            onChange={({ target }) => {
              setTyped(target.value);
              setOffset(0);
            }}
            className={`${INPUT} h-7 max-w-52`}
          />
        )}
        {children}
      </div>
      {!value && <Pending problem={problem} />}
      {value && !total && (
        <p role="status" className="text-muted">
          {query.search
            ? 'No title has those words.'
            : 'None yet. Sessions that you start above are kept here, with their history.'}
        </p>
      )}
      <ul className="divide-y overflow-hidden rounded-xl border bg-surface empty:hidden">
        {sessions.map((session) => (
          <li key={session.id} className="flex items-center pr-2 hover:bg-sunken">
            <SessionLink session={session} />
            <div className="flex w-14 shrink-0 text-muted">
              {!session.sharedBy && (
                <>
                  <IconButton
                    icon={Pencil}
                    label={`Rename ${session.title}`}
                    hint="Rename"
                    onClick={() => setOpened({ kind: 'rename', session })}
                  />
                  <IconButton
                    icon={Trash2}
                    label={`Delete ${session.title}`}
                    hint="Delete"
                    onClick={() => setOpened({ kind: 'delete', session })}
                  />
                </>
              )}
            </div>
          </li>
        ))}
      </ul>
      {total > PAGE && (
        <nav
          aria-label="Pages of sessions"
          className="mt-2 flex items-center justify-end gap-1 text-muted"
        >
          <span role="status" className="mr-1 tabular-nums">
            {offset + 1} to {Math.min(total, offset + PAGE)} of {formatCount(total)}
          </span>
          <IconButton
            icon={ChevronLeft}
            label="Newer sessions"
            disabled={!offset}
            onClick={() => setOffset(offset - PAGE)}
          />
          <IconButton
            icon={ChevronRight}
            label="Older sessions"
            disabled={offset + PAGE >= total}
            onClick={() => setOffset(offset + PAGE)}
          />
        </nav>
      )}
      {opened?.kind === 'rename' && (
        <Dialog
          title="Rename the session"
          description="Its links stay as they are."
          onClose={close}
        >
          <Form submit="Rename" onSubmit={(field) => rename(opened.session.id, field('title'))}>
            <Field label="Title" name="title" required defaultValue={opened.session.title} />
          </Form>
        </Dialog>
      )}
      {opened?.kind === 'delete' && (
        <Confirm
          title={`Delete “${opened.session.title}”?`}
          description="Its files and history go for good, and its links stop working."
          action="Delete"
          onConfirm={() => api('DELETE /sessions/:id', { id: opened.session.id })}
          onClose={close}
        />
      )}
    </section>
  );
}

function SessionLink({ session }: { session: ListedSession }): ReactNode {
  const { id, title, solved, status, forkedAt, sharedBy, steps, updatedAt } = session;
  const notes = [
    forkedAt && `fork from step ${forkedAt}`,
    sharedBy && `shared by ${sharedBy}`,
  ].filter(Boolean);
  return (
    <Link
      href={`/s/${id}`}
      prefetch={false}
      className="flex min-w-0 flex-1 items-center gap-3 px-4 py-2.5"
    >
      {solved && status !== 'nothing-failed' ? (
        <SolvedIcon />
      ) : (
        <CircleDashed size={16} aria-hidden className="shrink-0 text-muted" />
      )}
      <span className="mr-auto truncate font-medium">
        {title}
        {notes.length > 0 && (
          <span className="pl-2 font-normal text-muted">{notes.join(' · ')}</span>
        )}
      </span>
      {status && DOUBTFUL_PASSES[status] && (
        <span className={`shrink-0 ${solved ? 'text-muted' : 'text-warn'}`}>
          {DOUBTFUL_PASSES[status]}
        </span>
      )}
      <span className="shrink-0 text-muted max-sm:hidden">{plural(steps, 'step')}</span>
      <time dateTime={updatedAt} className="w-44 shrink-0 text-right text-muted max-sm:hidden">
        {WHEN.format(new Date(updatedAt))}
      </time>
    </Link>
  );
}
