import { useState, type ReactNode } from 'react';
import { Button } from '@/components/1-ui/button';
import { Confirm } from '@/components/1-ui/dialog';
import { forgetClass } from '@/components/2-state/access/credentials';
import { apiAs, download } from '@/components/2-state/access/request';
import { studentKey } from '@/components/2-state/access/student';

export function StudentData({ code, token }: { code: string; token: string }): ReactNode {
  const [isLeaving, setIsLeaving] = useState(false);
  const leave = async (): Promise<void> => {
    await apiAs(token)('DELETE /student');
    forgetClass(code);
    localStorage.removeItem(studentKey(code));
    location.reload();
  };
  return (
    <div className="-mt-6 flex flex-wrap justify-end text-xs text-muted">
      <Button look="quiet" task={() => download(token, '/student/export')}>
        Download my work
      </Button>
      <Button look="quiet" onClick={() => setIsLeaving(true)}>
        Leave, and delete my work
      </Button>
      {isLeaving && (
        <Confirm
          title="Leave this class?"
          description="All your work in it goes for good, and your teacher loses your results."
          action="Delete for good"
          onConfirm={leave}
          onClose={() => setIsLeaving(false)}
        />
      )}
    </div>
  );
}
