import { createContext, useContext, useMemo, type SetStateAction } from 'react';
import { useStore } from 'zustand';
import { canAct } from '@/lib/actors';
import type { EventOf, SessionEvent } from '@/lib/contract/events';
import { describeActivity, NOTHING_LIVE } from '@/lib/live';
import { withoutTokens } from './hidden-tokens';
import type { PageClient } from './page-client';
import type { PageState } from './store/state';

export const SessionContext = createContext<PageClient | undefined>(undefined);
/** Below `<IgnorePast value>`, components see the newest state even while a past step is shown. */
export const IgnorePast = createContext(false);

/** True while a teacher has paused the class, which makes a student's page read-only. */
export const ClassPaused = createContext(false);

const pastPages = new WeakMap<PageState, PageState>();

/** The page as it was at the step that it shows. The past is read-only, so the role is viewer. */
function shown(page: PageState): PageState {
  if (!page.past) return page;
  const then = pastPages.get(page) ?? { ...page, ...page.past, live: NOTHING_LIVE, role: 'viewer' };
  pastPages.set(page, then);
  return then;
}

export function useClient(): PageClient {
  const client = useContext(SessionContext);
  if (!client) throw new Error('This component belongs inside a session.');
  return client;
}

export function usePage<T>(select: (page: PageState) => T): T {
  const isNow = useContext(IgnorePast);
  return useStore(useClient().store, (page) => select(withoutTokens(isNow ? page : shown(page))));
}

export function useCanAct(): boolean {
  const isPaused = useContext(ClassPaused);
  return usePage(({ role }) => canAct(role)) && !isPaused;
}

/** As `useState`, for the unsent text of the chat's or the agent's input. */
export function useUnsent(
  box: keyof PageState['unsent'],
): [string, (change: SetStateAction<string>) => void] {
  const { store } = useClient();
  const set = (change: SetStateAction<string>): void =>
    store.setUnsent(
      box,
      typeof change === 'string' ? change : change(store.getState().unsent[box]),
    );
  return [usePage(({ unsent }) => unsent[box]), set];
}

/** The events of one type, up to the step shown. */
export function useEventsOf<Type extends SessionEvent['type']>(type: Type): EventOf<Type>[] {
  const events = usePage((page) => page.events);
  return useMemo(
    () => events.filter((event): event is EventOf<Type> => event.type === type),
    [events, type],
  );
}

/** Whether anyone is running this tool right now. */
export function useIsBusy(tool: string): boolean {
  return usePage(({ live }) => live.activities.some(({ kind }) => kind === tool));
}

/** While the sandbox starts, or gets its packages. */
export function useSandboxProgress(): string | undefined {
  return usePage(({ live }) => {
    const activity = live.activities.findLast(({ kind }) => kind === 'sandbox');
    return activity && describeActivity(activity);
  });
}

/** False for a trajectory that was read from a file, in which there is nothing to run. */
export function useHasProgram(): boolean {
  return usePage(({ state }) => state.setup.trajectory === undefined);
}
