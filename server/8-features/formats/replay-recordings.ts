import { LOOK_STEPS } from '@/lib/contract/constants';
import type { SessionEvent } from '@/lib/contract/events';
import { Refusal } from '@/lib/refusal';
import type { ReplayFrame, ReplayRecording } from '@/lib/replay';
import { pace } from '@/server/1-core/pace';
import type { Recording } from '@/server/4-workbench/adi/2-recording/recording';
import { callTimeline } from '@/server/4-workbench/adi/4-reading/call-timeline';
import { chartsOf } from '@/server/4-workbench/adi/4-reading/charts';
import { objectsAfter } from '@/server/4-workbench/adi/4-reading/looks';
import type { Reader } from '@/server/4-workbench/adi/4-reading/reader';
import { callPage, frameView } from '@/server/4-workbench/adi/4-reading/views';
import { recordingsIn } from '@/server/7-session/archive';
import type { Session } from '@/server/7-session/session';

const MAX_RECORDINGS = 20;
const MAX_CALL_PAGES = 150;
/** A longer frame keeps its two ends. */
const MAX_STEPS = 4 * LOOK_STEPS;
// For all recordings together, the newest first: second runs for diagrams, and the size of the JSON.
const MAX_RUNS = 24;
const MAX_CHARS = 60_000_000;

interface Budget {
  runs: number;
  chars: number;
}

/** What the trace pane and the diagram need, for the frames that a person or an agent opened. */
export async function* replayRecordings(
  { workbench: { recordings } }: Session,
  events: SessionEvent[],
): AsyncGenerator<[string, ReplayRecording]> {
  const budget = { runs: MAX_RUNS, chars: MAX_CHARS };
  for (const id of recordingsIn(events).reverse().slice(0, MAX_RECORDINGS)) {
    const recording = await recordings.get(id).catch(unlessRefused);
    if (!recording) continue;
    const reader = recordings.reader(recording, {});
    const opened = openedIn(recording, events);
    const frames: ReplayRecording['frames'] = {};
    const files: ReplayRecording['files'] = {};
    for (const frame of opened) {
      const kept = budget.chars > 0 && (await frameOf(reader, frame, budget).catch(unlessRefused));
      if (kept) frames[recording.names.id(frame)] = kept;
      const { path } = recording.index.functionOf(frame);
      const text = recording.outsideSource(path);
      if (text !== undefined) files[path] = text;
    }
    const hasCoverage = recording.linesEnd === Infinity && recording.facts.extent.kind === 'all';
    const suspects =
      hasCoverage && !recording.facts.stopped
        ? await reader.suspects()
        : recording.details.suspects;
    const calls = callPagesOf(recording, opened);
    yield [id, { frames, files, calls, suspects, timeline: callTimeline(recording) }];
  }
}

/** A recording may have made room for newer ones, or be impossible to run again. */
function unlessRefused(error: unknown): undefined {
  if (!(error instanceof Refusal)) throw error;
}

function openedIn({ facts, details, names }: Recording, events: SessionEvent[]): number[] {
  const byCommands = events.flatMap((event) => {
    const { position } = (event.type === 'action' ? event.data : {}) as {
      position?: { recording?: string; frame?: string };
    };
    return (position?.recording === facts.id && position.frame) || [];
  });
  return [...new Set([...details.opened, ...byCommands])].flatMap((id) => names.find(id) ?? []);
}

async function frameOf(reader: Reader, frame: number, budget: Budget): Promise<ReplayFrame> {
  const { details, facts } = reader.recording;
  const steps = await reader.steps(frame);
  const all = Array.from({ length: steps.count + 1 }, (_, step) => step);
  const wanted =
    all.length > MAX_STEPS ? all.toSpliced(MAX_STEPS / 2, all.length - MAX_STEPS) : all;
  const kept: ReplayFrame = { steps: [], charts: { '': chartsOf(steps) } };
  const windows = new Map<number, boolean>();
  for (const step of wanted) {
    await pace();
    const view = details.withoutFetching(() => frameView(steps, { step }));
    // To run a large program again could take minutes, so it keeps what someone has looked at.
    const window = Math.floor(step / LOOK_STEPS);
    if (!windows.has(window)) windows.set(window, !facts.callsFirst && budget.runs-- > 0);
    const { objects, warning } = await objectsAfter(reader, steps, step, windows.get(window));
    if (warning) windows.set(window, false);
    const start = view.loops.at(-1)?.start;
    if (start !== undefined) kept.charts[start] ??= chartsOf(steps, start - 1);
    const entry = { view, look: { objects, warning } };
    kept.steps.push(entry);
    if ((budget.chars -= JSON.stringify(entry).length) < 0) break;
  }
  return kept;
}

/** By the caller's id: the way down to each opened frame, and then the outer levels. */
function callPagesOf(recording: Recording, opened: number[]): ReplayRecording['calls'] {
  const { index, names, details } = recording;
  const callers = new Set<number>();
  for (const frame of opened)
    for (let at = frame; at >= 0 && callers.size < MAX_CALL_PAGES; at = index.calls.parent.get(at))
      callers.add(at);
  const queue = [...index.roots.slice(0, MAX_CALL_PAGES)];
  for (const frame of queue) {
    if (callers.size >= 2 * MAX_CALL_PAGES) break;
    if (!index.calls.callCount.get(frame)) continue;
    callers.add(frame);
    queue.push(...index.childrenOf(frame).slice(0, MAX_CALL_PAGES));
  }
  return details.withoutFetching(() => ({
    '': callPage(recording, undefined, 0),
    ...Object.fromEntries(
      [...callers].map((frame) => [names.id(frame), callPage(recording, frame, 0, 0)]),
    ),
  }));
}
