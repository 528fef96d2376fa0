import { Mutex } from 'async-mutex';
import * as Y from 'yjs';
import { canAct } from '@/lib/actors';
import type {
  Acknowledgement,
  ClientMessage,
  Live,
  ServerMessage,
  TerminalName,
} from '@/lib/contract/protocol';
import { Refusal } from '@/lib/refusal';
import type { Principal } from '@/server/1-core/principal';
import { runTool } from '@/server/5-tools/run-tool';
import type { Session } from '@/server/7-session/session';
import { ROLE_NEEDED } from '@/server/8-features/access/authenticator';
import type { Policies } from '@/server/8-features/classroom/policy';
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

/** Typing in the editor is not among these, since refusing it would lose it. */
const REFUSED_IN_PAUSED_CLASS = new Set<ClientMessage['type']>(['action', 'keys', 'open-shell']);

/** One page's connection to a session, whatever carries the messages. */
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
    session.workbench.workspace.drafts.on('update', this.sendDraftUpdate);
    this.sendLive(session.live.snapshot());
  }

  close(): void {
    const { live, workspace } = this.session.workbench;
    live.off('change', this.sendLive);
    workspace.drafts.off('update', this.sendDraftUpdate);
    for (const feed of [this.history, this.room, ...this.feeds.values()]) feed.close();
  }

  async receive(message: ClientMessage): Promise<Acknowledgement> {
    const { session } = this;
    const { actor, role } = this.principal;
    if (!canAct(role) && !OPEN_TO_VIEWERS.has(message.type))
      throw new Refusal(ROLE_NEEDED.controller);
    if (REFUSED_IN_PAUSED_CLASS.has(message.type) && session.studentId)
      await this.checks.runExclusive(() =>
        message.type === 'keys'
          ? this.policies.checkMayType(this.principal, session)
          : this.policies.checkNotPaused(this.principal, session),
      );
    if (message.type === 'action' && session.owner)
      await this.checks.runExclusive(() => this.policies.checkNotFull(session));
    switch (message.type) {
      case 'action':
        return {
          result: await runTool(session.workbench, {
            actor,
            tool: message.tool,
            args: message.args,
          }),
        };
      case 'watch-terminal':
        if (canAct(role)) session.keyboards.claimIfFree(message.terminal, actor);
        this.feeds.get(message.terminal)?.close();
        this.feeds.set(
          message.terminal,
          new TerminalFeed(
            session.workbench.terminals[message.terminal],
            this.send,
            message.cursor,
          ),
        );
        break;
      case 'terminal-ack':
        this.feeds.get(message.terminal)?.acknowledge(message.offset);
        break;
      case 'open-shell':
        await session.workbench.shell.open();
        break;
      case 'keys':
        session.keyboards.claimForTyping(message.terminal, actor);
        if (message.terminal === 'pdb') session.pdbPrompt.type(actor, message.text);
        else await session.workbench.shell.type(actor, message.text);
        break;
      case 'resize':
        // A page may send its size just as it loses the keyboard, which is nobody's mistake.
        if (session.keyboards.claimIfFree(message.terminal, actor))
          session.workbench.resize(message.terminal, { cols: message.cols, rows: message.rows });
        break;
      case 'keyboard':
        if (message.move === 'ask' || message.move === 'take')
          session.keyboards[message.move](message.terminal, actor);
        else session.keyboards.answer(message.terminal, actor, message.move === 'give');
        break;
      case 'look':
        session.room.setView(actor, message.view);
        break;
      case 'follow':
        this.room.follow(message.id);
        break;
      case 'cursor':
        session.room.moveCursor(actor, message.cursor);
        break;
      case 'open-draft': {
        const { path } = message;
        const { doc } = await session.workbench.workspace.openDraft(path);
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
        const draft = session.workbench.workspace.drafts.get(message.path);
        if (!draft) throw new Refusal('That file is not open. Reload the page.');
        session.workbench.workspace.rules.checkWritable(message.path);
        draft.applyEdit(message.update, actor, this);
        session.workbench.workspace.drafts.passOn(draft);
        break;
      }
      case 'save':
        await session.workbench.save();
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
