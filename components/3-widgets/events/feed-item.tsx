import clsx from 'clsx';
import { CircleCheck, CircleX, Hand, MessageCircleQuestion, Square } from 'lucide-react';
import { memo, useState, type ReactNode } from 'react';
import { describeExtent } from '@/lib/adi/render';
import { describeCall } from '@/lib/agent/messages';
import { isUnfinished, modelLabel, tokensOf } from '@/lib/agent/runs';
import type { EventOf, SessionEvent } from '@/lib/contract/events';
import { outsideRunOf } from '@/lib/history/session-state';
import { DOUBTFUL_PASSES } from '@/lib/history/solved';
import { gist, newUserTextOf, summarize } from '@/lib/history/summaries';
import { firstLine } from '@/lib/text';
import { Button, Chevron } from '@/components/1-ui/button';
import { useClient, usePage } from '@/components/2-state/context';
import { ActorName } from '../actor-name';
import { LinkedText } from '../links';
import { ActionResult } from './action-result';
import { EditView } from './edit-view';
import { PatchCard } from './patch-card';
import { RunOutputView } from './run-output';
import { Reply } from './thought';

const ENDINGS = {
  solved: { title: 'Solved', icon: CircleCheck, look: 'bg-good/10 text-good' },
  unsolved: { title: 'Not solved', icon: CircleX, look: 'bg-warn/10 text-warn' },
  failed: { title: 'The run failed', icon: CircleX, look: 'bg-bad/8 text-bad' },
  stopped: { title: 'Stopped', icon: Square, look: 'bg-hover' },
  taken: { title: 'On hold', icon: Hand, look: 'bg-hover' },
  asked: { title: 'Your turn', icon: MessageCircleQuestion, look: 'bg-agent/10 text-agent' },
};
/** These tools' results are long, and say little about how the search is going. */
const STARTS_CLOSED = new Set(['view', 'listdir', 'grep', 'eval']);

const ALWAYS_IN_FEED = new Set([
  'run-started',
  'joined',
  'run-ended',
  'run-note',
  'recorded',
  'edited',
  'forked',
  'compared',
]);

export function isInFeed(event: SessionEvent): boolean {
  const isByAgent = event.actor.kind === 'agent';
  // A change to the files has a card of its own, so its tool call needs none.
  if (event.type === 'action')
    return event.tool === 'adi' || (isByAgent && !('diff' in event.data && event.data.diff));
  if (event.type === 'files' || event.type === 'output') return isByAgent;
  if (event.type === 'snapshot' || event.type === 'prompt') return summarize(event) !== undefined;
  if (event.type === 'thought') return event.text.trim() !== '' || tokensOf(event) > 0;
  if (event.type === 'message') return event.toAgent;
  if (event.type === 'resumed') return event.verdict === 'approved';
  return ALWAYS_IN_FEED.has(event.type);
}

export const FeedItem = memo(function FeedItem({ event }: { event: SessionEvent }): ReactNode {
  switch (event.type) {
    case 'run-started': {
      const who = `${modelLabel(event.model)} · ${event.strategy}`;
      const did = !event.continues
        ? `started ${who}`
        : event.instruction
          ? 'to the agent'
          : `let ${who} go on`;
      return <ActorNote event={event} did={did} text={event.instruction} />;
    }
    case 'message':
      return <ActorNote event={event} did="to the agent" text={event.text} />;
    case 'resumed':
    case 'forked':
    case 'joined':
      return <ActorNote event={event} did={summarize(event) ?? ''} />;
    case 'thought':
      return <Reply reply={event} />;
    case 'action':
      return <ActionCard action={event} />;
    case 'prompt':
      return <Prompt text={newUserTextOf(event) ?? ''} />;
    case 'files':
    case 'snapshot':
      return <PatchCard patch={event} />;
    case 'output':
      return <RunOutputView output={event} height="h-40" />;
    case 'edited':
      return <EditView edit={event} />;
    case 'compared':
      return <Comparison event={event} />;
    case 'run-note':
      return <p className="text-xs wrap-anywhere text-warn">{event.text}</p>;
    case 'recorded': {
      const { outcome, warnings } = event.recording;
      const parts = [outcome, describeExtent(event.recording), ...warnings];
      return (
        <p className="text-xs wrap-anywhere text-muted">
          Recorded the run. <LinkedText text={parts.filter(Boolean).join(' ')} />
        </p>
      );
    }
    case 'run-ended':
      return <RunEnd end={event} />;
    default:
      return null;
  }
});

