import { useState, type ReactNode } from 'react';
import { Button } from '@/components/1-ui/button';
import { CopyButton } from '@/components/1-ui/copy-button';
import { Confirm } from '@/components/1-ui/dialog';
import { Card } from '@/components/1-ui/section';
import { forgetClass } from '@/components/2-state/access/credentials';
import { noteSignOut } from '@/components/2-state/access/sign-in';
import { studentKey } from '@/components/2-state/access/student';

export function PersonalLink({
  code,
  token,
  isSignedIn,
}: {
  code: string;
  token: string;
  isSignedIn: boolean;
}): ReactNode {
  const [isLeaving, setIsLeaving] = useState(false);
  const signOut = async (): Promise<void> => {
    forgetClass(code);
    localStorage.removeItem(studentKey(code));
    noteSignOut();
    location.reload();
  };
  if (isSignedIn)
    return (
      <Card title="You are signed in">
        <div className="flex flex-wrap items-center gap-2">
          <p className="mr-auto text-muted">
            Sign in at this class&rsquo;s link to go on at any computer. Sign out of a shared one.
          </p>
          <Button task={signOut} className="h-8">
            Sign out
          </Button>
        </div>
      </Card>
    );
  return (
    <Card title="Your personal link">
      <div className="flex flex-wrap items-center gap-2">
        <p className="mr-auto text-muted">
          It brings you back to your work on any computer. Keep it to yourself, and sign out of a
          shared one.
        </p>
        <CopyButton text={`${location.origin}/c/${code}#student=${token}`} what="personal link" />
        <Button onClick={() => setIsLeaving(true)} className="h-8">
          Sign out
        </Button>
      </div>
      {isLeaving && (
        <Confirm
          title="Sign out of this class?"
          description="Your work is kept, but only your personal link brings you back to it: your name does not. Copy the link first, or ask your teacher for it later."
          action="Sign out"
          onConfirm={signOut}
          onClose={() => setIsLeaving(false)}
        />
      )}
    </Card>
  );
}
