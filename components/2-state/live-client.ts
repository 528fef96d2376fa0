import { io, type Socket } from 'socket.io-client';
import { toast } from 'sonner';
import { VISITORS } from '@/lib/actors';
import type { Actor } from '@/lib/contract/actor';
import type { ContenderLinks, Membership } from '@/lib/contract/api';
import { createClient, pathOf, type Client } from '@/lib/contract/client';
import { PROTOCOL_VERSION } from '@/lib/contract/constants';
import type {
  Acknowledgement,
  ActionResult,
  ClientMessage,
  ServerMessage,
} from '@/lib/contract/protocol';
import { messageOf } from '@/lib/refusal';
import { fetchBytes, sendAs } from './access/request';
import { DraftSync } from './draft-sync';
import { backfill } from './history';
import type { PageClient } from './page-client';
import { retryAfterOutage } from './queries';
import { createPageStore, type PageStore } from './store/page-store';

const OFFLINE = 'You are offline, so nothing was sent. The page reconnects by itself.';

/** A session on a server: its events and tools go over a socket, and the rest over HTTP. */
export class LiveClient implements PageClient {
  readonly capabilities = { liveState: true, links: true };
  readonly store: PageStore;
  readonly drafts: DraftSync;
  readonly api: Client<'id'>;
  private readonly socket: Socket;
  private readonly listeners = new Set<(message: ServerMessage) => void>();

  constructor(
    readonly id: string,
    readonly membership: Membership,
    /** By default, the server that the page came from. */
    private readonly origin = '',
  ) {
    this.store = createPageStore(membership, this.capabilities);
    this.api = createClient(sendAs(membership.token, origin), { id });
    this.socket = io(origin || undefined, {
      autoConnect: false,
      forceNew: true,
      // By this, any server of a cluster passes the socket on to the one that has the session.
      query: { session: id },
      transports: ['websocket', 'polling'],
      tryAllTransports: true,
      reconnectionDelay: 300,
      reconnectionDelayMax: 3000,
      auth: (send) =>
        send({
          version: PROTOCOL_VERSION,
          session: id,
          token: membership.token,
          after: this.store.getState().state.step,
          isEmbedded: membership.actor === VISITORS,
        }),
    });
    this.socket.on('messages', (messages: ServerMessage[]) =>
      messages.forEach((message) => this.receive(message)),
    );
    this.socket.on('disconnect', this.store.goOffline);
    this.socket.on('connect_error', ({ message: reason }) =>
      this.socket.active ? this.store.goOffline() : this.store.receive({ type: 'closed', reason }),
    );
    this.drafts = new DraftSync(this);
  }

  connect(): () => void {
    this.socket.connect();
    // The browser knows at once what the socket would take half a minute to find out.
    const drop = (): void => void this.socket.io.engine.close();
    globalThis.addEventListener?.('offline', drop);
    return () => {
      globalThis.removeEventListener?.('offline', drop);
      this.socket.disconnect();
    };
  }

  forContender({ session, viewToken, token = viewToken ?? '' }: ContenderLinks): PageClient {
    return new LiveClient(session, { token, actor: this.store.getState().you, role: 'viewer' });
  }

  listen(listener: (message: ServerMessage) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  send(message: ClientMessage, onAccepted?: () => void): void {
    if (!this.socket.connected) return;
    this.socket.emit('message', message, (reply: Acknowledgement) => {
      if ('error' in reply) toast.error(reply.error, { id: reply.error });
      else onAccepted?.();
    });
  }

  async require(tool: string, args: object = {}): Promise<ActionResult> {
    const result = await this.call(tool, args);
    if (!result.ok) throw new Error(result.text);
    return result;
  }

  act(tool: string, args: object = {}, failure?: 'toast'): void {
    const isShown = ({ data }: ActionResult): boolean =>
      !failure && (tool === 'adi' || (Object.keys(data).length > 0 && !('cancelledBy' in data)));
    const isEndedByYou = ({ data }: ActionResult): boolean => {
      const { cancelledBy, replacedBy } = data as Record<string, Actor | undefined>;
      return (cancelledBy ?? replacedBy)?.id === this.store.getState().you.id;
    };
    this.call(tool, args).then(
      (result) => result.ok || isShown(result) || isEndedByYou(result) || toast.error(result.text),
      (error: unknown) => toast.error(messageOf(error)),
    );
  }

  readFile(revision: string, path: string): Promise<Blob> {
    const route = pathOf('GET /sessions/:id/revisions/:revision/bytes', {
      id: this.id,
      revision,
      query: { path },
    });
    return fetchBytes(this.membership.token, route, this.origin);
  }

  async saveDrafts(): Promise<void> {
    await this.ask({ type: 'save' });
  }

  // Over the socket, not HTTP, so that it arrives after the edits that were typed before it.
  async call(tool: string, args: object): Promise<ActionResult> {
    return (await this.ask({ type: 'action', tool, args })).result as ActionResult;
  }

  private async ask(message: ClientMessage): Promise<{ result?: ActionResult }> {
    if (!this.socket.connected) throw new Error(OFFLINE);
    const reply = (await this.socket.emitWithAck('message', message).catch(() => ({
      error: 'The connection dropped. The history will show whether the command ran.',
    }))) as Acknowledgement;
    if ('error' in reply) throw new Error(reply.error);
    return reply;
  }

  private receive(message: ServerMessage): void {
    this.store.receive(message);
    if (message.type === 'welcome') retryAfterOutage();
    if (message.type === 'snapshot') void backfill(this);
    for (const listener of this.listeners) listener(message);
  }
}
