import type { Actor, Role } from '@/lib/contract/actor';
import type { Suspects } from '@/lib/contract/adi';
import type { Membership } from '@/lib/contract/api';
import type { SessionEvent } from '@/lib/contract/events';
import type { NameMatches } from '@/lib/contract/navigation';
import type { Pin } from '@/lib/contract/pin';
import type { Cursor, Person, View } from '@/lib/contract/presence';
import type { Live, ServerInfo, TerminalName } from '@/lib/contract/protocol';
import type { RunSetup } from '@/lib/contract/runs';
import type { SessionState } from '@/lib/contract/session-state';
import type { AgentChoices } from '@/lib/contract/settings';
import type { FrameView } from '@/lib/contract/trace-views';
import { EMPTY_STATE } from '@/lib/history/session-state';
import { NOTHING_LIVE } from '@/lib/live';
import type { PauseDraft } from './pause-draft';

export type SidePane = View['sidePane'];
export type TraceMode = View['trace']['mode'];
export type Picture = NonNullable<View['picture']>;

export interface Place {
  path: string;
  line?: number;
  /** With a column, the cursor goes there and the editor takes the focus. */
  column?: number;
  /** The columns to select, which leaves the focus where it is. */
  marked?: [from: number, to: number];
  /** The revision that `line` counts in, if not the newest. */
  revision?: string;
  /** Scroll to it even if it is in view. */
  isCentred?: boolean;
  /** The selection to restore, after the file was renamed while someone typed in it. */
  selection?: { anchor: number; head: number };
}

/** What is left out is the server's default, or as in the run that is continued. */
export type RunChoice = Partial<Pick<RunSetup, 'model' | 'strategy' | 'patches'>>;

export type Overlay =
  | { view: 'conversation' | 'new-comparison' | 'connect' }
  | { view: 'comparison'; step: number }
  | { view: 'palette'; text: string };

/** What a session's client can offer. A replay has none of it. */
export interface Capabilities {
  /** The session goes on, so there is a present to return to from a past step. */
  liveState: boolean;
  /** Steps and forks have addresses on a server. */
  links: boolean;
}

/** What the browser keeps across reloads. */
export type Preferences = Pick<PageState, 'runChoice' | 'readUpTo' | 'isPresenting'>;

export interface PageState {
  you: Actor;
  role: Role;
  /** The host, the account that owns the session, or one of its class's staff. */
  isInCharge: boolean;
  server?: ServerInfo;
  agents?: AgentChoices;
  isOffline: boolean;
  /** Why the server has disconnected this page for good. */
  refusal?: string;
  /** The page has the session's state. */
  loaded: boolean;
  /** With no gaps, up to `state`. The oldest arrive a little after the page has loaded. */
  events: SessionEvent[];
  state: SessionState;
  live: Live;
  present: Person[];
  /** By actor id. */
  cursors: Record<string, { actor: Actor; cursor: Cursor | null }>;

  /** Set while the page shows an earlier step. */
  past?: Pick<PageState, 'events' | 'state'>;
  isHistoryOpen: boolean;
  isPresenting: boolean;
  following?: Actor;
  /** Whose session the teacher is showing on this page, as in "Ada's" or "your". */
  presentedFor?: string;
  /** What the next chat message is about. */
  pin?: Pin;
  /** The line in the middle of the editor. */
  viewport?: { path: string; line: number };

  /** A new object each time, so that going to the same place again scrolls to it again. */
  place?: Place;
  /** The files that have been shown, each with its middle line, and a count of when it was last seen. */
  tabs: { path: string; line: number; seen: number }[];
  /** The places that going back and going forward lead to, the nearest last. */
  visited: { back: Place[]; forward: Place[] };
  explorer: 'files' | 'search' | 'outline';
  search: { text: string; within: string; case: boolean; word: boolean; regex: boolean };
  /** Counts the times that someone asked for the search, whose box then takes the focus. */
  searchRequests: number;
  /** Shown in place of the search. */
  uses?: NameMatches & { kind: 'definitions' | 'references'; revision: string };
  /** What shows in the terminal's place. */
  picture?: Picture;
  /** The expression that the Table tab is of. */
  table?: string;
  /** Pictures follow pdb or the trace pane, whichever moved last. */
  movedLast: 'pdb' | 'trace';
  sidePane: SidePane;
  /** Counts the times that someone asked for a pane, which a narrow screen must scroll to. */
  paneRequests: number;
  terminal: TerminalName;
  /** Without a recording of its own, the trace pane shows the newest. */
  trace: View['trace'];
  /** What the trace pane shows, for the editor to show too. */
  tracedFrame?: FrameView;
  /** The `find` or `history` whose answer the trace pane waits for. */
  pendingSearch?: string;
  /** The ranking of suspect lines that the editor's gutter shows. */
  heat?: Suspects;
  /** This person's options for the agent's next run. */
  runChoice: RunChoice;
  /** The step of the last chat message that they have seen. */
  readUpTo: number;
  /** What is half typed in each box, which outlasts a change of pane, a past step and a pause. */
  unsent: { agent: string; chat: string };
  overlay?: Overlay;
  /** Unsent edits, by the step of their pause. The agent pane and the conversation share them. */
  pauseDrafts: Record<number, PauseDraft>;
}

export function initialState({ actor, role }: Pick<Membership, 'actor' | 'role'>): PageState {
  return {
    you: actor,
    role,
    isInCharge: role === 'host',
    isOffline: false,
    loaded: false,
    events: [],
    state: EMPTY_STATE,
    live: NOTHING_LIVE,
    present: [],
    cursors: {},
    isHistoryOpen: false,
    isPresenting: false,
    tabs: [],
    visited: { back: [], forward: [] },
    explorer: 'files',
    search: { text: '', within: '', case: false, word: false, regex: false },
    searchRequests: 0,
    movedLast: 'pdb',
    sidePane: 'tests',
    paneRequests: 0,
    terminal: 'pdb',
    trace: { mode: 'calls' },
    runChoice: {},
    readUpTo: 0,
    unsent: { agent: '', chat: '' },
    pauseDrafts: {},
  };
}

export function isHistoryLoaded(events: SessionEvent[]): boolean {
  return events[0]?.step === 1;
}
