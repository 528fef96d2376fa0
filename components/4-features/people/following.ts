import { toast } from 'sonner';
import { canAct } from '@/lib/actors';
import type { Actor } from '@/lib/contract/actor';
import type { View } from '@/lib/contract/presence';
import type { PageClient } from '@/components/2-state/page-client';
import type { PageState } from '@/components/2-state/store/state';

const SHARE_MS = 100;

export function follow(client: PageClient, actor?: Actor): void {
  client.store.setFollowing(actor);
  client.send({ type: 'follow', id: actor?.id ?? null });
}

/** Sends this page's view to the others, and mirrors the view of the person being followed. */
export function shareViews(client: PageClient): () => void {
  const { store } = client;
  let [shared, applied] = ['', {} as Partial<View>];
  let timer: ReturnType<typeof setTimeout> | undefined;
  const share = (): void => {
    timer = undefined;
    const page = store.getState();
    const view = viewOf(page);
    if (JSON.stringify(view) === shared || !canAct(page.role)) return;
    shared = JSON.stringify(view);
    client.send({ type: 'look', view });
  };
  const apply = (view: View): void => {
    const { path, line, sidePane, terminal, picture, trace, overlay, step } = view;
    const hasChanged = (key: keyof View): boolean =>
      JSON.stringify(view[key]) !== JSON.stringify(applied[key]);
    store.mirrorPanes({
      sidePane,
      terminal,
      picture,
      overlay,
      ...(hasChanged('trace') && { trace }),
    });
    if (step !== store.getState().past?.state.step) store.showStep(step);
    if (path && (hasChanged('path') || hasChanged('line')))
      client.store.showPlace({ path, line, isCentred: true });
    applied = view;
  };

  share();
  const stops = [
    store.subscribe((page, before) => {
      timer ??= setTimeout(share, SHARE_MS);
      if (page.following !== before.following) applied = {};
    }),
    client.listen((message) => {
      const { following } = store.getState();
      if (message.type === 'view' && message.id === following?.id) apply(message.view);
      if (message.type === 'welcome') {
        shared = '';
        share();
        if (following) follow(client, following);
      }
    }),
    store.subscribe(announceKeyboard),
  ];
  return () => {
    clearTimeout(timer);
    for (const stop of stops) stop();
  };
}

function viewOf({ viewport, sidePane, terminal, picture, trace, past, overlay }: PageState): View {
  const shared =
    overlay?.view === 'comparison'
      ? overlay
      : overlay?.view === 'conversation'
        ? ({ view: overlay.view } as const)
        : undefined;
  return {
    ...viewport,
    sidePane,
    terminal,
    picture,
    trace,
    step: past?.state.step,
    overlay: shared,
  };
}

function announceKeyboard({ live, you }: PageState, before: PageState): void {
  for (const name of ['pdb', 'shell'] as const) {
    const [now, was] = [live.keyboards[name], before.live.keyboards[name]];
    if (!now.holder || !was.holder || now.holder.id === was.holder.id) continue;
    const hadAsked = was.asking.some(({ id }) => id === you.id);
    if (was.holder.id === you.id) toast.info(`${now.holder.name} has the ${name} keyboard now.`);
    else if (now.holder.id === you.id && hadAsked) toast.info(`You have the ${name} keyboard.`);
  }
}
