import { LogIn } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { normalizeCode } from '@/lib/classes';
import type { Membership } from '@/lib/contract/api';
import { Button } from '@/components/1-ui/button';
import { Field, Form, Problem } from '@/components/1-ui/form';
import { Notice, WaitingPage } from '@/components/1-ui/notice';
import { Code } from '@/components/1-ui/section';
import {
  acceptedSignIn,
  secretInAddress,
  signInAsHost,
} from '@/components/2-state/access/credentials';
import { apiAs, isRejection } from '@/components/2-state/access/request';
import { acceptInvitation, startSignIn } from '@/components/2-state/access/sign-in';
import { useSignIn } from '@/components/2-state/access/use-sign-in';
import { useLoaded } from '@/components/2-state/queries';

async function signIn(key = secretInAddress('key')): Promise<Membership | null> {
  const invitation = secretInAddress('invitation');
  if (invitation && !key) return acceptInvitation(invitation);
  if (!key) return (await acceptedSignIn()) ?? null;
  return signInAsHost(key).catch((error: unknown) => {
    throw isRejection(error)
      ? new Error("That is not this server's host key. Copy it again from the terminal.")
      : error;
  });
}

export function SignInButton({
  provider,
  classCode,
}: {
  provider: string;
  classCode?: string;
}): ReactNode {
  return (
    <Button look="primary" icon={LogIn} task={() => startSignIn(classCode)} className="h-9 w-full">
      <span className="truncate">Sign in with {provider}</span>
    </Button>
  );
}

/** The host name of the server's single sign-on. */
export function useProvider(): { provider?: string; loading: boolean } {
  const { value, loading } = useLoaded({
    queryKey: ['provider'],
    queryFn: () => apiAs('')('GET /sign-in'),
  });
  return { provider: value?.provider, loading };
}

/** Asks for an account or the host key, unless this browser has one. */
export function SignedInOnly({
  children,
}: {
  children(token: string, isHost: boolean): ReactNode;
}): ReactNode {
  const { value, problem, loading } = useSignIn('host', () => signIn());
  const [typed, setTyped] = useState<Membership | null>();
  const person = typed ?? value;
  if (person) return children(person.token, person.role === 'host');
  if (loading) return <WaitingPage>Opening Sidestep…</WaitingPage>;
  const enterKey = (text: string): Promise<void> =>
    signIn(text.trim().replace(/^.*#key=/, '')).then(setTyped);
  return <WaysIn problem={problem} onKey={enterKey} />;
}

function WaysIn({
  problem,
  onKey,
}: {
  problem?: string;
  onKey(text: string): Promise<void>;
}): ReactNode {
  const { provider, loading } = useProvider();
  if (loading) return <WaitingPage>Opening Sidestep…</WaitingPage>;
  const hostKey = (
    <Form
      submit="Continue"
      look={provider ? 'plain' : 'primary'}
      onSubmit={(field) => onKey(field('key'))}
    >
      <Field label="Host key, or the whole link" name="key" type="password" required code />
    </Form>
  );
  return (
    <Notice title={provider ? 'Sign in, or join a class' : 'Join a class, or sign in as the host'}>
      {problem && <Problem>{problem}</Problem>}
      {provider && <SignInButton provider={provider} />}
      <Form
        submit="Join the class"
        look={provider ? 'plain' : 'primary'}
        onSubmit={async (field) => location.assign(`/c/${normalizeCode(field('code'))}`)}
        className={provider ? 'border-t pt-4' : undefined}
      >
        <Field
          label="Class code"
          name="code"
          required
          pattern=".*\w.*"
          code
          autoCapitalize="characters"
        />
      </Form>
      {provider ? (
        <details className="space-y-3 border-t pt-4">
          <summary className="cursor-pointer text-muted">I run this server</summary>
          {hostKey}
        </details>
      ) : (
        <>
          <p className="border-t pt-4 text-muted">
            Anything else here takes an invitation, or the host key, which is in the link that{' '}
            <Code>npm start</Code> prints. To join someone&rsquo;s session, ask them for its link.
          </p>
          {hostKey}
        </>
      )}
    </Notice>
  );
}
