import { describeCall } from '../agent/messages';
import { POINT_NAMES } from '../agent/pauses';
import { OWN_AGENT_ID } from '../agent/runs';
import { describePin } from '../chat';
import type { EventOf, SessionEvent } from '../contract/events';
import type { RunOutput } from '../contract/outputs';
import type { JoinMethod, Point } from '../contract/runs';
import { positionOf } from '../debugger';
import { firstLine, plural, shorten } from '../text';
import { describeAnswer, describeRequest } from '../web';
import { DOUBTFUL_PASSES } from './solved';

const MAX_CHARS = 200;

const EDITED: Record<Point, string> = {
  'before-model': 'the prompt',
  'after-model': 'the reply',
  'before-tool': 'the tool call',
  'after-tool': 'the result',
};

const JOINED: Record<JoinMethod, string> = {
  mcp: 'joined by MCP',
  attach: 'was attached',
  file: 'started',
};

/** A message's first line, without Markdown. JSON or XML, whose first line is a bracket, is flattened. */
export function gist(text: string): string {
  const line = /^\s*[{[<]/.test(text)
    ? text.slice(0, 1000).trim().replace(/\s+/g, ' ')
    : firstLine(text);
  return shorten(line.replace(/`|\*\*|^#+ /g, ''), MAX_CHARS);
}

export function describeChanges(event: EventOf<'files' | 'snapshot'>): string {
  const { changes } = event;
  const [only, ...others] = changes;
  const renamed = changes.filter(({ from }) => from !== undefined);
  const [first] = renamed;
  const what =
    first && 2 * renamed.length === changes.length
      ? `renamed ${renamed.length > 1 ? plural(renamed.length, 'file') : `${first.from} to ${first.path}`}`
      : only && !others.length
        ? `${only.status === 'changed' ? 'edited' : only.status} ${only.path}`
        : `edited ${plural(changes.length, 'file')}`;
  if (event.type === 'snapshot') return `${what} in its own folder`;
  return event.cause === 'shell' ? `${what} in the shell` : what;
}

export function describeOutput({ figures, files, leftOut }: RunOutput): string {
  const [only, ...others] = [...files.map(({ path }) => path), ...leftOut];
  const parts = [
    figures.length > 0 &&
      `showed ${figures.length > 1 ? plural(figures.length, 'figure') : 'a figure'}`,
    only && `wrote ${others.length ? plural(others.length + 1, 'file') : only}`,
  ];
  return `the program ${parts.filter(Boolean).join(' and ')}`;
}

/** The user text that ends an outside agent's prompt. For our own agent, other events show it. */
export function newUserTextOf({ actor, messages }: EventOf<'prompt'>): string | undefined {
  const last = messages.at(-1);
  return actor.id !== OWN_AGENT_ID && last?.role === 'user' ? last.text : undefined;
}

/** One line for the timeline, or undefined for an event that a neighbouring one already covers. */
export function summarize(event: SessionEvent): string | undefined {
  switch (event.type) {
    case 'created':
      return 'started the session';
    case 'action':
      return describeCall(event);
    case 'files':
      return event.cause === 'tool' ? undefined : describeChanges(event);
    case 'debugger': {
      if (event.output === undefined) return undefined;
      const position = positionOf(event.debugger);
      if (position) return `stopped at ${position.file}:${position.line}`;
      return event.debugger.state === 'input' ? 'the program waits for input' : 'the program ended';
    }
    case 'output':
      return describeOutput(event);
    case 'response':
      return `${describeRequest(event.request)}: ${describeAnswer(event)}`;
    case 'run-started':
      return event.continues ? 'let the agent go on' : 'started the agent';
    case 'joined':
      return JOINED[event.via];
    case 'snapshot':
      return event.changes.length ? describeChanges(event) : undefined;
    case 'prompt': {
      const text = newUserTextOf(event);
      return text === undefined ? undefined : `prompt: ${gist(text) || '(empty)'}`;
    }
    case 'thought':
      return gist(event.text) || undefined;
    case 'paused':
      return event.cause === 'approval'
        ? 'asked for approval'
        : `paused ${POINT_NAMES[event.point]}`;
    case 'edited':
      return `edited ${EDITED[event.point]}`;
    case 'resumed':
      return event.verdict && `${event.verdict} the change`;
    case 'message':
      return `“${gist(event.text)}”${event.pin ? ` on ${describePin(event.pin)}` : ''}`;
    case 'hint':
      return `took hint ${event.number}`;
    case 'checked':
      return event.solved ? 'the check passed: solved' : 'the check failed';
    case 'forked':
      return `forked from step ${event.step - 1}`;
    case 'compared':
      return `compared ${plural(event.contenders.length, 'agent')}`;
    case 'run-ended':
      if (
        event.state === 'stopped' &&
        event.actor.kind === 'agent' &&
        event.actor.id !== OWN_AGENT_ID
      )
        return 'run ended';
      if (event.takenOver) return 'took over from the agent';
      if (event.awaitsAnswer) return 'run ended: your turn';
      return `run ended: ${(event.status && DOUBTFUL_PASSES[event.status]?.toLowerCase()) ?? event.state}`;
    case 'run-note':
    case 'notice':
      return event.text;
    case 'call':
    case 'agent-breakpoints':
    case 'configured':
    case 'breakpoints':
    case 'watches':
    case 'recorded':
      return undefined;
  }
}
