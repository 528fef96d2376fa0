import { advanceRun, isActive, joinedRun, startedRun } from '../agent/runs';
import type { EventOf, SessionEvent } from '../contract/events';
import type { AdiPosition } from '../contract/recording';
import type { AgentRun, OutsideRun, RunProgress } from '../contract/runs';
import type { SessionState } from '../contract/session-state';
import type { Evaluation, SolveStatus } from '../contract/test-results';
import { NOT_RUNNING } from '../debugger';
import { advanceProgress, NO_PROGRESS } from './progress';
import { countsAsSolved, solveStatus } from './solved';

export const EMPTY_STATE: SessionState = {
  step: 0,
  inherited: 0,
  setup: { title: '', run: '', include: [] },
  starter: '',
  progress: NO_PROGRESS,
  firstRevision: '',
  revision: '',
  undone: [],
  hasFailed: false,
  givenTests: { revision: '', isFixed: false, setup: { run: '' } },
  debugger: NOT_RUNNING,
  breakpoints: [],
  watches: [],
  recordings: {},
  adiPositions: {},
  runs: {},
  outsiders: {},
  agentBreakpoints: [],
};

export function fold(state: SessionState, event: SessionEvent): SessionState {
  const next = { ...state, ...effectOf(event, state), step: event.step };
  next.givenTests = givenTestsAfter(event, state);
  next.progress = advanceProgress(state.progress, event, next);
  return next;
}

/** The state of a fork or an import, which copies the history but no running program or agent. */
export function asCopy(state: SessionState, { at }: SessionEvent): SessionState {
  const ending = {
    state: 'stopped',
    reason: 'This copy was made during the run.',
    endedAt: at,
    pause: undefined,
  } as const;
  const ended = <Run extends RunProgress>(runs: Record<string, Run>): Record<string, Run> =>
    Object.fromEntries(
      Object.entries(runs).map(([id, run]) => [id, isActive(run) ? { ...run, ...ending } : run]),
    );
  return {
    ...state,
    inherited: state.step,
    debugger: NOT_RUNNING,
    runs: ended(state.runs),
    outsiders: ended(state.outsiders),
  };
}

export function runOf({ runs }: SessionState, id = ''): AgentRun | undefined {
  return Object.hasOwn(runs, id) ? runs[id] : undefined;
}

export function outsideRunOf({ outsiders }: SessionState, id = ''): OutsideRun | undefined {
  return Object.hasOwn(outsiders, id) ? outsiders[id] : undefined;
}

export function anyRunOf(state: SessionState, id?: string): AgentRun | OutsideRun | undefined {
  return runOf(state, id) ?? outsideRunOf(state, id);
}

export function activeOutsideRuns({ outsiders }: SessionState): [id: string, OutsideRun][] {
  return Object.entries(outsiders).filter(([, run]) => isActive(run));
}

export function activeRun(state: SessionState): string | undefined {
  const latest = runOf(state, state.latestRun);
  return latest && isActive(latest) ? state.latestRun : undefined;
}

/** Whether the last run of the tests was on the current files and set-up. */
export function isEvaluationCurrent({ evaluation, revision, setup }: SessionState): boolean {
  return (
    evaluation?.revision === revision &&
    evaluation.run === setup.run &&
    evaluation.given?.input === setup.input &&
    evaluation.given?.expectedOutput === setup.expectedOutput
  );
}

/** Weaker than `isSolved`: the check may still fail, or the tests may have been edited. */
export function testsPass(state: SessionState): boolean {
  return isEvaluationCurrent(state) && state.evaluation?.solved === true;
}

/** Whether the current files are solved, and if not, why. */
export function statusOf(state: SessionState): SolveStatus {
  const { evaluation, check, revision, firstRevision, hasFailed } = state;
  const expectsNothing = !evaluation?.tests.length && evaluation?.outputMatches === undefined;
  return solveStatus({
    evaluation: isEvaluationCurrent(state) ? evaluation : undefined,
    check: check?.revision === revision ? check : undefined,
    showedNoBug: !hasFailed && (expectsNothing || revision === firstRevision),
  });
}

