import { useMemo } from 'react';
import { countLeading } from '@/lib/bisect';
import type { SessionEvent } from '@/lib/contract/events';
import { joinDiffs } from '@/lib/files/changes';
import { newUserTextOf, summarize } from '@/lib/history/summaries';
import { usePage } from '@/components/2-state/context';

export const KINDS = [
  'pdb',
  'ADI',
  'Edits',
  'Tests',
  'Shell',
  'Reading',
  'Agent',
  'Chat',
  'Other',
] as const;
type Kind = (typeof KINDS)[number];

const KIND_OF_TOOL = new Map(
  Object.entries({
    pdb: 'pdb breakpoint watch objects request',
    ADI: 'adi',
    Edits: 'rewrite remove reset undo',
    Tests: 'eval try',
    Shell: 'shell',
    Reading: 'view listdir grep',
  }).flatMap(([kind, tools]) => tools.split(' ').map((tool) => [tool, kind as Kind])),
);

export interface StepFilter {
  actor: string;
  kind: string;
  query: string;
}

// A long history is filtered again at each new event.
const isStep = new WeakMap<SessionEvent, boolean>();

/** The events that the timeline lists, and which of them the page shows. */
export function useSteps(): { steps: SessionEvent[]; index: number } {
  const events = usePage((page) => page.events);
  const shown = usePage(({ past, state }) => (past?.state ?? state).step);
  const steps = useMemo(
    () =>
      events.filter((event) => {
        if (!isStep.has(event)) isStep.set(event, summarize(event) !== undefined);
        return isStep.get(event);
      }),
    [events],
  );
  return {
    steps,
    index: Math.max(0, countLeading(steps.length, (at) => (steps[at]?.step ?? 0) <= shown) - 1),
  };
}

export function matches(event: SessionEvent, { actor, kind, query }: StepFilter): boolean {
  if ((actor && event.actor.id !== actor) || (kind && kindOf(event) !== kind)) return false;
  return !query || textOf(event).toLowerCase().includes(query.toLowerCase());
}

function kindOf(event: SessionEvent): Kind {
  if (event.type === 'action') return KIND_OF_TOOL.get(event.tool) ?? 'Other';
  if (event.type === 'files' || event.type === 'snapshot') return 'Edits';
  if (event.type === 'debugger' || event.type === 'response') return 'pdb';
  if (event.type === 'output') return event.source === 'pdb' ? 'pdb' : 'Tests';
  if (event.type === 'message') return 'Chat';
  return 'run' in event || event.type === 'compared' ? 'Agent' : 'Other';
}

function textOf(event: SessionEvent): string {
  const detail =
    'changes' in event && event.type !== 'edited'
      ? joinDiffs(event.changes)
      : event.type === 'debugger'
        ? event.output
        : event.type === 'prompt'
          ? newUserTextOf(event)
          : 'text' in event && event.text;
  return `${summarize(event)}\n${detail || ''}`;
}
