import headless from '@xterm/headless';
import { io } from 'socket.io-client';
import { expect, onTestFinished } from 'vitest';
import * as Y from 'yjs';
import { PROTOCOL_VERSION } from '@/lib/contract/constants';

/** What a browser does, over a real socket: it joins by name, and keeps terminals and drafts. */
export class PageClient {
  events = [];
  messages = [];
  /** A slow page is one that does not acknowledge. */
  acknowledges = true;
  terminals = { pdb: newScreen(), shell: newScreen() };
  private docs = new Map();
  private socket;

  static async join(session, name = 'Ada', linkToken = session.links.token) {
    const { token } = await session.api.as(linkToken).call('POST', '/credentials', { name });
    const page = new PageClient(session.api.url, session.links.id, token);
    await page.connect();
    return page;
  }

  constructor(
    public url,
    readonly session,
    readonly token,
  ) {
    onTestFinished(() => this.disconnect());
  }

  async connect() {
    const auth = {
      version: PROTOCOL_VERSION,
      session: this.session,
      token: this.token,
      after: this.events.at(-1)?.step ?? 0,
    };
    this.socket = io(this.url, {
      auth,
      query: { session: this.session },
      transports: ['websocket'],
      reconnection: false,
      forceNew: true,
    });
    this.socket.on('messages', (messages) => messages.forEach((message) => this.receive(message)));
    await new Promise((resolve, reject) =>
      this.socket.once('connect', resolve).once('connect_error', reject),
    );
    for (const [terminal, { cursor }] of Object.entries(this.terminals)) {
      await this.send({ type: 'watch-terminal', terminal, cursor });
    }
    for (const path of this.docs.keys()) await this.send({ type: 'open-draft', path });
  }

  disconnect() {
    this.socket?.off('messages').disconnect();
  }

  send(message) {
    return this.socket.emitWithAck('message', message);
  }

  /** The newest message of a type. */
  last(type) {
    return this.messages.findLast((message) => message.type === type);
  }

  type(text, terminal = 'pdb') {
    return this.send({ type: 'keys', terminal, text });
  }

  /** The screen and its scrollback, with wrapped rows joined. */
  screen(terminal = 'pdb') {
    const buffer = this.terminals[terminal].emulator.buffer.active;
    let text = '';
    for (let row = 0; row < buffer.length; row++) {
      const line = buffer.getLine(row);
      text += (line.isWrapped || row === 0 ? '' : '\n') + line.translateToString(true);
    }
    return text.trimEnd();
  }

  lastLine(terminal = 'pdb') {
    return this.screen(terminal).split('\n').at(-1);
  }

  sees(text, terminal = 'pdb') {
    const polled = expect.poll(() => this.screen(terminal));
    return typeof text === 'string' ? polled.toContain(text) : polled.toMatch(text);
  }

  async openDraft(path) {
    this.docs.set(path, new Y.Doc());
    await this.send({ type: 'open-draft', path });
    return this.docs.get(path).getText();
  }

  /** Types in the editor. While disconnected, the edit stays in the page. */
  async edit(path, change) {
    const doc = this.docs.get(path);
    const before = Y.encodeStateVector(doc);
    change(doc.getText());
    if (this.socket.connected)
      return this.send({ type: 'draft-update', path, update: Y.encodeStateAsUpdate(doc, before) });
  }

  private receive(message) {
    this.messages.push(message);
    const screen = this.terminals[message.terminal];
    if (message.type === 'snapshot') this.events = message.events;
    if (message.type === 'events') this.events.push(...message.events);
    if (message.size) screen.emulator.resize(message.size.cols, message.size.rows);
    if (message.type === 'terminal-snapshot') {
      screen.cursor = { epoch: message.epoch, offset: message.offset };
      screen.emulator.write(`\x1bc${message.text}`);
    }
    if (message.type === 'terminal-output') {
      expect(message.offset, 'terminal output has no gap and no repeat').toBe(screen.cursor.offset);
      screen.cursor.offset += message.text.length;
      screen.raw += message.text;
      screen.emulator.write(message.text);
    }
    if (screen?.cursor && this.acknowledges) {
      this.socket.emit('message', {
        type: 'terminal-ack',
        terminal: message.terminal,
        offset: screen.cursor.offset,
      });
    }
    if (message.type === 'draft-state' || message.type === 'draft-update') {
      const doc = this.docs.get(message.path);
      if (!doc) return;
      Y.applyUpdate(doc, message.update);
      const unsent = message.vector && Y.encodeStateAsUpdate(doc, message.vector);
      if (unsent)
        this.socket.emit('message', { type: 'draft-update', path: message.path, update: unsent });
    }
  }
}

function newScreen() {
  return {
    emulator: new headless.Terminal({ allowProposedApi: true, scrollback: 5000 }),
    cursor: undefined,
    raw: '',
  };
}
