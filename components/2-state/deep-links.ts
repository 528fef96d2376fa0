import { toast } from 'sonner';
import type { FramePlace } from '@/lib/contract/presence';
import { copyText } from '@/components/1-ui/clipboard';
import { isEmbedded } from '@/components/1-ui/framing';
import { toastOnError } from '@/components/1-ui/toast-on-error';
import { whenHistoryLoaded } from './history';
import type { PageClient } from './page-client';
import type { PageState } from './store/state';

/** Browsers limit how often a page may change its address, and a slider would pass that limit. */
const ADDRESS_DELAY_MS = 150;

type Target =
  { step: number } | { comparison: number } | { recording: string; frame: string; at?: number };

function addressOf(base: string, target?: Target): string {
  const url = new URL(base, location.href);
  for (const [name, value] of Object.entries(target ?? {}))
    if (value !== undefined) url.searchParams.set(name, String(value));
  return url.href;
}

/** A view link that opens at a step or a frame. Whoever is already in the session keeps their role. */
export async function copyLinkTo(client: PageClient, target: Target): Promise<void> {
  const { viewUrl, url, spendsHostKey } = await client.api('GET /sessions/:id/links');
  await copyText(addressOf(viewUrl ?? location.pathname, target));
  const copyControlLink = async (base: string): Promise<void> => {
    await copyText(addressOf(base, target));
    toast.success(
      `Control link copied. Anyone who has it can fork this session, and edit and run it${spendsHostKey ? ", on the host's model key" : ''}.`,
    );
  };
  toast.success(
    viewUrl
      ? 'Link copied. Anyone who has it can watch this session.'
      : 'Link copied. This session has no view link, so it opens only for people who are already in.',
    url
      ? {
          action: { label: 'Let them fork', onClick: () => toastOnError(copyControlLink(url)) },
          duration: 10_000,
        }
      : {},
  );
}

function placeOf({ overlay, past, sidePane, trace, state }: PageState): Target | undefined {
  if (overlay?.view === 'comparison') return { comparison: overlay.step };
  if (past) return { step: past.state.step };
  const { recording = state.recording?.id, at } = trace;
  if (sidePane !== 'trace' || trace.mode !== 'frame' || !recording || !at) return undefined;
  return { recording, frame: at.frame, at: at.step };
}

/** Keeps the address current, so that a reload comes back to the same step, frame or comparison. */
export function syncAddressBar({ store }: PageClient): () => void {
  const addressNow = (): string => addressOf(location.pathname, placeOf(store.getState()));
  let [address, timer] = [addressNow(), 0];
  const stop = store.subscribe(() => {
    if (address === (address = addressNow())) return;
    clearTimeout(timer);
    timer = window.setTimeout(
      () => history.replaceState(null, '', address + (isEmbedded() ? location.hash : '')),
      ADDRESS_DELAY_MS,
    );
  });
  return () => {
    stop();
    clearTimeout(timer);
  };
}

export async function openLinkedPlace(client: PageClient): Promise<void> {
  const query = new URLSearchParams(location.search);
  const [step, frame, recording] = ['step', 'frame', 'recording'].map((name) => query.get(name));
  const comparison = Number(query.get('comparison'));
  const { state } = client.store.getState();
  if (comparison) client.store.openOverlay({ view: 'comparison', step: comparison });
  else if (frame && recording) {
    if (!Object.hasOwn(state.recordings, recording))
      throw new Error('This session has no such recording.');
    const at: FramePlace = { frame, step: Number(query.get('at')) || undefined };
    client.store.showFrame(at, recording);
  } else if (step) {
    if (!/^[1-9]\d*$/.test(step) || Number(step) > state.step)
      throw new Error(
        `The link is to a step that this session does not have. It has ${state.step}.`,
      );
    await whenHistoryLoaded(client);
    client.store.goToStep(Number(step));
    client.store.setHistoryOpen(true);
  }
}
