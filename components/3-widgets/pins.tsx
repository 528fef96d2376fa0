import { MessageSquarePlus } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { describePin } from '@/lib/chat';
import type { EventOf } from '@/lib/contract/events';
import type { Pin } from '@/lib/contract/pin';
import { IconButton } from '@/components/1-ui/button';
import { useCanAct, useClient, usePage } from '@/components/2-state/context';
import type { PageClient } from '@/components/2-state/page-client';
import { ActorName } from './actor-name';
import { LinkButton, PlaceLink } from './links';

export function useMessages(): EventOf<'message'>[] {
  const events = usePage((page) => page.events);
  return useMemo(() => events.filter((event) => event.type === 'message'), [events]);
}

/** Opens the chat, with the next message attached to what `pin` gives. */
export function CommentButton({
  on,
  pin,
}: {
  on: string;
  pin(client: PageClient): Pin | Promise<Pin>;
}): ReactNode {
  const client = useClient();
  const open = async (): Promise<void> => {
    client.store.setPin(await pin(client));
    client.store.revealPane('chat');
  };
  return (
    useCanAct() && (
      <IconButton
        icon={MessageSquarePlus}
        label={`Comment on this ${on}`}
        action={open}
        className="text-muted"
      />
    )
  );
}

export function PinLink({ pin }: { pin: Pin }): ReactNode {
  const client = useClient();
  if ('path' in pin) return <PlaceLink {...pin} />;
  const open = (): void => {
    if ('frame' in pin) return client.store.showFrame({ frame: pin.frame }, pin.recording);
    client.store.goToStep(pin.step);
    client.store.setHistoryOpen(true);
    client.store.showPane('chat');
  };
  return <LinkButton onClick={open}>{describePin(pin)}</LinkButton>;
}

/** The comments on one step or frame, where that is shown. */
export function Comments({ on }: { on(pin: Pin): boolean }): ReactNode {
  const comments = useMessages().filter(({ pin }) => pin && on(pin));
  return (
    comments.length > 0 && (
      <ul
        aria-label="Comments"
        tabIndex={0}
        className="max-h-24 shrink-0 space-y-0.5 overflow-y-auto border-b bg-hover px-3 py-1.5"
      >
        {comments.map(({ step, actor, text }) => (
          <li key={step} className="wrap-anywhere">
            <ActorName actor={actor} /> {text}
          </li>
        ))}
      </ul>
    )
  );
}
