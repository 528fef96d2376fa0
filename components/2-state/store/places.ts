import type { DebuggerState } from '@/lib/contract/debugger';
import type { EventOf, SessionEvent } from '@/lib/contract/events';
import { positionOf } from '@/lib/debugger';
import type { PageState, Place } from './state';

export function placeOfStop(now: DebuggerState): Place | undefined {
  const position = positionOf(now);
  return position && now.state === 'paused'
    ? { path: position.file, line: position.line, revision: now.revision }
    : undefined;
}

export function placeOfChange({ changes, revision }: EventOf<'files'>): Place | undefined {
  const change = changes.find(({ status }) => status !== 'removed');
  const [, start, context = ''] = /^@@ \S+ \+(\d+).*\n((?: .*\n)*)/m.exec(change?.diff ?? '') ?? [];
  const line = start === undefined ? undefined : Number(start) + context.split('\n').length - 1;
  return change && { path: change.path, line, revision };
}

/** The side pane and the terminal in which an event shows. */
export function panesFor(event: SessionEvent): Partial<PageState> {
  const tool = event.type === 'action' ? event.tool : undefined;
  const isInShell =
    event.type === 'files' && event.cause === 'shell' && event.actor.kind === 'human';
  const isAgentWork = tool === 'adi' || ('run' in event && event.run !== undefined);
  const sidePane =
    event.type === 'message' ? 'chat' : isAgentWork ? 'agent' : tool === 'eval' && 'tests';
  return {
    ...(sidePane && { sidePane }),
    ...(event.type === 'output' && { picture: { view: 'output' } }),
    ...(event.type === 'response' && { picture: { view: 'request' } }),
    ...(isInShell ? { terminal: 'shell' } : tool === 'pdb' && { terminal: 'pdb' }),
  };
}
