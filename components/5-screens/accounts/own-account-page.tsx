'use client';

import { Download, LogOut } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button } from '@/components/1-ui/button';
import { Confirm } from '@/components/1-ui/dialog';
import { Problem } from '@/components/1-ui/form';
import { Refusal, WaitingPage } from '@/components/1-ui/notice';
import { PlainPage } from '@/components/1-ui/plain-page';
import { Card } from '@/components/1-ui/section';
import { apiAs, apiTelling, download } from '@/components/2-state/access/request';
import { signOut } from '@/components/2-state/access/sign-in';
import { useLoaded } from '@/components/2-state/queries';
import { SecretDialog } from '@/components/3-widgets/secret-dialog';
import { SignedInOnly } from '@/components/3-widgets/signed-in-only';
import { ApiTokens } from '@/components/4-features/accounts/api-tokens';
import { Usage } from '@/components/4-features/accounts/usage';

export function OwnAccountPage(): ReactNode {
  return <SignedInOnly>{(token) => <OwnAccount token={token} />}</SignedInOnly>;
}

function Row({ text, children }: { text: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-2">
      <p className="min-w-60 flex-1 text-muted">{text}</p>
      {children}
    </div>
  );
}

function OwnAccount({ token }: { token: string }): ReactNode {
  const { value, problem, refresh } = useLoaded({
    queryKey: ['account', token],
    queryFn: () => apiAs(token)('GET /account'),
  });
  const [link, setLink] = useState<string>();
  const [asked, setAsked] = useState<'delete' | 'sign out' | 'sign out everywhere'>();
  if (!value)
    return problem ? (
      <Refusal title="Your account cannot be opened" reason={problem} />
    ) : (
      <WaitingPage>Opening your account…</WaitingPage>
    );
  const { account, tokens } = value;
  if (!account)
    return (
      <Refusal title="You are the host" reason="The host key is no account, and has no limits." />
    );
  const api = apiTelling(token, refresh);
  // With no provider, only a link leads back in.
  const leave = (how: 'sign out' | 'sign out everywhere') => async () =>
    account.usesProvider ? signOut(token, how !== 'sign out') : setAsked(how);
  const close = (): void => setAsked(undefined);
  return (
    <PlainPage
      title={account.name}
      lead={[account.email, `account ${account.id}`].filter(Boolean).join(' · ')}
      actions={
        <Button icon={LogOut} task={leave('sign out')}>
          Sign out
        </Button>
      }
    >
      <div className="space-y-5">
        {problem && <Problem>{problem}</Problem>}
        <Card title="Your share of this server">
          <Usage account={account} />
        </Card>
        <ApiTokens tokens={tokens} api={api} />
        <Card title="Browsers">
          <Row
            text={
              account.usesProvider
                ? 'A sign-in lasts for 30 days.'
                : 'A link signs you in on another computer.'
            }
          >
            {!account.usesProvider && (
              <Button task={async () => setLink((await api('POST /account/invitations')).url)}>
                Make a link
              </Button>
            )}
            <Button task={leave('sign out everywhere')}>Sign out everywhere</Button>
          </Row>
        </Card>
        <Card title="Your data">
          <Row text="The export has your sessions, your puzzles, and your classes' results.">
            <Button icon={Download} task={() => download(token, '/account/export')}>
              Export it all
            </Button>
            <Button onClick={() => setAsked('delete')} className="text-bad">
              Delete my account
            </Button>
          </Row>
        </Card>
      </div>
      {link && (
        <SecretDialog
          title="Your sign-in link"
          description="It signs one browser in as you, within a week."
          what="link"
          text={link}
          onClose={() => setLink(undefined)}
        />
      )}
      {asked === 'delete' ? (
        <Confirm
          title="Delete your account?"
          description="Your sessions, puzzles and classes go for good, with your students' work. A class that has a co-teacher goes to them. What you did in others' sessions stays in their histories."
          action="Delete for good"
          onConfirm={() => apiAs(token)('DELETE /account').then(() => signOut(token))}
          onClose={close}
        />
      ) : (
        asked && (
          <Confirm
            title="Sign out?"
            description="Only a new link signs you in again. The host can make one."
            action="Sign out"
            onConfirm={() => signOut(token, asked !== 'sign out')}
            onClose={close}
          />
        )
      )}
    </PlainPage>
  );
}
