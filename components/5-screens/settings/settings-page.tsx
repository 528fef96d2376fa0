'use client';

import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import type { SettingsView } from '@/lib/contract/settings';
import { messageOf } from '@/lib/refusal';
import { Button } from '@/components/1-ui/button';
import { Form, Problem } from '@/components/1-ui/form';
import { Pending } from '@/components/1-ui/notice';
import { PlainPage } from '@/components/1-ui/plain-page';
import { useWindowEvent } from '@/components/1-ui/use-window-event';
import { apiAs, isConflict } from '@/components/2-state/access/request';
import { useLoaded } from '@/components/2-state/queries';
import { SignedInOnly } from '@/components/3-widgets/signed-in-only';
import {
  changeOf,
  draftOf,
  idOf,
  type Draft,
  type ModelRow,
} from '@/components/4-features/settings/draft';
import type { ConnectionCheck } from '@/components/4-features/settings/model-list';
import { SettingsFields } from '@/components/4-features/settings/settings-fields';

export function SettingsPage(): ReactNode {
  return (
    <SignedInOnly>{(token, isHost) => <Settings token={token} isHost={isHost} />}</SignedInOnly>
  );
}

function Settings({ token, isHost }: { token: string; isHost: boolean }): ReactNode {
  const { value: first, problem } = useLoaded({
    queryKey: ['settings', token],
    queryFn: () => apiAs(token)('GET /settings'),
  });
  const [newer, setNewer] = useState<SettingsView>();
  useWindowEvent('focus', () => {
    // If it fails, the page stays as it is, and a save still keeps what was changed elsewhere.

    apiAs(token)('GET /settings').then(
      (view) => setNewer((had) => ((had?.savedAt ?? 0) > (view.savedAt ?? 0) ? had : view)),
      () => {},
    );
  });
  const latest = newer ?? first;
  return (
    <PlainPage
      title="Models and budgets"
      lead={
        isHost
          ? 'Keys stay on the server. No browser, sandbox, history or export gets one.'
          : "With a key of your own, your sessions and classes use it and these settings, in place of the host's. It is stored encrypted, and no browser gets it."
      }
    >
      {!latest && <Pending problem={problem} />}
      {latest && <SettingsForm token={token} latest={latest} onSaved={setNewer} />}
    </PlainPage>
  );
}

interface SettingsFormProps {
  token: string;
  latest: SettingsView;
  onSaved(view: SettingsView): void;
}

/** Shows the server's newest settings until a field is edited, and then keeps the edited draft. */
function SettingsForm({ token, latest, onSaved }: SettingsFormProps): ReactNode {
  const [edited, setEdited] = useState<{ seen: SettingsView; draft: Draft; conflict?: string }>();
  const { seen, draft, conflict } = edited ?? { seen: latest, draft: draftOf(latest) };

  const save = async (replaces: boolean): Promise<void> => {
    try {
      const body = { ...changeOf(draft, seen), seen, replaces };
      onSaved(await apiAs(token)('PATCH /settings', { body }));
    } catch (error) {
      if (!isConflict(error)) throw error;
      return setEdited({ seen, draft, conflict: messageOf(error) });
    }
    setEdited(undefined);
    toast.success('Saved. New runs use these settings.');
  };
  const connectionCheckOf = (row: ModelRow): ConnectionCheck => {
    const model = idOf(row);
    const body = {
      model,
      models: [{ id: model, toolCalls: row.usesText ? ('text' as const) : undefined }],
      providers: { [row.provider]: draft.providers[row.provider] },
    };
    return {
      subject: JSON.stringify([body, latest.savedAt]),
      run: () => apiAs(token)('POST /settings/test', { body }),
    };
  };
  // Messages go below Save, so that "Save anyway" never appears under a double click on it.
  return (
    <div className="space-y-3">
      <Form submit="Save" onSubmit={() => save(false)} className="gap-5!">
        <SettingsFields
          view={seen}
          draft={draft}
          onChange={(change) => setEdited({ seen, draft: { ...draft, ...change } })}
          connectionCheckOf={connectionCheckOf}
        />
      </Form>
      {conflict ? (
        <div ref={reveal} className="flex scroll-mb-6 flex-wrap items-center gap-3">
          <Button action={() => save(true)}>Save anyway</Button>
          <div className="min-w-60 flex-1">
            <Problem>{conflict}</Problem>
          </div>
        </div>
      ) : (
        seen.savedAt !== latest.savedAt && (
          <p role="status" className="rounded-md bg-warn/10 px-2.5 py-1.5 text-warn">
            The settings were changed in another tab. Saving here keeps those changes, and then
            shows them.
          </p>
        )
      )}
    </div>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}
