import clsx from 'clsx';
import {
  ArrowDownToDot,
  ArrowUpFromDot,
  Bug,
  Pause,
  Play,
  RedoDot,
  RotateCcw,
  Square,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { DebuggerState, Stop } from '@/lib/contract/debugger';
import { Button, Spinner } from '@/components/1-ui/button';
import { useCommand, useShortcut } from '@/components/1-ui/shortcuts';
import { useCanAct, useClient, useIsBusy, usePage } from '@/components/2-state/context';
import { NarrowedRunBanner } from '@/components/3-widgets/narrowed-run-banner';

interface Step {
  label: string;
  command: string;
  /** The run command to start on. */
  run?: string;
  keys: string;
  icon: LucideIcon;
}

const START: Step = { label: 'Debug', command: 'restart', keys: 'F8', icon: Bug };
const CONTINUE: Step = { label: 'Continue', command: 'continue', keys: 'F8', icon: Play };
const PAUSE: Step = { label: 'Pause', command: 'interrupt', keys: 'F8', icon: Pause };
const STEPS: Step[] = [
  { label: 'Step over', command: 'next', keys: 'F10', icon: RedoDot },
  { label: 'Step into', command: 'step', keys: 'F11', icon: ArrowDownToDot },
  { label: 'Step out', command: 'return', keys: 'Shift+F11', icon: ArrowUpFromDot },
];
const LIFECYCLE: Step[] = [
  { label: 'Restart', command: 'restart', keys: 'Mod+F8', icon: RotateCcw },
  { label: 'Stop', command: 'quit', keys: 'Shift+F8', icon: Square },
];

/** Debug runs the session's whole command, whatever ran last. */
function useStart(): Step {
  const run = usePage(({ state }) => state.setup.run);
  const hasBreakpoints = usePage(({ state }) => state.breakpoints.some(({ enabled }) => enabled));
  return { ...START, command: hasBreakpoints ? 'continue' : START.command, run };
}

/** Shown while pdb is on one test, or on any command but the session's. */
export function DebuggedCommand(): ReactNode {
  const client = useClient();
  const { command } = useStart();
  const run = usePage(({ state: { debugger: now } }) =>
    now.state === 'exited' ? undefined : now.run,
  );
  return (
    run && (
      <NarrowedRunBanner
        run={run}
        verb="Debug"
        onRunAll={(whole) => client.act('pdb', { command, run: whole })}
      />
    )
  );
}

/** Each button gives the pdb command that a person could type, and the terminal shows it typed. */
export function StepButtons(): ReactNode {
  const state = usePage((page) => page.state.debugger.state);
  const start = useStart();
  const main = { exited: start, paused: CONTINUE, running: PAUSE, input: PAUSE }[state];
  if (!useCanAct()) return null;
  return (
    <div role="group" aria-label="Debugger" className="flex shrink-0 items-center gap-0.5">
      <StepButton step={main} enabled isMain />
      {STEPS.map((step) => (
        <StepButton key={step.label} step={step} enabled={state === 'paused'} />
      ))}
      {LIFECYCLE.map((step) => (
        <StepButton key={step.label} step={step} enabled={state !== 'exited'} />
      ))}
    </div>
  );
}

interface StepButtonProps {
  step: Step;
  enabled: boolean;
  isMain?: boolean;
}

function StepButton({ step, enabled, isMain }: StepButtonProps): ReactNode {
  const client = useClient();
  const { label, command, run, keys, icon } = step;
  const give = (): void => {
    if (!enabled) return;
    // Stepping is what a picture is there for, so that stays.
    if (!client.store.getState().picture) client.store.showTerminal('pdb');
    client.act('pdb', { command, run });
  };
  // Its key does nothing while it is disabled, and not what the browser has it for.
  useShortcut(keys, enabled ? undefined : give);
  useCommand(label, enabled ? give : undefined, keys);
  const typed = command === 'interrupt' ? 'Ctrl+C' : command;
  const hint = (
    <>
      {label} ({keys.replace('Mod', 'Ctrl')}). In pdb:{' '}
      <code className="font-mono font-semibold">{typed}</code>
    </>
  );
  return (
    <Button
      hint={hint}
      look={isMain ? 'primary' : 'quiet'}
      icon={icon}
      aria-label={label}
      disabled={!enabled}
      onClick={give}
      className={clsx(isMain && 'mr-1 w-24')}
    >
      {isMain && label}
    </Button>
  );
}

const REASONS: Record<Stop['reason'], string> = {
  entry: 'Paused at the start',
  step: 'Paused',
  pause: 'Paused',
  replay: 'Paused at the recorded line',
  breakpoint: 'Paused at a breakpoint',
  exception: 'Paused at an exception',
  'post-mortem': 'Uncaught exception',
};

function describe(now: DebuggerState): string {
  if (now.state === 'paused') return REASONS[now.stop.reason];
  if (now.state === 'exited')
    return now.exitCode === null ? 'Not running' : `Ended with status ${now.exitCode}`;
  return now.state === 'input' ? 'Waiting for input: type below' : 'Running';
}

export function DebuggerStatus(): ReactNode {
  const now = usePage(({ state }) => state.debugger);
  const isStarting = useIsBusy('pdb') && now.state === 'exited';
  const hasCrashed = now.state === 'paused' && now.stop.reason === 'post-mortem';
  return (
    <span
      role="status"
      className={clsx(
        'flex min-w-0 flex-1 items-center justify-end gap-1.5 pr-1',
        hasCrashed ? 'text-bad' : now.state === 'input' ? 'font-medium text-warn' : 'text-muted',
      )}
    >
      {(isStarting || now.state === 'running') && <Spinner />}
      <span className="truncate @max-[26rem]:sr-only">
        {isStarting ? 'Starting' : describe(now)}
      </span>
    </span>
  );
}
