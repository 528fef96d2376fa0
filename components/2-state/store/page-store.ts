import { createStore } from 'zustand';
import type { Actor } from '@/lib/contract/actor';
import type { Suspects } from '@/lib/contract/adi';
import type { Membership } from '@/lib/contract/api';
import type { SessionEvent } from '@/lib/contract/events';
import type { Pin } from '@/lib/contract/pin';
import type { FramePlace, View } from '@/lib/contract/presence';
import type { ServerMessage, TerminalName } from '@/lib/contract/protocol';
import type { AgentChoices } from '@/lib/contract/settings';
import type { FrameView } from '@/lib/contract/trace-views';
import { pathSince } from '@/lib/files/renames';
import { EMPTY_STATE, fold } from '@/lib/history/session-state';
import { afterJump, afterTravel, afterViewing } from './editor-history';
import type { PauseDraft } from './pause-draft';
import { panesFor, placeOfChange, placeOfStop } from './places';
import { applyMessage } from './server-messages';
import {
  initialState,
  isHistoryLoaded,
  type Capabilities,
  type Overlay,
  type PageState,
  type Picture,
  type Place,
  type Preferences,
  type RunChoice,
  type SidePane,
} from './state';

export type PageStore = ReturnType<typeof createPageStore>;

/** The page's one store. Anyone may read it, and only the actions here change it. */
export function createPageStore(membership: Membership, capabilities: Capabilities) {
  const { setState: set, ...reader } = createStore(() => initialState(membership));
  const get = reader.getState;

  /** Opens a file in the editor, under the name that it has at the step shown. */
  function showPlace(place: Place, from?: Place): void {
    const { events } = get().past ?? get();
    const path = place.revision ? pathSince(place.revision, place.path, events) : place.path;
    set({ ...afterJump(get(), { ...place, path }, from), place: { ...place, path } });
  }

  /** Opens a file where it was left, unless a line is given. */
  function openFile(
    path: string,
    { line, takesFocus }: { line?: number; takesFocus?: boolean } = {},
  ): void {
    const left = get().tabs.find((tab) => tab.path === path)?.line;
    const column = takesFocus ? 0 : undefined;
    showPlace({
      path,
      line: line ?? left ?? (takesFocus ? 1 : undefined),
      column,
      isCentred: true,
    });
  }

  function closeFile(path: string): void {
    const { tabs: all, place, viewport } = get();
    const tabs = all.filter((tab) => tab.path !== path);
    const [next] = tabs.toSorted((a, b) => b.seen - a.seen);
    const isShown = (place ?? viewport)?.path === path;
    set({
      tabs,
      ...(isShown && { place: next && { path: next.path, line: next.line, isCentred: true } }),
    });
  }

  /** Shows the session as it was after a step. Without one, shows its newest state. */
  function showStep(wanted?: number): void {
    const { events: all, past } = get();
    const step = wanted ?? (capabilities.liveState ? undefined : all.length);
    if (step === undefined) return set({ past: undefined });
    if (!isHistoryLoaded(all)) return;
    const start = past && past.state.step <= step ? past.state : EMPTY_STATE;
    const events = all.slice(0, step);
    set({ past: { events, state: events.slice(start.step).reduce(fold, start) }, heat: undefined });
  }

  /** As `showStep`, and brings into view what that step did. */
  function goToStep(step?: number): void {
    showStep(step);
    const { events, state } = get().past ?? get();
    const event = events.at(-1);
    const edit =
      event?.type === 'action' && 'diff' in event.data
        ? events.findLast(({ type }) => type === 'files')
        : event;
    const place = (edit?.type === 'files' && placeOfChange(edit)) || placeOfStop(state.debugger);
    if (place) showPlace(place);
    if (event && step !== undefined) set(panesFor(event));
  }

  function showFrame(at: FramePlace, recording = get().state.recording?.id): void {
    const { answer, timeline, recording: shown = get().state.recording?.id } = get().trace;
    const kept = { answer, timeline: shown === recording ? timeline : undefined };
    set({ sidePane: 'trace', trace: { mode: 'frame', recording, at, ...kept } });
  }

  return {
    ...reader,

    // What comes from the server.
    receive: (message: ServerMessage) => set((page) => applyMessage(page, message)),
    prependEvents: (earlier: SessionEvent[]) => set({ events: earlier.concat(get().events) }),
    setAgents: (agents: AgentChoices) => set({ agents }),
    goOffline: () => set({ isOffline: true }),

    // The timeline.
    showStep,
    goToStep,
    setHistoryOpen: (isHistoryOpen: boolean) => set({ isHistoryOpen }),

    // The editor.
    showPlace,
    openFile,
    closeFile,
    travel: (way: 'back' | 'forward') => set(afterTravel(get(), way)),
    setViewport: (viewport: { path: string; line: number }) =>
      set({ viewport, tabs: afterViewing(get(), viewport.path, viewport.line) }),
    restoreWorkspace: (kept: Pick<PageState, 'tabs' | 'place' | 'picture' | 'table'>) => set(kept),
    showExplorer: (explorer: PageState['explorer']) => set({ explorer }),
    updateSearch: (change: Partial<PageState['search']>) =>
      set({ search: { ...get().search, ...change } }),
    searchFor: (change: Partial<PageState['search']>) =>
      set(({ search, searchRequests }) => ({
        explorer: 'search',
        uses: undefined,
        search: { ...search, ...change },
        searchRequests: searchRequests + 1,
      })),
    showUses: (uses: PageState['uses']) => set({ explorer: 'search', uses }),
    setHeat: (heat?: Suspects) => set({ heat }),

    // The panes.
    showPane: (sidePane: SidePane) => set({ sidePane }),
    /** As `showPane`, and a narrow screen scrolls to it. */
    revealPane: (sidePane: SidePane) => set({ sidePane, paneRequests: get().paneRequests + 1 }),
    showTerminal: (terminal: TerminalName) => set({ terminal, picture: undefined }),
    /** `of` makes it a picture of pdb's stop or of the trace's step. */
    showPicture: (picture: Picture, of?: PageState['movedLast']) =>
      set({ picture, table: picture.expression ?? get().table, movedLast: of ?? get().movedLast }),
    closeTable: () => set({ picture: undefined, table: undefined }),
    openOverlay: (overlay: Overlay) => set({ overlay }),
    closeOverlay: () => set({ overlay: undefined }),

    // The trace pane.
    showFrame,
    showNewestRecording: () => set({ trace: { mode: 'calls' } }),
    updateTrace: (change: Partial<View['trace']>) => set({ trace: { ...get().trace, ...change } }),
    setTracedFrame: (tracedFrame?: FrameView) => set({ tracedFrame, movedLast: 'trace' }),
    setPendingSearch: (pendingSearch?: string) => set({ pendingSearch }),

    // Other people.
    setFollowing: (following?: Actor) => set({ following }),
    mirrorPanes: (
      panes: Partial<Pick<View, 'sidePane' | 'terminal' | 'picture' | 'overlay' | 'trace'>>,
    ) => set({ ...panes, table: panes.picture?.expression ?? get().table }),
    setPresenting: (isPresenting: boolean) => set({ isPresenting }),
    setPresentedFor: (presentedFor?: string) => set({ presentedFor }),

    // What this person has chosen or typed.
    restorePreferences: (preferences: Partial<Preferences>) => set(preferences),
    chooseRun: (change: RunChoice) => set({ runChoice: { ...get().runChoice, ...change } }),
    markRead: (readUpTo: number) => set({ readUpTo }),
    setPin: (pin?: Pin) => set({ pin }),
    setUnsent: (box: keyof PageState['unsent'], text: string) =>
      set({ unsent: { ...get().unsent, [box]: text } }),
    editPause: (step: number, draft: PauseDraft) =>
      set({ pauseDrafts: { ...get().pauseDrafts, [step]: draft } }),
  };
}
