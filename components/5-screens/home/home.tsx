'use client';

import { CircleUser, Contact, History, Settings2, Users } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { modelLabel } from '@/lib/agent/runs';
import { NAV_LINK } from '@/components/1-ui/button';
import { Pending } from '@/components/1-ui/notice';
import { PlainPage } from '@/components/1-ui/plain-page';
import { apiAs } from '@/components/2-state/access/request';
import { pollEvery, useLoaded } from '@/components/2-state/queries';
import { useShowSession } from '@/components/2-state/use-show-session';
import { SandboxWarning } from '@/components/3-widgets/sandbox-warning';
import { SignedInOnly } from '@/components/3-widgets/signed-in-only';
import { ClassList } from '@/components/4-features/classroom/class-list';
import { Gallery } from './gallery';
import { ImportSession } from './import-session';
import { OwnCode } from './own-code';
import { RecentSessions } from './recent-sessions';

/** A puzzle or a session can also be added from the command line. */
const POLL_MS = 10_000;

export function Home(): ReactNode {
  return <SignedInOnly>{(token) => <OwnHome key={token} token={token} />}</SignedInOnly>;
}

function OwnHome({ token }: { token: string }): ReactNode {
  const open = useShowSession();
  const api = apiAs(token);
  const { value, problem, refresh } = useLoaded({
    queryKey: ['home', token],
    queryFn: () =>
      Promise.all([
        api('GET /server'),
        api('GET /puzzles'),
        api('GET /account'),
        api('GET /agents'),
        api('GET /classes'),
      ]),
    ...pollEvery(POLL_MS),
  });
  const start = (body: object): Promise<void> => api('POST /sessions', { body }).then(open);
  const [server, gallery, me, agents, taught] = value ?? [];
  return (
    <PlainPage
      title="Debug Python side by side with an agent"
      lead="You get a real pdb terminal. The agent reads whole calls. Both go into one history that you can share."
      actions={
        <>
          {server && <SandboxWarning sandbox={server.sandbox} />}
          <Link href="#classes" className={NAV_LINK}>
            <Users size={15} aria-hidden /> Classes
          </Link>
          <Link href="#recent" className={NAV_LINK}>
            <History size={15} aria-hidden /> Sessions
          </Link>
          <Link href="/settings" className={NAV_LINK}>
            <Settings2 size={15} aria-hidden /> Models
          </Link>
          {me?.account ? (
            <Link href="/account" className={NAV_LINK}>
              <CircleUser size={15} aria-hidden /> {me.account.name}
            </Link>
          ) : (
            me && (
              <Link href="/accounts" className={NAV_LINK}>
                <Contact size={15} aria-hidden /> Accounts
              </Link>
            )
          )}
        </>
      }
    >
      {(problem || !value) && <Pending problem={problem} />}
      {server && gallery && me && agents && taught && (
        <>
          <Gallery
            token={token}
            isHost={!me.account}
            {...gallery}
            onStart={start}
            onChange={refresh}
          />
          <OwnCode token={token} />
          <ClassList
            token={token}
            classes={taught.classes}
            puzzles={gallery.puzzles}
            agents={agents}
          />
          <RecentSessions token={token} pollMs={POLL_MS}>
            <ImportSession onImport={(body) => api('POST /imports', { body }).then(open)} />
          </RecentSessions>
          <p className="text-xs text-muted">
            Sidestep {server.version} · sandbox: {server.sandbox} · agent:{' '}
            {modelLabel(agents.defaultModel)}
          </p>
        </>
      )}
    </PlainPage>
  );
}
