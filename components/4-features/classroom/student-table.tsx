import clsx from 'clsx';
import { Hand, Link2, UserX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import type { Cell, Dashboard, Standing, StudentRow } from '@/lib/contract/classes';
import type { Client } from '@/lib/contract/client';
import { plural } from '@/lib/text';
import { Button, IconButton } from '@/components/1-ui/button';
import { copyText } from '@/components/1-ui/clipboard';
import { Confirm } from '@/components/1-ui/dialog';
import { WorkDialog } from './work-dialog';

const LOOKS: Record<Standing, { text: string; fill?: string }> = {
  'not started': { text: 'text-muted' },
  waiting: { text: 'text-muted' },
  working: { text: 'text-accent' },
  stuck: { text: 'text-warn', fill: 'bg-warn/10' },
  'solved with help': { text: 'text-good' },
  solved: { text: 'text-good', fill: 'bg-good/10' },
};
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

export function StudentTable({ board, api }: { board: Dashboard; api: Client<'code'> }): ReactNode {
  const { students, earlierPuzzles, titles } = board;
  const puzzles = [...board.puzzles, ...earlierPuzzles];
  const [opened, setOpened] = useState<{ student: string; puzzle: string }>();
  const [toDelete, setToDelete] = useState<StudentRow>();
  const reading = students.find(({ id }) => id === opened?.student);
  const readCell = reading?.cells.find(({ puzzle }) => puzzle === opened?.puzzle);
  const tally = (at: number): string => {
    const count = (wanted: Standing): number =>
      students.filter(({ cells }) => cells[at]?.standing === wanted).length;
    return [
      `${count('solved')} of ${students.length} solved`,
      count('solved with help') && `${count('solved with help')} with help`,
      count('waiting') && `${count('waiting')} waiting`,
      at >= board.puzzles.length && 'no longer set',
    ]
      .filter(Boolean)
      .join(' · ');
  };
  const lowerHand = ({ id }: StudentRow): Promise<unknown> =>
    api('DELETE /classes/:code/students/:student/hand', { student: id });
  const copyLink = async ({ id, name }: StudentRow): Promise<void> => {
    await copyText((await api('GET /classes/:code/students/:student/link', { student: id })).url);
    toast.success(`Copied. Give it to ${name} alone: it opens their work.`);
  };
  return (
    <>
      <div
        tabIndex={0}
        className="isolate max-h-[calc(100dvh-5rem)] scroll-pt-14 scroll-pl-36 overflow-auto rounded-xl border bg-surface sm:scroll-pl-60"
      >
        <table
          aria-label="Students"
          className="w-full table-fixed border-separate border-spacing-0"
        >
          <thead className="sticky top-0 z-20 text-left">
            <tr className="*:border-b *:bg-sunken *:px-3 *:py-2 *:font-semibold">
              <th className="sticky left-0 w-36 border-r sm:w-60">Student</th>
              {puzzles.map((id, at) => (
                <th key={id} title={titles[id]} className="w-52 truncate sm:w-64">
                  {titles[id] ?? id}
                  <span className="block text-xs font-normal whitespace-normal text-muted">
                    {tally(at)}
                  </span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {students.map((student) => (
              <tr key={student.id} className="h-12 not-last:*:border-b">
                <th
                  scope="row"
                  className="sticky left-0 z-10 border-r bg-surface py-1 pr-1 pl-3 text-left font-medium"
                >
                  <div className="flex items-center gap-x-1 max-sm:flex-wrap">
                    <span title={student.name} className="mr-auto truncate max-sm:w-full">
                      {student.name}
                      {student.verifiedAs && (
                        <span
                          title={student.verifiedAs}
                          className="block truncate text-xs font-normal text-muted"
                        >
                          {student.verifiedAs}
                        </span>
                      )}
                    </span>
                    {student.handRaisedAt && (
                      <Button
                        icon={Hand}
                        aria-label={`Lower the hand of ${student.name}`}
                        action={() => lowerHand(student)}
                        className="border-warn! text-warn"
                      />
                    )}
                    {board.yourRole !== 'assistant' && !student.verifiedAs && (
                      <IconButton
                        icon={Link2}
                        label={`Copy the personal link of ${student.name}`}
                        action={() => copyLink(student)}
                        className="text-muted"
                      />
                    )}
                    {board.yourRole !== 'assistant' && (
                      <IconButton
                        icon={UserX}
                        label={`Remove ${student.name}`}
                        onClick={() => setToDelete(student)}
                        className="text-muted"
                      />
                    )}
                  </div>
                </th>
                {student.cells.map((cell) => (
                  <td
                    key={cell.puzzle}
                    className={clsx('not-last:border-r', LOOKS[cell.standing].fill)}
                  >
                    {cell.session ? (
                      <CellButton
                        cell={cell}
                        onClick={() => setOpened({ student: student.id, puzzle: cell.puzzle })}
                      />
                    ) : (
                      <span className="px-3 text-xs text-muted">Not started</span>
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {reading && readCell && (
        <WorkDialog
          name={reading.name}
          cell={readCell}
          title={titles[readCell.puzzle] ?? ''}
          api={api}
          onClose={() => setOpened(undefined)}
        />
      )}
      {toDelete && (
        <Confirm
          title={`Remove ${toDelete.name}?`}
          description="Their sessions go for good, and their personal link stops working."
          action="Remove"
          onConfirm={() => api('DELETE /classes/:code/students/:student', { student: toDelete.id })}
          onClose={() => setToDelete(undefined)}
        />
      )}
    </>
  );
}

function CellButton({ cell, onClick }: { cell: Cell; onClick(): void }): ReactNode {
  const { standing, hints, attempts, debuggerSteps, agentRuns, failedCheck, last } = cell;
  const { editedBy, givenHints, teacherForks } = cell;
  const facts =
    standing === 'waiting'
      ? ['for a sandbox']
      : [
          editedBy.length && `edited by ${editedBy.join(' and ')}`,
          failedCheck && 'failed the check',
          hints && plural(hints, 'hint'),
          givenHints && `${plural(givenHints, 'hint')} given`,
          attempts && plural(attempts, 'attempt'),
          debuggerSteps ? plural(debuggerSteps, 'debugger step') : 'no debugger',
          agentRuns && plural(agentRuns, 'agent run'),
          teacherForks.length && plural(teacherForks.length, 'teacher’s fork'),
        ];
  return (
    <button
      type="button"
      onClick={onClick}
      className="block w-full px-3 py-1 text-left hover:bg-hover"
    >
      <span className="block leading-4.5">
        <span
          className={clsx(
            'inline-block font-semibold first-letter:uppercase',
            LOOKS[standing].text,
          )}
        >
          {standing}
        </span>{' '}
        <span className="ml-1 text-xs">{facts.filter(Boolean).join(' · ')}</span>
      </span>{' '}
      <span className="block truncate text-xs text-muted">
        {last && `${TIME.format(new Date(last.at))} ${last.text}`}
      </span>
    </button>
  );
}
