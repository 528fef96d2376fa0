'use client';

import { Download, Pause, Play, QrCode as QrIcon, Settings2, Users } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { formatCost } from '@/lib/agent/runs';
import { AGENT_ROLES } from '@/lib/classes';
import { pathOf } from '@/lib/contract/client';
import { formatCount, plural } from '@/lib/text';
import { Button } from '@/components/1-ui/button';
import { Problem } from '@/components/1-ui/form';
import { Notice, WaitingPage } from '@/components/1-ui/notice';
import { PlainPage } from '@/components/1-ui/plain-page';
import { apiAs, apiTelling, download } from '@/components/2-state/access/request';
import { pollEvery, useLoaded } from '@/components/2-state/queries';
import { SignedInOnly } from '@/components/3-widgets/signed-in-only';
import { Invitation } from '@/components/4-features/classroom/invitation';
import { RaisedHands } from '@/components/4-features/classroom/raised-hands';
import { SettingsDialog } from '@/components/4-features/classroom/settings-dialog';
import { StaffDialog } from '@/components/4-features/classroom/staff-dialog';
import { StudentTable } from '@/components/4-features/classroom/student-table';

const POLL_MS = 1000;

export function DashboardPage({ code }: { code: string }): ReactNode {
  return <SignedInOnly>{(token) => <Board token={token} code={code} />}</SignedInOnly>;
}

function Board({ token, code }: { token: string; code: string }): ReactNode {
  const polled = useLoaded({
    queryKey: ['class', token, code],
    queryFn: () => apiAs(token)('GET /classes/:code', { code }),
    ...pollEvery(POLL_MS),
  });
  const { value: board, problem, refresh } = polled;
  const [dialog, setDialog] = useState<'settings' | 'staff'>();
  const close = (): void => setDialog(undefined);
  // The invitation is on the projector, so it must stay when the first student joins.
  const [isInviting, setIsInviting] = useState(false);
  if (board?.students.length === 0 && !isInviting) setIsInviting(true);
  // The dashboard shows a change at once, without waiting for the next poll.
  const api = apiTelling(token, refresh, { code });
  if (!board)
    return problem ? (
      <Notice title="This class cannot be opened">
        <Problem>{problem}</Problem>
      </Notice>
    ) : (
      <WaitingPage>Opening the class…</WaitingPage>
    );

  const { title, students, agent, isPaused, classTokens, presenting } = board;
  const [tokens, cost] = (['tokens', 'cost'] as const).map((key) =>
    students.reduce((sum, student) => sum + student[key], 0),
  );
  const spending = tokens
    ? ` · ${formatCount(tokens)}${classTokens === null ? '' : ` of ${formatCount(classTokens)}`} tokens${cost ? ` (${formatCost(cost)})` : ''}`
    : '';
  return (
    <PlainPage
      isWide
      title={title}
      lead={`${plural(students.length, 'student')} · code ${code} · agent: ${AGENT_ROLES[agent].toLowerCase()}${spending}`}
      actions={
        <>
          <Button
            icon={QrIcon}
            aria-pressed={isInviting}
            onClick={() => setIsInviting(!isInviting)}
          >
            Invite
          </Button>
          {board.yourRole !== 'assistant' && (
            <>
              <Button
                look={isPaused ? 'primary' : 'plain'}
                icon={isPaused ? Play : Pause}
                action={() => api('PATCH /classes/:code', { body: { isPaused: !isPaused } })}
              >
                {isPaused ? 'Resume class' : 'Pause class'}
              </Button>
              <Button
                icon={Download}
                action={() => download(token, pathOf('GET /classes/:code/csv', { code }))}
              >
                Export CSV
              </Button>
              <Button icon={Users} onClick={() => setDialog('staff')}>
                Staff
              </Button>
              <Button icon={Settings2} onClick={() => setDialog('settings')}>
                Settings
              </Button>
            </>
          )}
        </>
      }
    >
      <div className="space-y-3">
        {problem && <Problem>{problem}</Problem>}
        {isPaused && (
          <p role="status" className="rounded-md bg-warn/10 px-3 py-2">
            The class is paused. Students can only read, and raise a hand.
          </p>
        )}
        {presenting && (
          <p
            role="status"
            className="flex items-center gap-3 rounded-md bg-accent/8 py-1 pr-1 pl-3"
          >
            <span className="mr-auto">Everyone is watching {board.presented}&rsquo;s session.</span>
            <Button
              disabled={board.yourRole === 'assistant'}
              action={() => api('PATCH /classes/:code', { body: { presenting: null } })}
            >
              Stop presenting
            </Button>
          </p>
        )}
        {students.length > 0 && <RaisedHands students={students} />}
        {isInviting ? (
          <div className="space-y-4 rounded-xl border bg-surface p-5 text-center">
            <Invitation url={board.url} code={code} />
            {students.length > 0 && (
              <Button look="primary" onClick={() => setIsInviting(false)}>
                Show the dashboard
              </Button>
            )}
          </div>
        ) : (
          <StudentTable board={board} api={api} />
        )}
      </div>
      {dialog === 'settings' && (
        <SettingsDialog token={token} board={board} api={api} onClose={close} />
      )}
      {dialog === 'staff' && <StaffDialog staff={board.staff} api={api} onClose={close} />}
    </PlainPage>
  );
}
