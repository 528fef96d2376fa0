import type { PageClient } from './page-client';
import type { Preferences } from './store/state';

const PRESENTING = 'sidestep.presenting';
const keyFor = (session: string): string => `sidestep.choices.${session}`;

function storedPreferences(session: string): Partial<Preferences> {
  return JSON.parse(localStorage.getItem(keyFor(session)) ?? '{}') as Partial<Preferences>;
}

/**
 * Keeps what a person has chosen across reloads, and alike in all their tabs. Presentation mode is
 * stored for all sessions, so that a tab that opens on a projector shows no link.
 */
export function persistPreferences({ id, store }: PageClient): () => void {
  let isLoading = false;
  const load = (): void => {
    isLoading = true;
    store.restorePreferences({
      ...storedPreferences(id),
      isPresenting: localStorage.getItem(PRESENTING) === 'true',
    });
    isLoading = false;
  };
  load();
  addEventListener('storage', load);
  const stopSaving = store.subscribe(({ runChoice, readUpTo, isPresenting }, before) => {
    if (isLoading) return;
    if (runChoice !== before.runChoice || readUpTo !== before.readUpTo)
      localStorage.setItem(keyFor(id), JSON.stringify({ runChoice, readUpTo }));
    if (isPresenting !== before.isPresenting)
      localStorage.setItem(PRESENTING, String(isPresenting));
  });
  return () => {
    removeEventListener('storage', load);
    stopSaving();
  };
}

/** Keeps the open files and the open picture across reloads, for this browser tab alone. */
export function persistWorkspace({ id, store }: PageClient): () => void {
  const key = `sidestep.workspace.${id}`;
  const kept = sessionStorage.getItem(key);
  if (kept) store.restoreWorkspace(JSON.parse(kept));
  const keep = (): void => {
    const { tabs, viewport, picture, table } = store.getState();
    const place = tabs.length > 1 && viewport ? { ...viewport, isCentred: true } : undefined;
    sessionStorage.setItem(key, JSON.stringify({ tabs, place, picture, table }));
  };
  addEventListener('pagehide', keep);
  return () => removeEventListener('pagehide', keep);
}

export function copyPreferences(from: string, fork: string): void {
  localStorage.setItem(keyFor(fork), JSON.stringify(storedPreferences(from)));
}
