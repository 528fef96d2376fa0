'use client';

import { UserPlus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { MAX_NAME_CHARS } from '@/lib/contract/constants';
import { Button } from '@/components/1-ui/button';
import { Dialog } from '@/components/1-ui/dialog';
import { Field, Form, INPUT, Problem } from '@/components/1-ui/form';
import { Pending, Refusal } from '@/components/1-ui/notice';
import { PlainPage } from '@/components/1-ui/plain-page';
import { apiAs, apiTelling } from '@/components/2-state/access/request';
import { pollEvery, useLoaded } from '@/components/2-state/queries';
import { SecretDialog } from '@/components/3-widgets/secret-dialog';
import { SignedInOnly } from '@/components/3-widgets/signed-in-only';
import { AccountList } from '@/components/4-features/accounts/account-list';
import { AuditLog } from '@/components/4-features/accounts/audit-log';

const POLL_MS = 10_000;
const MAX_SHOWN = 50;

export function AccountsPage(): ReactNode {
  return (
    <SignedInOnly>
      {(token, isHost) =>
        isHost ? (
          <Accounts token={token} />
        ) : (
          <Refusal
            title="This page is the host's"
            reason="Your own account is under your name, on the home page."
          />
        )
      }
    </SignedInOnly>
  );
}

function Accounts({ token }: { token: string }): ReactNode {
  const { value, problem, refresh } = useLoaded({
    queryKey: ['accounts', token],
    queryFn: () => apiAs(token)('GET /accounts'),
    ...pollEvery(POLL_MS),
  });
  const [changes, setChanges] = useState(0);
  const api = apiTelling(token, () => {
    refresh();
    setChanges((count) => count + 1);
  });
  const [isInviting, setIsInviting] = useState(false);
  const [invited, setInvited] = useState<{ name: string; url: string }>();
  const [filter, setFilter] = useState('');
  const invite = async (name: string): Promise<void> => {
    const { url } = await api('POST /accounts/invitations', { body: { name } });
    setIsInviting(false);
    setInvited({ name, url });
  };
  const { accounts = [], warnings = [] } = value ?? {};
  const matching = accounts.filter(({ name, email }) =>
    `${name} ${email ?? ''}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <PlainPage
      title="Accounts"
      lead="Each has sessions, classes and puzzles of its own, and a share of this server."
      actions={
        <Button look="primary" icon={UserPlus} onClick={() => setIsInviting(true)}>
          Invite someone
        </Button>
      }
    >
      <div className="space-y-3">
        {warnings.map((warning) => (
          <p key={warning} role="status" className="rounded-md bg-warn/10 px-3 py-2">
            {warning}
          </p>
        ))}
        {!value ? <Pending problem={problem} /> : problem && <Problem>{problem}</Problem>}
        {value && !accounts.length && (
          <p className="text-muted">
            None yet. Invite a colleague by link, or set up single sign-on. Links and class codes
            need no account.
          </p>
        )}
        {accounts.length > 8 && (
          <input
            type="search"
            aria-label="Find an account"
            placeholder="Find an account"
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
            className={`${INPUT} max-w-72`}
          />
        )}
        <AccountList
          accounts={matching.toSorted((a, b) => b.usage.bytes - a.usage.bytes).slice(0, MAX_SHOWN)}
          others={accounts}
          api={api}
          onInvite={async ({ id, name }) =>
            setInvited({
              name,
              ...(await api('POST /accounts/:account/invitations', { account: id })),
            })
          }
        />
        {matching.length > MAX_SHOWN && (
          <p className="text-muted">These {MAX_SHOWN} store the most. Search for any other.</p>
        )}
      </div>
      <AuditLog token={token} version={changes} />
      {isInviting && (
        <Dialog
          title="Invite someone"
          description="You get a link to send them. There is no password."
          onClose={() => setIsInviting(false)}
        >
          <Form submit="Make the link" onSubmit={(field) => invite(field('name'))}>
            <Field label="Their name" name="name" required maxLength={MAX_NAME_CHARS} />
          </Form>
        </Dialog>
      )}
      {invited && (
        <SecretDialog
          title={`The link for ${invited.name}`}
          description="It signs one browser in, within a week. Send it to them alone, and do not open it yourself."
          what="link"
          text={invited.url}
          onClose={() => setInvited(undefined)}
        />
      )}
    </PlainPage>
  );
}
