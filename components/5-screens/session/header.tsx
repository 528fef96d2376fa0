import { FlaskConical, Settings2, Share2 } from 'lucide-react';
import { useContext, useEffect, useState, type ReactNode } from 'react';
import { Button, IconButton, Spinner } from '@/components/1-ui/button';
import { isEmbedded } from '@/components/1-ui/framing';
import { Logo } from '@/components/1-ui/notice';
import { MODIFIER, useCommand } from '@/components/1-ui/shortcuts';
import { ThemeToggle } from '@/components/1-ui/theme';
import { StudentContext } from '@/components/2-state/access/student';
import { useCanAct, useClient, usePage, useSandboxProgress } from '@/components/2-state/context';
import { loadAgents } from '@/components/2-state/session-queries';
import { SandboxWarning } from '@/components/3-widgets/sandbox-warning';
import { HandButton } from '@/components/4-features/classroom/hand-button';
import { PeopleMenu } from '@/components/4-features/people/people-menu';
import { SaveAsPuzzle } from '@/components/4-features/puzzle/save-as-puzzle';
import { ShareDialog } from '@/components/4-features/share/share-dialog';
import { submitNewInput } from '@/components/4-features/tests/input-box';
import {
  EmbeddedHeader,
  HeaderBar,
  PresentToggle,
  ReadOnlyBadge,
  SessionStatus,
  SessionTitle,
} from './header-parts';
import { SetupDialog } from './setup-dialog';

export function Header(): ReactNode {
  const client = useClient();

  const server = usePage((page) => page.server);
  const isPast = usePage(({ past }) => past !== undefined);
  const isFork = usePage(({ state }) => state.inherited > 0);
  const format = usePage(({ state }) => state.setup.trajectory);
  const areTestsHidden = usePage(({ state }) => state.setup.benchmark?.tests === 'hidden');
  const canAct = useCanAct();
  const canRun = canAct && !isPast && !format;
  const student = useContext(StudentContext);
  const rules = student?.value?.rules;
  useEffect(() => void (rules && loadAgents(client).catch(() => {})), [client, rules]);
  const starting = useSandboxProgress();
  const [dialog, setDialog] = useState<'share' | 'setup' | 'puzzle'>();
  const close = (): void => setDialog(undefined);
  const record = (): void => {
    client.store.revealPane('trace');
    client.store.showNewestRecording();
    client.act('adi', { command: 'record' }, 'toast');
  };
  const runTests = (): void => {
    if (!submitNewInput()) client.act('eval');
    client.store.revealPane('tests');
  };
  useCommand('Run the tests', canRun ? runTests : undefined, 'Mod+Enter');
  useCommand('Record the run', canRun ? record : undefined);
  useCommand('Session settings', canAct && !format ? () => setDialog('setup') : undefined);
  useCommand('Share', canAct && !student ? () => setDialog('share') : undefined);
  if (isEmbedded()) return <EmbeddedHeader />;

  return (
    <HeaderBar>
      <a
        href={student ? `/c/${student.code}` : '/'}
        aria-label={student ? 'Back to the class' : 'Sidestep home'}
        className="flex items-center gap-2"
      >
        <Logo />
        {student && (
          <span className="max-w-48 truncate text-muted hover:underline">
            {student.value?.title ?? 'Class'} ›
          </span>
        )}
      </a>
      <SessionTitle />
      {isFork && !format && <span className="mr-1 -ml-1 text-muted">(copy)</span>}
      <SessionStatus />
      {canRun && (
        <Button
          hint={`Save, and run without the debugger (${MODIFIER}+Enter)`}
          icon={FlaskConical}
          onClick={runTests}
        >
          {areTestsHidden ? 'Run' : 'Run tests'}
        </Button>
      )}
      {starting && (
        <span role="status" className="flex items-center gap-1.5 text-muted">
          <Spinner /> <span className="max-w-[28vw] truncate">{starting}…</span>
        </span>
      )}
      <span className="flex-1" />
      {server && !format && <SandboxWarning sandbox={server.sandbox} />}
      {!canAct && <ReadOnlyBadge>View only</ReadOnlyBadge>}
      <PeopleMenu />
      <PresentToggle />
      <ThemeToggle />
      {canAct && !format && (
        <IconButton icon={Settings2} label="Session settings" onClick={() => setDialog('setup')} />
      )}
      {student && <HandButton student={student} isCompact />}
      {canAct && !student && (
        <Button look="primary" icon={Share2} onClick={() => setDialog('share')}>
          Share
        </Button>
      )}
      {dialog === 'share' && <ShareDialog onClose={close} />}
      {dialog === 'setup' && (
        <SetupDialog onClose={close} onSaveAsPuzzle={() => setDialog('puzzle')} />
      )}
      {dialog === 'puzzle' && <SaveAsPuzzle onClose={close} />}
    </HeaderBar>
  );
}
