import clsx from 'clsx';
import { CirclePause, Presentation, Users } from 'lucide-react';
import { useContext, type ReactNode } from 'react';
import { Button } from '@/components/1-ui/button';
import { ClassPaused, useClient, usePage } from '@/components/2-state/context';
import { LINK } from '@/components/3-widgets/links';

export function PauseBanner({ className }: { className: string }): ReactNode {
  return (
    useContext(ClassPaused) && (
      <p role="alert" className={clsx(className, 'bg-warn/15 py-2 font-medium')}>
        <CirclePause size={17} aria-hidden className="shrink-0 text-warn" /> The teacher has paused
        the class. You can read meanwhile, and your work is kept.
      </p>
    )
  );
}

/** Shown while the teacher presents a session, both to the class and to its owner. */
export function PresentationBanner({ className }: { className: string }): ReactNode {
  const whose = usePage((page) => page.presentedFor);
  const isOwn = usePage(({ live, role }) => live.isPresented && role === 'controller');
  if (!whose && !isOwn) return null;
  return (
    <p
      role="status"
      className={clsx(className, 'py-1', whose ? 'bg-accent/8' : 'bg-warn/15 font-medium')}
    >
      <Presentation size={15} aria-hidden className="shrink-0" />
      {whose
        ? `The teacher is showing ${whose} session to the class. Your own work is kept.`
        : 'The teacher is showing your session to the class. Everyone sees what you do here.'}
    </p>
  );
}

/** For the teacher, in a student's session. */
export function TeacherBanner({ className }: { className: string }): ReactNode {
  const client = useClient();
  const { inClass, isPresented } = usePage(({ live }) => live);
  const isTeacher = usePage(({ isInCharge }) => isInCharge);
  const mayPresent = usePage(({ role }) => role !== 'controller');
  if (!inClass || !isTeacher) return null;
  const { code, student } = inClass;
  const toggle = (): Promise<unknown> =>
    client.api('PATCH /classes/:code', {
      code,
      body: { presenting: isPresented ? null : client.id },
    });
  const Icon = isPresented ? Presentation : Users;
  return (
    <div
      role="status"
      className={clsx(className, 'flex-wrap py-1', isPresented ? 'bg-accent/8' : 'bg-surface')}
    >
      <Icon size={15} aria-hidden className="shrink-0" />
      <span className="mr-2">
        <strong className="font-semibold">{student}’s work.</strong>{' '}
        {isPresented
          ? 'The class is watching, and follows you.'
          : 'What you do here is recorded as yours.'}
      </span>
      {mayPresent && (
        <Button action={toggle} className="h-6!">
          {isPresented ? 'Stop presenting' : 'Present to the class'}
        </Button>
      )}
      <a href={`/teach/${code}`} className={clsx(LINK, 'ml-2')}>
        Dashboard
      </a>
    </div>
  );
}