interface ActorNoteProps {
  event: SessionEvent;
  did: string;
  text?: string;
}

function ActorNote({ event, did, text }: ActorNoteProps): ReactNode {
  return (
    <div className="rounded-lg bg-hover px-2.5 py-1.5 wrap-anywhere">
      <ActorName actor={event.actor} /> <span className="text-muted">{did}</span>
      {text && (
        <p className="whitespace-pre-wrap">
          <LinkedText text={text} />
        </p>
      )}
    </div>
  );
}

function Prompt({ text }: { text: string }): ReactNode {
  return (
    <details className="group rounded-lg bg-hover px-2.5 py-1.5">
      <summary className="truncate">
        <span className="font-medium">Prompt</span>{' '}
        <span className="text-muted group-open:hidden">{gist(text)}</span>
      </summary>
      <p className="wrap-anywhere whitespace-pre-wrap">{text}</p>
    </details>
  );
}

export function RunEnd({ end }: { end: EventOf<'run-ended'> }): ReactNode {
  const outsideAgent = usePage(({ state }) => outsideRunOf(state, end.run)?.agent.name);
  const doubt = end.status && !isUnfinished(end) ? DOUBTFUL_PASSES[end.status] : undefined;
  const state = end.status === 'nothing-failed' && doubt ? 'stopped' : end.state;
  const ending = end.awaitsAnswer ? 'asked' : end.takenOver ? 'taken' : state;
  const { title, icon: Icon, look } = ENDINGS[ending];
  return (
    <p className={clsx('flex gap-2 rounded-lg px-2.5 py-1.5 wrap-anywhere', look)}>
      <Icon size={15} aria-hidden className="mt-0.5 shrink-0" />
      <span>
        <strong className="font-semibold">
          {outsideAgent && end.state === 'stopped' ? `${outsideAgent} has ended` : (doubt ?? title)}
          .
        </strong>{' '}
        {end.reason}
      </span>
    </p>
  );
}

function Comparison({ event }: { event: EventOf<'compared'> }): ReactNode {
  const { store } = useClient();
  // A comparison from before a fork cannot be opened in that fork. An imported one can.
  const isOwn = usePage(
    ({ state, events }) =>
      event.step > state.inherited ||
      !events.some(({ type, step }) => type === 'forked' && step > event.step),
  );
  return (
    <div className="flex items-center gap-1.5 rounded-lg bg-hover py-1.5 pr-1.5 pl-2.5">
      <ActorName actor={event.actor} />{' '}
      <span className="mr-auto text-muted">{summarize(event)}</span>
      {isOwn && (
        <Button onClick={() => store.openOverlay({ view: 'comparison', step: event.step })}>
          Open comparison
        </Button>
      )}
    </div>
  );
}

function ActionCard({ action }: { action: EventOf<'action'> }): ReactNode {
  const [open, setOpen] = useState(!action.ok || !STARTS_CLOSED.has(action.tool));
  return (
    <article className="overflow-hidden rounded-lg border">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex w-full items-center gap-1 bg-sunken py-1 pr-2.5 pl-1 text-left text-xs hover:bg-hover"
      >
        <Chevron isOpen={open} />
        <span className="truncate font-mono font-medium">{describeCall(action)}</span>
        <span className="min-w-0 flex-1 truncate pl-1 text-muted">
          {!open && action.tool === 'eval' && firstLine(action.text)}
        </span>
        <ActorName actor={action.actor} />
      </button>
      {open && (
        <div className="border-t">
          <ActionResult action={action} />
        </div>
      )}
    </article>
  );
}
