import { ADI_HELP, parseAdiCommand, type AdiCommand } from '@/lib/adi/grammar';
import { describePlainDifference } from '@/lib/adi/plain-outcome';
import { describeExtent, describeSize } from '@/lib/adi/render';
import type { AdiPosition } from '@/lib/contract/recording';
import { Refusal } from '@/lib/refusal';
import { checkRunCommand } from '@/lib/running/check-run-command';
import { formatRunCommand, looksLikeRunCommand, parseRunCommand } from '@/lib/running/run-command';
import { narrowToTest, testRunnerOf } from '@/lib/running/test-runners';
import { keepEnds } from '@/lib/text';
import type { ToolOutput } from '@/server/4-workbench/call';
import { joinLines } from '@/server/4-workbench/collections';
import type { Recording } from '../2-recording/recording';
import { clearBreakpoints, goToHit, setBreakpoint } from './breakpoints';
import type { AdiContext, Answer, CommandContext } from './command';
import { traceHere } from './here';
import { diffCalls, listCalls, showHistory, showOrigin, showSuspects, showWhy } from './inspect';
import { enter, showTree, stepOut } from './navigate';
import { execute, openInPdb } from './rerun';

type OnRecording = Exclude<AdiCommand, { name: 'help' | 'clear' }>;

// Each view limits its own length. This cap is for very long names and source lines.
const MAX_ANSWER_CHARS = 8000;

export async function runAdiCommand(text: string, context: AdiContext): Promise<ToolOutput> {
  const command = parseAdiCommand(text);
  const { workbench, actor } = context;
  const earlier = workbench.log.state.adiPositions[actor.id] ?? { breakpoints: [] };
  if (command.name === 'help') return output({ text: ADI_HELP, data: { view: 'text' } }, earlier);
  if (command.name === 'clear') return output(clearBreakpoints(earlier, command.function), earlier);

  const recording = await recordingFor(command, context);
  const reader = workbench.recordings.reader(recording, context);
  const { id } = recording.facts;
  const position =
    earlier.recording === id ? earlier : { recording: id, breakpoints: earlier.breakpoints };
  const preface = earlier.recording === id ? '' : introduce(recording);
  const caution = describePlainDifference(recording.summary(), workbench.log.state.evaluation);
  let answer: Answer;
  try {
    if (recording.index.frameCount === 0)
      throw new Refusal(
        `None of the session's code ran.\n${keepEnds(recording.facts.output, 1500)}`.trimEnd(),
      );
    answer = await answerFrom({ ...context, recording, reader, position }, command);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    answer = { ok: false, text: error.message, data: { view: 'text' } };
  }
  return output({ ...answer, text: joinLines(preface, answer.text, caution) }, position);
}

function recordingFor(command: OnRecording, context: AdiContext): Promise<Recording> {
  const { workbench, actor } = context;
  const { recordings, workspace, log } = workbench;
  if (command.name === 'record') {
    const run = commandToRecord(command.what, log.state.setup.run);
    checkRunCommand(run, [...workspace.head.files.keys()]);
    return recordings.current(actor, context, () => ({
      run,
      options: { all: command.all, lines: command.lines, request: command.request },
    }));
  }
  if (command.name !== 'here') return recordings.current(actor, context);
  const live = workbench.debugger.program.published;
  if (live.state !== 'paused') throw new Refusal('pdb is not paused, so there is no current call.');
  if (live.revision !== workspace.head.id)
    throw new Refusal('pdb is running older code. Restart it first.');
  if (workbench.debugger.program.alive?.ports.size && !live.stop.test)
    throw new Refusal(
      'pdb is in a server, which is recorded one request at a time. Let the request finish, and trace it: "record --request STEP".',
    );
  const { run, stop } = live;
  const test = stop.test ?? undefined;
  const typed = workbench.debugger.program.alive?.typed ?? '';
  return recordings.current(actor, context, (latest) => {
    const options = latest?.run === run ? latest.options : undefined;
    const hasInput = (options?.input ?? log.state.setup.input ?? '').startsWith(typed);
    const isSame = latest?.run === run && (latest.test ?? test) === test && hasInput;
    return isSame && latest.revision === live.revision
      ? undefined
      : { run, options: { ...options, test, ...(!hasInput && { input: typed }) } };
  });
}

/** `what` is either a run command or the name of a test. */
function commandToRecord(what: string | undefined, run: string): string {
  if (!what) return run;
  return formatRunCommand(
    looksLikeRunCommand(what, run)
      ? parseRunCommand(what)
      : narrowToTest(parseRunCommand(run), what),
  );
}

function answerFrom(context: CommandContext, command: OnRecording): Answer | Promise<Answer> {
  switch (command.name) {
    case 'record':
      return showTree(context);
    case 'call-tree':
      return showTree(context, command.frame, command.depth);
    case 'step-into': {
      const from = command.all ? (command.from ?? 1) : undefined;
      return enter(context, context.recording.names.frame(command.frame), from);
    }
    case 'step-out':
      return stepOut(context);
    case 'break':
      return setBreakpoint(context, command.function, command.condition);
    case 'continue':
    case 'prev':
      return goToHit(context, command.name);
    case 'frames':
      return listCalls(context, command.function, command.from);
    case 'diff':
      return diffCalls(context, ...command.frames);
    case 'why':
      return showWhy(context, command.frame, command.variable);
    case 'find':
      return showOrigin(context, command.text, command.frame);
    case 'history':
      return showHistory(context, command);
    case 'suspects':
      return showSuspects(context);
    case 'execute':
      return execute(context, command.frame, command.at, command.statement);
    case 'open':
      return openInPdb(context, command.frame, command.at);
    case 'here':
      return traceHere(context);
  }
}

function introduce(recording: Recording): string {
  const summary = recording.summary();
  const { run, outcome, warnings } = summary;
  const extent = describeExtent(summary);
  const rest = summary.options?.request ? [] : ['"record --all" has the rest.'];
  const narrowing = extent ? [extent, ...rest] : [];
  // A runner that fails before its first test says why only in its output.
  const { exitCode, output: printed } = recording.facts;
  const neverBegan =
    testRunnerOf(parseRunCommand(run)) && exitCode && !recording.index.results.size;
  const reason = neverBegan ? [`No test ran:\n${keepEnds(printed, 600).trim()}`] : [];
  const heading = `Recorded "${run}": ${describeSize(summary)}.`;
  return [heading, ...narrowing, outcome, ...warnings, ...reason].join(' ');
}

function output(
  { ok = true, text, data, logged = data, position: moved }: Answer,
  before: AdiPosition,
): ToolOutput {
  const position = { ...before, ...moved };
  return {
    ok,
    text: keepEnds(text, MAX_ANSWER_CHARS),
    data: { ...data, position },
    logged: { ...logged, position },
  };
}