export function isSolved(state: SessionState): boolean {
  return countsAsSolved(statusOf(state));
}

function effectOf(event: SessionEvent, state: SessionState): Partial<SessionState> {
  switch (event.type) {
    case 'created':
      return {
        setup: event.setup,
        starter: event.actor.id,
        firstRevision: event.revision,
        revision: event.revision,
      };
    case 'configured':
      return { setup: event.setup, recording: undefined };
    case 'files':
      return { revision: event.revision };
    case 'action':
      return { ...effectOfAction(event, state), ...effectOnRun(event, state) };
    case 'debugger':
      return { debugger: event.debugger };
    case 'breakpoints':
      return { breakpoints: event.breakpoints };
    case 'watches':
      return { watches: event.watches };
    case 'recorded':
      return {
        recording: event.recording,
        recordings: { ...state.recordings, [event.recording.id]: event.recording },
      };
    case 'run-started': {
      const run = startedRun(event, runOf(state, event.continues));
      return { runs: { ...state.runs, [event.run]: run }, latestRun: event.run };
    }
    case 'joined':
      return { outsiders: { ...state.outsiders, [event.run]: joinedRun(event) } };
    case 'prompt':
    case 'call':
    case 'thought':
    case 'paused':
    case 'resumed':
    case 'run-ended':
      return effectOnRun(event, state);
    case 'agent-breakpoints':
      return { agentBreakpoints: event.breakpoints };
    case 'forked':
      return asCopy(state, event);
    case 'checked': {
      const { solved, revision, ignored, explanation } = event;
      return { check: { solved, revision, ignored, explanation } };
    }
    case 'edited':
    case 'output':
    case 'response':
    case 'snapshot':
    case 'run-note':
    case 'message':
    case 'compared':
    case 'hint':
    case 'notice':
      return {};
  }
}

function givenTestsAfter(event: SessionEvent, state: SessionState): SessionState['givenTests'] {
  const given = state.givenTests;
  switch (event.type) {
    case 'created':
      return { revision: event.revision, isFixed: false, setup: event.setup };
    case 'configured':
      return activeOutsideRuns(state).some(([, { agent }]) => agent.id === event.actor.id)
        ? given
        : { ...given, setup: event.setup };
    case 'run-started':
    case 'joined':
      return given.isFixed || statusOf(state) === 'tests-edited'
        ? given
        : { ...given, revision: state.revision };
    case 'files':
      return event.actor.kind === 'agent' && (activeRun(state) || activeOutsideRuns(state).length)
        ? { ...given, isFixed: true }
        : given;
    default:
      return given;
  }
}

function effectOnRun(
  event: Parameters<typeof advanceRun>[1],
  state: SessionState,
): Partial<SessionState> {
  const { run: id = '' } = event;
  const [own, outside] = [runOf(state, id), outsideRunOf(state, id)];
  if (own) return { runs: { ...state.runs, [id]: advanceRun(own, event) } };
  return outside ? { outsiders: { ...state.outsiders, [id]: advanceRun(outside, event) } } : {};
}

function effectOfAction(event: EventOf<'action'>, state: SessionState): Partial<SessionState> {
  if (event.tool === 'eval' && 'tests' in event.data) {
    const evaluation = event.data as Evaluation;
    const { given = { expectedOutput: state.setup.expectedOutput } } = evaluation;
    const hasFailed = state.hasFailed || !evaluation.solved;
    return { hasFailed, ...(!evaluation.partial && { evaluation: { ...evaluation, given } }) };
  }
  if ('undid' in event.data) return { undone: [...state.undone, event.data.undid as number] };
  if (event.tool === 'adi' && 'position' in event.data) {
    const position = event.data.position as AdiPosition;
    return { adiPositions: { ...state.adiPositions, [event.actor.id]: position } };
  }
  return {};
}
