import clsx from 'clsx';
import { GitCompareArrows } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { SessionEvent } from '@/lib/contract/events';
import { newUserTextOf, summarize } from '@/lib/history/summaries';
import { Button } from '@/components/1-ui/button';
import { Changes } from '@/components/1-ui/diff';
import { usePage } from '@/components/2-state/context';
import { ActorName } from '@/components/3-widgets/actor-name';
import { ActionResult } from '@/components/3-widgets/events/action-result';
import { FeedItem } from '@/components/3-widgets/events/feed-item';
import { UndoButton } from '@/components/3-widgets/events/patch-card';
import { ResponseView } from '@/components/3-widgets/events/response';
import { RunOutputView } from '@/components/3-widgets/events/run-output';
import { Output } from '@/components/3-widgets/links';
import { Comments } from '@/components/3-widgets/pins';
import { RevisionDiff } from '@/components/3-widgets/revision-diff';
import { StepActions } from './step-actions';

export function StepDetail({ event }: { event: SessionEvent }): ReactNode {
  const isPast = usePage(({ past }) => past !== undefined);
  const revision = usePage(({ past, state }) => (past?.state ?? state).revision);
  /** The step that others are compared with. */
  const [base, setBase] = useState<{ step: number; revision: string }>();
  const here = { step: event.step, revision };
  const [from, to] = base && base.step > here.step ? [here, base] : [base, here];
  return (
    <div role="region" aria-label="Selected step" className="flex min-h-0 min-w-0 flex-col">
      <div className="flex h-[2.3125rem] shrink-0 items-center gap-1 border-b pr-1 pl-2.5 text-xs">
        <h2 className="mr-auto flex min-w-0 items-center gap-2">
          <span className="shrink-0 text-muted">Step {event.step}</span>
          <ActorName actor={event.actor} />
        </h2>
        {event.type === 'files' && <UndoButton step={event.step} />}
        <Button
          hint="Then choose another step, to see how the files differ between the two."
          look="quiet"
          icon={GitCompareArrows}
          aria-pressed={base !== undefined}
          onClick={() => setBase(base ? undefined : here)}
          className={clsx(base && 'bg-hover')}
        >
          {base ? `Comparing with ${base.step}` : 'Compare'}
        </Button>
        {!isPast && <StepActions step={event.step} />}
      </div>
      <Comments on={(pin) => 'step' in pin && pin.step === event.step} />
      <div key={event.step} tabIndex={0} className="min-h-0 flex-1 overflow-y-auto">
        {!from ? (
          <Body event={event} />
        ) : from.step === to.step ? (
          <p className="p-2.5 text-muted">Choose another step.</p>
        ) : (
          <RevisionDiff from={from.revision} to={to.revision} />
        )}
      </div>
    </div>
  );
}

function Body({ event }: { event: SessionEvent }): ReactNode {
  switch (event.type) {
    case 'action':
      return <ActionResult action={event} />;
    case 'files':
    case 'snapshot':
      return <Changes changes={event.changes} named />;
    case 'debugger':
      return <Output text={event.output?.trim() || '(no output)'} />;
    case 'output':
      return (
        <div className="p-2.5">
          <RunOutputView output={event} height="h-36" />
        </div>
      );
    case 'response':
      return <ResponseView response={event} />;
    case 'created':
      return <Output text={[event.setup.title, event.setup.run].join('\n')} />;
    case 'prompt':
      return <Output text={newUserTextOf(event) ?? ''} />;
    case 'message':
    case 'hint':
      return <p className="p-2.5 wrap-anywhere whitespace-pre-wrap">{event.text}</p>;
    case 'notice':
    case 'paused':
    case 'checked':
      return <p className="p-2.5">{summarize(event)}</p>;
    default:
      return (
        <div className="p-2.5">
          <FeedItem event={event} />
        </div>
      );
  }
}
