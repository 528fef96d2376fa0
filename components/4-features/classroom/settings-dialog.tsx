import { useState, type ReactNode } from 'react';
import type { Dashboard } from '@/lib/contract/classes';
import type { Client } from '@/lib/contract/client';
import { Button } from '@/components/1-ui/button';
import { Confirm, Dialog } from '@/components/1-ui/dialog';
import { Pending } from '@/components/1-ui/notice';
import { apiAs } from '@/components/2-state/access/request';
import { useLoaded } from '@/components/2-state/queries';
import { ClassForm } from './class-form';

interface SettingsDialogProps {
  token: string;
  board: Dashboard;
  api: Client<'code'>;
  onClose(): void;
}

export function SettingsDialog({ token, board, api, onClose }: SettingsDialogProps): ReactNode {
  const { value: [gallery, agents] = [], problem } = useLoaded({
    queryKey: ['class-choices', token],
    queryFn: () => Promise.all([api('GET /puzzles'), api('GET /agents')]),
  });
  const [isDeleting, setIsDeleting] = useState(false);
  const remove = async (): Promise<void> => {
    await apiAs(token)('DELETE /classes/:code', { code: board.code });
    location.assign('/');
  };
  if (isDeleting)
    return (
      <Confirm
        title={`Delete “${board.title}”?`}
        description="Its students and all their sessions go for good. Export the CSV first if you need it."
        action="Delete for good"
        onConfirm={remove}
        onClose={onClose}
      />
    );
  const removed = Object.entries(board.titles)
    .filter(([id]) => !gallery?.puzzles.some((puzzle) => puzzle.id === id))
    .map(([id, title]) => ({
      id,
      title,
      concepts: [board.yourRole === 'owner' ? 'no longer in the gallery' : 'not in your gallery'],
    }));
  const countStarted = (id: string): number =>
    board.students.filter(({ cells }) =>
      cells.some(({ puzzle, session }) => puzzle === id && session),
    ).length;
  return (
    <Dialog
      title="Class settings"
      description="They hold at once, in every student's session."
      onClose={onClose}
    >
      {gallery && agents ? (
        <>
          <ClassForm
            puzzles={[...gallery.puzzles, ...removed]}
            agents={agents}
            settings={board}
            countStarted={countStarted}
            onSubmit={(change) => api('PATCH /classes/:code', { body: change }).then(onClose)}
          />
          {board.yourRole === 'owner' && (
            <Button
              look="quiet"
              onClick={() => setIsDeleting(true)}
              className="float-left -mt-8 -ml-2.5 h-8 text-bad"
            >
              Delete class
            </Button>
          )}
        </>
      ) : (
        <Pending problem={problem} />
      )}
    </Dialog>
  );
}
