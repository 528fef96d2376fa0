import type { ContenderLinks, Membership } from '@/lib/contract/api';
import type { Client } from '@/lib/contract/client';
import type { ActionResult, ClientMessage, ServerMessage } from '@/lib/contract/protocol';
import { DraftSync } from './draft-sync';
import type { PageStore } from './store/page-store';
import type { Capabilities } from './store/state';

/** What components know of a session, whether it is on a server or in an exported replay. */
export interface PageClient {
  readonly id: string;
  readonly membership: Membership;
  readonly capabilities: Capabilities;
  readonly store: PageStore;
  readonly drafts: Pick<DraftSync, 'open' | 'hasUnsent'>;
  /** The HTTP API, with this session's id filled in. */
  readonly api: Client<'id'>;

  /** Returns a function that disconnects. */
  connect(): () => void;
  /** A client for one of the forks in a comparison. */
  forContender(contender: ContenderLinks): PageClient;
  /** Each connection starts with a `welcome`, after which a listener must subscribe again. */
  listen(listener: (message: ServerMessage) => void): () => void;
  /** Dropped while offline, so it is for messages that are sent again after a reconnect. */
  send(message: ClientMessage, onAccepted?: () => void): void;
  /** Call it before a request that reads the files, which could overtake edits on the socket. */
  saveDrafts(): Promise<void>;

  /** A file as it is stored. */
  readFile(revision: string, path: string): Promise<Blob>;

  /** Runs a tool, and gives its result even if the tool failed. */
  call(tool: string, args: object): Promise<ActionResult>;
  /** Runs a tool, and throws unless it succeeded. */
  require(tool: string, args?: object): Promise<ActionResult>;
  /** Runs a tool for a button. A failure that no pane shows is a toast; with `toast`, any is. */
  act(tool: string, args?: object, failure?: 'toast'): void;
}
