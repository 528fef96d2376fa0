import { Mutex } from 'async-mutex';
import * as Y from 'yjs';
import { canAct } from '@/lib/actor';
import type { ClientMessage, Live, Reply, ServerMessage, TerminalName } from '@/lib/protocol';
import { Refusal } from '@/lib/refusal';
import type { Principal } from '../access/access';
import type { Policies } from '../classroom/policy';
import { VIEW_ONLY } from '../http/guards';
import type { Session } from '../session/session';
import { act } from '../tools/act';
import { HistoryFeed } from './history-feed';
import { RoomFeed } from './room-feed';
import { TerminalFeed } from './terminal-feed';

/** Every other message changes the session. */
const OPEN_TO_VIEWERS = new Set<ClientMessage['type']>([
  'watch-terminal',
  'terminal-ack',
  'open-draft',
  'follow',
]);

/** Typing in the editor is kept even then, since refusing it would lose it. */
const HELD_BY_A_PAUSE = new Set<ClientMessage['type']>(['action', 'keys', 'open-shell']);

/** One page's link to a session, whatever carries the messages. */
export class Connection {
  private readonly feeds = new Map<TerminalName, TerminalFeed>();
  private readonly drafts = new Set<string>();
  /** Keys must not overtake each other while they are checked. */
  private readonly checks = new Mutex();
  private readonly history: HistoryFeed;
  private readonly room: RoomFeed;

  constructor(
    private readonly session: Session,
    private readonly principal: Principal,
    private readonly send: (message: ServerMessage) => void,
    after: number,
    private readonly policies: Policies,
  ) {
    this.room = new RoomFeed(session.room, principal, send);
    this.history = new HistoryFeed(session.log, send, after);
    session.live.on('change', this.sendLive);
    session.workspace.drafts.on('update', this.sendDraftUpdate);
    this.sendLive(session.live.snapshot());
  }

  close(): void {
    const { live, workspace } = this.session;
    live.off('change', this.sendLive);
    workspace.drafts.off('update', this.sendDraftUpdate);
    for (const feed of [this.history, this.room, ...this.feeds.values()]) feed.close();
  }

  async receive(message: ClientMessage): Promise<Reply> {
    const { session } = this;
    const { actor, role } = this.principal;
    if (!canAct(role) && !OPEN_TO_VIEWERS.has(message.type)) throw new Refusal(VIEW_ONLY);
    if (HELD_BY_A_PAUSE.has(message.type) && session.studentId)
      await this.checks.runExclusive(() => this.policies.checkNotPaused(this.principal, session));
    switch (message.type) {
      case 'action':
        return { result: await act(session, { actor, tool: message.tool, args: message.args }) };
      case 'watch-terminal':
        if (canAct(role)) session.keyboards.claimIfFree(message.terminal, actor);
        this.feeds.get(message.terminal)?.close();
        this.feeds.set(
          message.terminal,
          new TerminalFeed(session.terminals[message.terminal], this.send, message.cursor),
        );
        break;
      case 'terminal-ack':
        this.feeds.get(message.terminal)?.acknowledge(message.offset);
        break;
      case 'open-shell':
        await session.shell.open();
        break;
      case 'keys':
        await session.type(actor, message.terminal, message.text);
        break;
      case 'resize':
        // A page may send its size just as it loses the keyboard, which is nobody's mistake.
        if (session.keyboards.claimIfFree(message.terminal, actor))
          session.resize(message.terminal, { cols: message.cols, rows: message.rows });
        break;
      case 'keyboard':
        if (message.move === 'ask' || message.move === 'take')
          session.keyboards[message.move](message.terminal, actor);
        else session.keyboards.answer(message.terminal, actor, message.move === 'give');
        break;
      case 'look':
        session.room.look(actor, message.view);
        break;
      case 'follow':
        this.room.follow(message.id);
        break;
      case 'cursor':
        session.room.moveCursor(actor, message.cursor);
        break;
      case 'open-draft': {
        const { path } = message;
        const { doc } = await session.workspace.openDraft(path);
        this.drafts.add(path);
        this.send({
          type: 'draft-state',
          path,
          update: Y.encodeStateAsUpdate(doc),
          vector: Y.encodeStateVector(doc),
        });
        break;
      }
      case 'draft-update': {
        const draft = session.workspace.drafts.get(message.path);
        if (!draft) throw new Refusal('That file is not open. Reload the page.');
        session.workspace.rules.checkWritable(message.path);
        draft.applyEdit(message.update, actor, this);
        session.workspace.drafts.passOn(draft);
        break;
      }
      case 'save':
        await session.save();
        break;
    }
    return {};
  }

  private readonly sendLive = (live: Live): void =>
    this.send({ type: 'live', live, now: Date.now() });

  private readonly sendDraftUpdate = (path: string, update: Uint8Array, origin: unknown): void => {
    if (origin !== this && this.drafts.has(path)) this.send({ type: 'draft-update', path, update });
  };
}
