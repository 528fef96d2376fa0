import type { Usage } from '../contract/conversation';
import type { EventOf } from '../contract/events';
import type { AgentRun, OutsideRun, RunProgress } from '../contract/runs';
import { addUsage } from './usage';

/** The model id of the built-in agent, which is an algorithm and needs no model or key. */
export const BUILTIN = 'builtin';

/** The actor id of Sidestep's own agent, whichever model it uses. */
export const OWN_AGENT_ID = 'agent';

const NOTHING_USED = { steps: 0, rewrites: 0, inputTokens: 0, outputTokens: 0 };
const NOT_ENDED = {
  endedAt: undefined,
  reason: undefined,
  status: undefined,
  takenOver: undefined,
};

type RunEvent = EventOf<
  'prompt' | 'thought' | 'call' | 'action' | 'paused' | 'resumed' | 'run-ended'
>;

export function isActive({ state }: Pick<AgentRun, 'state'>): boolean {
  return state === 'running' || state === 'paused';
}

/** A run that continues an unfinished one keeps its totals and counts against the same budget. */
export function isUnfinished({ state }: Pick<AgentRun, 'state'>): boolean {
  return state !== 'solved' && state !== 'unsolved';
}

export function startedRun(event: EventOf<'run-started'>, continued?: AgentRun): AgentRun {
  const { model, strategy, patches, budgets, at: startedAt } = event;
  const used = continued && isUnfinished(continued) ? { ...continued, ...NOT_ENDED } : NOTHING_USED;
  const tools = continued?.tools ?? [];
  return { ...used, state: 'running', model, strategy, patches, budgets, tools, startedAt };
}

export function joinedRun({ actor, via, tools, at }: EventOf<'joined'>): OutsideRun {
  return { state: 'running', agent: actor, via, ...NOTHING_USED, tools, startedAt: at };
}

export function advanceRun<Run extends RunProgress>(run: Run, event: RunEvent): Run {
  switch (event.type) {
    case 'prompt':
      return { ...run, tools: event.tools };
    case 'thought':
      return { ...run, steps: run.steps + 1, ...addUsage(run, event) };
    case 'call':
      return { ...run, steps: run.steps + 1 };
    case 'action':
      return event.tool === 'rewrite' ? { ...run, rewrites: run.rewrites + 1 } : run;
    case 'paused': {
      const { point, cause, diff, ahead, step } = event;
      return { ...run, state: 'paused', pause: { point, cause, diff, ahead, step } };
    }
    case 'resumed':
      return { ...run, state: 'running', pause: undefined };
    case 'run-ended': {
      const { state, reason, status, takenOver, at } = event;
      return { ...run, state, reason, status, takenOver, endedAt: at, pause: undefined };
    }
  }
}

export function tokensOf({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

export function secondsOf({ startedAt, endedAt }: AgentRun, now: number): number {
  return Math.max(0, (endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt)) / 1000;
}

export function formatCost(cost: number): string {
  return `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
}

export function modelLabel(model: string): string {
  return model === BUILTIN ? 'builtin (no model)' : model;
}

/** The built-in agent works through ADI, so a strategy without that tool needs a model. */
export function suitsModel(strategy: string, model: string): boolean {
  return model !== BUILTIN || strategy === 'adi' || strategy === 'tutor';
}

/** Why a run ended that its server did not outlive. */
export const SERVER_STOPPED = 'The server stopped during this run.';
