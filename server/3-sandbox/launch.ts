import type { TerminalSize } from '@/lib/contract/protocol';
import { Refusal } from '@/lib/refusal';
import type { RunCommand } from '@/lib/running/run-command';
import { fitOutput } from '@/lib/running/test-output';
import { testRunnerOf } from '@/lib/running/test-runners';
import { BoundedText, plainText } from '@/lib/text';
import type { Child } from './child';
import type { FolderName, Sandbox } from './sandbox';

const MAX_OUTPUT_CHARS = 64 * 1024;
// At its time limit, a program has this long to report its current line before it is killed.
const GRACE_MS = 500;
const MAX_KEPT_CHARS = 20_000;
// Output nobody reads is still paced, so that a flood cannot take the server's time.
const OUTPUT_BYTES_PER_MS = 20_000;

export const STOPPED = 'Stopped before it finished.';

interface Launch {
  mode: 'debug' | 'record' | 'evaluate' | 'trials';
  command: RunCommand;
  include: string[];
  /** The program's stdin, unless the command names a file for that. */
  input?: string;
  folder: FolderName;
  terminal?: TerminalSize;
  env?: Record<string, string>;
  separatesErrors?: boolean;
  hasOwnTemp?: boolean;
  /** Each Python that it starts then comes as a `subprocess` event. */
  followsSubprocesses?: boolean;
  /** Passed to `main` in the runtime's module for the mode. */
  request?: object;
}

/** Starts the user's program under one of the runtime's modes. */
export function launch(
  sandbox: Sandbox,
  { mode, command, include, input, folder, env, request, followsSubprocesses, ...output }: Launch,
): Child {
  const { python, base, pytest } = sandbox.info;
  const runner = testRunnerOf(command);
  if (runner === 'pytest' && !pytest) {
    throw new Refusal(
      'This sandbox has no pytest. Install it in its Python, or run the tests with "python -m unittest".',
    );
  }
  // Unbuffered, so that a pipe gets stdout and stderr in order, and up to a crash.
  const flags = output.terminal ? command.flags : [...command.flags, '-u'];
  if (runner === 'tox' && !command.args.includes('--current-env')) {
    throw new Refusal(
      'tox would build an environment, which needs the network. Add "--current-env" (from the tox-current-env plugin), or run pytest itself.',
    );
  }
  const child = sandbox.spawn({
    argv: [python, ...flags, `${base}/runtime/launch.py`, mode],
    folder,
    ...output,
    // Outside the debugger nobody can answer a breakpoint(). As a variable, this reaches subprocesses too.
    env: { ...(mode !== 'debug' && { PYTHONBREAKPOINT: '0' }), ...env, ...command.env },
    channel: true,
  });
  const { target, args, stdin } = command;
  const bytecode = `${base}/bytecode`;
  child.control({
    program: { ...target, runner, args, stdin, input, include },
    bytecode,
    invitation: followsSubprocesses
      ? { socket: `${base}/subprocesses`, run: child.id, mode, include, bytecode }
      : undefined,
    ...request,
  });
  return child;
}

export interface Completion {
  /** Null when the time limit or a stop ended it. */
  exitCode: number | null;
  output: string;
}

/** Waits for a process that has no terminal, and kills it at the time limit. */
export function completionOf(
  child: Child,
  timeLimitMs: number,
  signal?: AbortSignal,
): Promise<Completion> {
  const output = new BoundedText(MAX_OUTPUT_CHARS);
  let killed = false;
  const kill = (): void => {
    killed = true;
    child.kill();
  };
  let timer = setTimeout(() => {
    killed = true;
    child.timeOut();
    timer = setTimeout(kill, GRACE_MS);
  }, timeLimitMs);
  signal?.addEventListener('abort', kill);
  if (signal?.aborted) kill();
  child.on('output', (text, bytes) => {
    output.append(text);
    setTimeout(() => child.acknowledge(bytes), bytes / OUTPUT_BYTES_PER_MS);
  });
  return new Promise((resolve, reject) => {
    child.once('exit', (code) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', kill);
      if (code === null)
        reject(
          new Refusal('The sandbox stopped during the run. Try again: a new one starts by itself.'),
        );
      else if (signal?.aborted)
        reject(signal.reason instanceof Refusal ? signal.reason : new Refusal(STOPPED));
      else resolve({ exitCode: killed ? null : code, output: output.toString() });
    });
  });
}

/** Output of a run in the scratch copy, as it is kept: bounded, plain, and with short paths. */
export function shownOutput({ info }: Sandbox, output: string): string {
  return fitOutput(plainText(output.replaceAll(`${info.base}/copy/`, '')), MAX_KEPT_CHARS);
}
