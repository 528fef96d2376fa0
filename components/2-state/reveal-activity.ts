import { EditorView } from '@codemirror/view';
import { flushSync } from 'react-dom';
import { toast } from 'sonner';
import { canAct } from '@/lib/actors';
import type { Suspects } from '@/lib/contract/adi';
import type { DebuggerState } from '@/lib/contract/debugger';
import type { FileChange, SessionEvent } from '@/lib/contract/events';
import { positionOf } from '@/lib/debugger';
import { renamesIn } from '@/lib/files/renames';
import { activeRun } from '@/lib/history/session-state';
import { hasFailed } from '@/lib/running/test-results';
import { focusTerminal } from '@/components/1-ui/terminal-focus';
import type { PageClient } from './page-client';
import { loadAgents } from './session-queries';
import { placeOfChange, placeOfStop } from './store/places';

/** Brings into view what happens in the session: each stop, an agent's run, an agent's edit. */
export function revealActivity(client: PageClient): () => void {
  const { store } = client;
  const { state, role, events, live } = store.getState();
  let lastStop = '';
  const showStop = (now: DebuggerState): void => {
    const key = JSON.stringify(positionOf(now)) ?? '';
    const place = placeOfStop(now);
    // A command that stays in place, such as `p x`, must not pull the editor away from a reader.
    if (place && key !== lastStop) client.store.showPlace(place);
    lastStop = key;
  };
  // Someone who has gone on to write elsewhere keeps the focus when their program asks for input.
  let isWriting = false;
  const watching = new AbortController();
  const options = { capture: true, signal: watching.signal };
  addEventListener(
    'keydown',
    ({ key }) => (isWriting = !/^F\d+$/.test(key) && isInText()),
    options,
  );
  addEventListener('pointerdown', () => (isWriting = false), options);
  const react = (event: SessionEvent): void => {
    if (event.type === 'notice')
      toast[event.actor.kind === 'system' ? 'warning' : 'info'](event.text);
    if (event.type === 'action' && 'suspects' in event.data) store.setHeat(event.data as Suspects);
    const { past, following, you, agents, sidePane, trace, state: now } = store.getState();
    const isOwnRun = event.type === 'action' && event.tool === 'eval' && event.actor.id === you.id;
    if ((isOwnRun && agents?.refusal) || event.type === 'run-ended') refreshAgents();
    if (event.type === 'files' && !past) followRename(client, event.changes);
    const asksYou =
      event.type === 'debugger' && event.debugger.state === 'input' && event.actor.id === you.id;
    if (asksYou && !past && !isWriting && !document.querySelector('[role=dialog]')) {
      flushSync(() => store.showTerminal('pdb'));
      focusTerminal('pdb');
    }
    if (past || following) return;
    if (event.type === 'debugger') showStop(event.debugger);
    // As its window would, a figure comes to the front, though not over a terminal that is in use.
    if (event.type === 'output' && event.source === 'pdb' && event.figures.length && !isInText())
      store.showPicture({ view: 'output' });
    if (event.type === 'action' && event.tool === 'eval' && !isInText())
      showLastEditOrFailure(client);
    if (event.type === 'checked' && !activeRun(now)) client.store.showPane('tests');
    if (event.type === 'recorded') {
      store.setHeat(undefined);
      // Someone who is reading a call stays in its recording.
      if (sidePane !== 'trace' || trace.mode !== 'frame') store.showNewestRecording();
    }
    const isTyping = document.activeElement?.closest('.cm-editor, [data-chat]');
    if (isAgentWork(event) && !document.activeElement?.closest('[data-chat]'))
      client.store.showPane('agent');
    const change = event.type === 'files' && event.actor.kind === 'agent' && placeOfChange(event);
    if (change && !isTyping) client.store.showPlace(change);
  };
  let agentHasActed = events.some(
    ({ actor, type }) => actor.kind === 'agent' && type !== 'created',
  );
  const isAgentWork = ({ type, actor }: SessionEvent): boolean => {
    const isFirst = actor.kind === 'agent' && !agentHasActed;
    agentHasActed ||= isFirst;
    return isFirst || type === 'run-started' || type === 'joined' || type === 'paused';
  };

  // The host may have set up a model in another tab. If this fails, the old list stays.
  const refreshAgents = (): void => void loadAgents(client).catch(() => {});
  refreshAgents();
  addEventListener('focus', refreshAgents, { signal: watching.signal });
  showStop(state.debugger);
  showLastEditOrFailure(client);
  if (agentHasActed) client.store.showPane('agent');
  // A new session starts by showing what is wrong. A second page must not restart that test run.
  const isTesting = live.activities.some(({ kind }) => kind === 'eval');
  const isNew = events.every(({ type }) => type === 'created' || type === 'notice');
  // With hidden tests, the command is a whole suite that takes long and shows nothing.
  if (isNew && canAct(role) && !isTesting && state.setup.benchmark?.tests !== 'hidden')
    client.act('eval', { untilListening: true });
  // Such as what a clone left out, which was said before any page was there.
  if (isNew) for (const event of events) if (event.type === 'notice') toast.info(event.text);
  const stopListening = client.listen((message) => {
    if (message.type === 'events') message.events.forEach(react);
    if (message.type === 'welcome') refreshAgents();
  });
  return () => {
    stopListening();
    watching.abort();
  };
}

/** Opens a project with folders at its last edit or its failure, since its first file is arbitrary. */
function showLastEditOrFailure(client: PageClient): void {
  const { place, events, state } = client.store.getState();
  if (place) return;
  const edit = events.findLast((event) => event.type === 'files');
  const { tests = [], crash, revision } = state.evaluation ?? {};
  const { file, line } = tests.find(hasFailed) ?? crash ?? {};
  const found =
    (edit && placeOfChange(edit)) ?? (file ? { path: file, line, revision } : undefined);
  if (found?.path.includes('/')) client.store.showPlace(found);
}

function isInText(): boolean {
  return document.activeElement?.matches('input, textarea, [contenteditable=true]') ?? false;
}

/** If the open file is among the renamed, opens it under its new name, where the reader was. */
function followRename(client: PageClient, changes: FileChange[]): void {
  const { place, viewport } = client.store.getState();
  const open = place?.path ?? viewport?.path ?? '';
  const path = renamesIn(changes).get(open);
  if (path === undefined) return;
  const focused = document.activeElement?.closest<HTMLElement>('.cm-editor');
  const range = focused && EditorView.findFromDOM(focused)?.state.selection.main;
  const line = viewport?.path === open ? viewport.line : undefined;
  client.store.showPlace(
    range
      ? { path, selection: { anchor: range.anchor, head: range.head } }
      : { path, line, isCentred: true },
  );
}
