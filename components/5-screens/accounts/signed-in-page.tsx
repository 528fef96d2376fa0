'use client';

import type { ReactNode } from 'react';
import { Button } from '@/components/1-ui/button';
import { Problem } from '@/components/1-ui/form';
import { Notice, WaitingPage } from '@/components/1-ui/notice';
import { finishSignIn, noteSignOut, wantedPath } from '@/components/2-state/access/sign-in';
import { useLoaded } from '@/components/2-state/queries';

/** The provider sends the browser back here. */
export function SignedInPage(): ReactNode {
  const goOn = (): void => location.replace(wantedPath());
  const { problem } = useLoaded({
    queryKey: ['signed-in'],
    queryFn: () =>
      finishSignIn()
        .then(goOn)
        .then(() => true),
    retry: false,
  });
  if (!problem) return <WaitingPage>Signing you in…</WaitingPage>;
  const tryAgain = (): void => {
    noteSignOut();
    goOn();
  };
  return (
    <Notice title="You are not signed in">
      <Problem>{problem}</Problem>
      <Button look="primary" onClick={tryAgain} className="h-8">
        Go back
      </Button>
    </Notice>
  );
}
