import type { Suspects } from './contract/adi';
import type { SessionEvent } from './contract/events';
import type { TerminalChunk, TerminalName } from './contract/protocol';
import type { Look } from './contract/routes/looks';
import type { CallPage, CallTimeline, FrameView, LoopCharts } from './contract/trace-views';
import type { ManifestChange } from './files/manifest';
import type { Splice } from './files/splice';

export const REPLAY_DATA_ID = 'replay-data';

export interface ReplayFrame {
  steps: { view: FrameView; look: Look }[];
  /** By the step with which a loop began. The empty key has those for a step outside any loop. */
  charts: Record<string, LoopCharts[]>;
}

export interface ReplayRecording {
  /** By id, those that someone opened. */
  frames: Record<string, ReplayFrame>;
  /** The first page of a frame's calls, by its id. The empty id has the outermost ones. */
  calls: Record<string, CallPage>;
  timeline: CallTimeline;
  suspects?: Suspects;
  /** The source of opened frames that is not among the session's files. */
  files: Record<string, string>;
}

/** What an HTML replay carries, as gzipped JSON in base64, so that none of it can be markup. */
export interface ReplayData {
  events: SessionEvent[];
  /** Each is a change to the one before it. */
  revisions: (ManifestChange & { id: string })[];
  /** By hash, of the files that are text: all of it, or what it does not share with `base`. */
  texts: Record<string, string | (Splice & { base: string; text: string })>;
  /** By hash, in base64: images, notebooks, and what runs wrote. */
  bytes: Record<string, string>;
  recordings: Record<string, ReplayRecording>;
  output: (TerminalChunk & { terminal: TerminalName })[];
  /** The forks of its comparisons, by id, each with the steps that follow its first `forkedAt`. */
  forks: Record<string, { forkedAt: number; events: SessionEvent[] }>;
}
