import { useEffect, useState, type ReactNode } from 'react';
import { useStore } from 'zustand';
import { hasRole } from '@/lib/actors';
import type { Membership } from '@/lib/contract/api';
import { Refusal, WaitingPage } from '@/components/1-ui/notice';
import { toastOnError } from '@/components/1-ui/toast-on-error';
import { SessionContext } from '@/components/2-state/context';
import { openLinkedPlace, syncAddressBar } from '@/components/2-state/deep-links';
import { LiveClient } from '@/components/2-state/live-client';
import { persistPreferences, persistWorkspace } from '@/components/2-state/preferences';
import { revealActivity } from '@/components/2-state/reveal-activity';
import { follow, shareViews } from '@/components/4-features/people/following';
import { Header } from './header';
import { SessionScreen } from './screen';

interface ConnectedProps {
  id: string;
  membership: Membership;
  /** The student whose session the teacher is showing to the class. */
  presentedFor?: string;
}

export default function Connected({ id, membership, presentedFor }: ConnectedProps): ReactNode {
  const [client] = useState(() => new LiveClient(id, membership));
  const refusal = useStore(client.store, (page) => page.refusal);
  const loaded = useStore(client.store, (page) => page.loaded);
  const isOffline = useStore(client.store, (page) => page.isOffline);
  useEffect(() => persistPreferences(client), [client]);
  useEffect(() => persistWorkspace(client), [client]);
  useEffect(() => client.connect(), [client]);
  useEffect(() => {
    if (!loaded) return;
    const stops = [revealActivity(client), shareViews(client)];
    // A session that is shown to a class is not the one that the address names.
    if (location.pathname === `/s/${client.id}`) {
      toastOnError(openLinkedPlace(client));
      stops.push(syncAddressBar(client));
    }
    return () => stops.forEach((stop) => stop());
  }, [client, loaded]);

  const teacher = useStore(
    client.store,
    ({ present }) => present.find(({ role }) => hasRole(role, 'owner'))?.actor,
  );
  useEffect(() => client.store.setPresentedFor(presentedFor), [client, presentedFor]);
  useEffect(
    () => void (presentedFor && teacher && follow(client, teacher)),
    [client, presentedFor, teacher],
  );

  if (refusal && presentedFor) return <WaitingPage>Going back to your work…</WaitingPage>;
  if (refusal) return <Refusal title="You are no longer in this session" reason={refusal} />;
  if (!loaded)
    return (
      <WaitingPage>
        {isOffline ? 'The server does not answer. Trying again…' : 'Loading the history…'}
      </WaitingPage>
    );
  return (
    <SessionContext value={client}>
      <SessionScreen header={<Header />} />
    </SessionContext>
  );
}
