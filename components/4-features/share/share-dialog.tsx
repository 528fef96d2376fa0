import { useState, type ReactNode } from 'react';
import { hasRole } from '@/lib/actors';
import { formatCost } from '@/lib/agent/runs';
import type { GuestSpending, Sharing, SpendingLimits } from '@/lib/contract/api';
import { plural } from '@/lib/text';
import { Button } from '@/components/1-ui/button';
import { Check } from '@/components/1-ui/choice';
import { CopyButton } from '@/components/1-ui/copy-button';
import { Confirm, Dialog } from '@/components/1-ui/dialog';
import { Field, Form, Problem } from '@/components/1-ui/form';
import { Pending } from '@/components/1-ui/notice';
import { toastOnError } from '@/components/1-ui/toast-on-error';
import { useClient, usePage } from '@/components/2-state/context';
import { useRoute } from '@/components/2-state/session-queries';
import { LocalhostWarning } from '@/components/3-widgets/localhost-warning';
import { LinkCard } from './link-card';

export function ShareDialog({ onClose }: { onClose(): void }): ReactNode {
  const client = useClient();
  const isOwner = usePage(({ role }) => hasRole(role, 'owner'));
  const { value, problem } = useRoute('GET /sessions/:id/links', {});
  const [changed, setChanged] = useState<Sharing>();
  const [isDeleting, setIsDeleting] = useState(false);
  const links = changed ?? value;
  const changeLink = (link: string, method: 'POST' | 'DELETE'): Promise<void> =>
    client.api(`${method} /sessions/:id/links/:link`, { link }).then(setChanged);
  const change = (body: { closed?: boolean; spending?: SpendingLimits }): Promise<void> =>
    client.api('PATCH /sessions/:id/links', { body }).then(setChanged);

  if (isDeleting) {
    return (
      <Confirm
        title="Delete this session?"
        description="Its files and history go for good, and its links stop working. Its forks stay."
        action="Delete for good"
        onConfirm={() => client.api('DELETE /sessions/:id')}
        onClose={onClose}
      />
    );
  }
  return (
    <Dialog
      title="Share this session"
      description="Whoever has a link gives a name and is in, with no account."
      onClose={onClose}
    >
      {!links && <Pending problem={problem} text="Fetching the links…" />}
      {links && (
        <div className="space-y-4">
          <LocalhostWarning url={links.viewUrl ?? links.url} />
          <LinkCard
            label="View link"
            hint="Sees everything, and can change nothing."
            url={links.viewUrl}
            onChange={isOwner ? (method) => changeLink('view', method) : undefined}
          />
          {links.viewUrl && <Embedding url={links.viewUrl} />}
          <LinkCard
            label="Control link"
            hint="Edits, debugs, forks and runs the agent."
            warning={links.spendsHostKey ? "It can spend the host's model key." : undefined}
            url={links.url}
            onChange={isOwner ? (method) => changeLink('control', method) : undefined}
          />
          {links.spending && (
            <Spending spending={links.spending} onChange={(spending) => change({ spending })} />
          )}
          {isOwner ? (
            <div className="flex items-start justify-between gap-3 border-t pt-4">
              <Check
                label="Close to newcomers"
                hint="Both links stop working. Those who are in stay."
                defaultChecked={links.closed}
                onChange={(closed) => toastOnError(change({ closed }))}
              />
              <Button look="quiet" onClick={() => setIsDeleting(true)} className="text-bad">
                Delete session
              </Button>
            </div>
          ) : (
            links.closed && (
              <Problem>
                The owner has closed this session to newcomers, so the links do not work for now.
              </Problem>
            )
          )}
        </div>
      )}
    </Dialog>
  );
}

/** The HTML that shows the view link in a course page, on a site that the host allows. */
function Embedding({ url }: { url: string }): ReactNode {
  const origins = usePage(({ server }) => server?.embedOrigins);
  const html = `<iframe src="${url}" title="Sidestep" width="100%" height="640" style="border: 1px solid #8886" allowfullscreen></iframe>`;
  return (
    origins && (
      <section aria-label="Embedding" className="flex items-center justify-between gap-3">
        <p className="text-xs wrap-anywhere text-muted">
          <strong className="block text-sm font-medium text-ink">Embed the view link</strong>
          HTML for a page on {origins.join(' or ')}.
        </p>
        <CopyButton text={html} what="HTML to embed" />
      </section>
    )
  );
}

/** Lets the host limit what this session's guests spend of the host's model keys. */
function Spending({
  spending: { allowed, maxTokens, tokens, cost },
  onChange,
}: {
  spending: GuestSpending;
  onChange(limits: SpendingLimits): Promise<void>;
}): ReactNode {
  const used = `${plural(tokens, 'token')}${cost ? ` (${formatCost(cost)})` : ''}`;
  const standing =
    maxTokens === null
      ? `No cap. Guests have used ${used}.`
      : `Guests have used ${used} of ${maxTokens.toLocaleString()}${tokens >= maxTokens ? ', so they cannot use more' : ''}.`;
  return (
    <section aria-label="Your model key" className="space-y-2 border-t pt-4">
      <Check
        label="Guests may spend your model key"
        hint="Here and in their forks. Turning it off stops their runs, and leaves them builtin."
        defaultChecked={allowed}
        onChange={(checked) => toastOnError(onChange({ allowed: checked }))}
      />
      {allowed && (
        <Form
          submit="Set the cap"
          look="plain"
          onSubmit={(field) => onChange({ maxTokens: Number(field('cap')) || null })}
          className="flex-row! flex-wrap gap-x-2! gap-y-1! pl-5.5"
        >
          <Field
            label="Cap, in tokens"
            name="cap"
            type="number"
            min={1}
            placeholder="None"
            defaultValue={maxTokens ?? ''}
            className="w-40"
          />
          <p role="status" className="order-last w-full text-xs text-muted">
            {standing}
          </p>
        </Form>
      )}
    </section>
  );
}
