import type { ReactNode } from 'react';
import type { FileChange } from '@/lib/contract/events';
import { plural } from '@/lib/text';
import { WideDialog } from '@/components/1-ui/dialog';
import { Changes } from '@/components/1-ui/diff';
import { useClient, usePage } from '@/components/2-state/context';
import { IMMUTABLE } from '@/components/2-state/queries';
import { useRoute } from '@/components/2-state/session-queries';
import { LinkButton } from '@/components/3-widgets/links';

const MAX_FILES = 100;
const NONE: FileChange[] = [];

export const CHANGE_MARKS = {
  added: { letter: 'A', colour: 'text-good' },
  changed: { letter: 'M', colour: 'text-warn' },
  removed: { letter: 'D', colour: 'text-bad' },
};

/** How the files at the step shown differ from those that the session started with. */
export function useChanges(): FileChange[] {
  const revision = usePage(({ state }) => state.revision);
  const since = usePage(({ state }) => state.firstRevision);
  const options = { ...IMMUTABLE, enabled: revision !== since };
  const { value } = useRoute(
    'GET /sessions/:id/revisions/:revision/changes',
    { revision, query: { since } },
    options,
  );
  return (options.enabled && value?.changes) || NONE;
}

export function ChangesDialog({ onClose }: { onClose(): void }): ReactNode {
  const { store } = useClient();
  const changes = useChanges();
  const open = ({ path, diff }: FileChange): void => {
    onClose();
    store.showPlace({ path, line: Number(/^@@ \S+ \+(\d+)/m.exec(diff)?.[1]) || undefined });
  };
  return (
    <WideDialog
      title="All changes"
      description={`${plural(changes.length, 'file')}, since the session started`}
      onClose={onClose}
    >
      <div tabIndex={0} className="min-h-0 flex-1 space-y-3 overflow-y-auto bg-sunken p-3">
        {changes.slice(0, MAX_FILES).map((change) => (
          <section
            key={change.path}
            aria-label={change.path}
            className="mx-auto max-w-5xl overflow-clip rounded-lg border bg-surface"
          >
            <h3 className="sticky -top-3 flex gap-2 border-b bg-surface px-2.5 py-1.5 font-mono text-xs wrap-anywhere">
              {change.status === 'removed' ? (
                change.path
              ) : (
                <LinkButton onClick={() => open(change)}>{change.path}</LinkButton>
              )}
              <span className={`font-sans ${CHANGE_MARKS[change.status].colour}`}>
                {change.status}
              </span>
            </h3>
            <Changes changes={[change]} />
          </section>
        ))}
        {changes.length > MAX_FILES && (
          <p className="text-center text-muted">
            … and {plural(changes.length - MAX_FILES, 'more file')}. The exported patch has them
            all.
          </p>
        )}
        {!changes.length && <p className="p-3 text-center text-muted">No file has changed.</p>}
      </div>
    </WideDialog>
  );
}
