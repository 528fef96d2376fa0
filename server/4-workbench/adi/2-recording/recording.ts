import { z } from 'zod';
import { isNamedBy, parseFrameName } from '@/lib/adi/grammar';
import { outcomeOf } from '@/lib/adi/plain-outcome';
import type { RecordingSummary } from '@/lib/contract/recording';
import type { FunctionName } from '@/lib/contract/trace-views';
import { httpRequest } from '@/lib/contract/web';
import { splitLines } from '@/lib/files/lines';
import { Refusal } from '@/lib/refusal';
import { describeExit } from '@/lib/running/exit';
import { COMMAND_FILE, parseRunCommand } from '@/lib/running/run-command';
import { hasFailed } from '@/lib/running/test-results';
import { firstLine, plural } from '@/lib/text';
import type { Revision } from '@/server/2-store/revision';
import type { Callable, CallIndex } from '../1-indexing/call-index';
import { Column } from '../1-indexing/column';
import type { Target } from '../1-indexing/probes';
import { StreamIndex } from '../1-indexing/stream-index';
import { TraceIndex } from '../1-indexing/trace-index';
import { Details } from './details';
import { FrameNames, fullName } from './frame-names';
import { SourceFile } from './source';

export const RECORDING_FORMAT = 2;
const MAX_FUNCTION_NAMES = 2000;
const MAX_SEARCHED_FILES = 50;

/** A recording's metadata. The defaults fill in fields that format 1 lacks. */
export const recordingFacts = z.object({
  format: z.literal([1, RECORDING_FORMAT]),
  id: z.string(),
  revision: z.string(),
  run: z.string(),
  include: z.array(z.string()),
  input: z.string().optional(),
  /** What a server is sent. Only what it does for the last is recorded. */
  requests: z.array(httpRequest).optional(),
  seed: z.int(),
  seconds: z.number().positive().default(30),
  /** The folder that it ran in. */
  root: z.string(),
  extent: z
    .object({ kind: z.enum(['all', 'script', 'test']), test: z.string().optional() })
    .default({ kind: 'all' }),
  callsFirst: z.boolean().default(false),
  options: z
    .object({
      all: z.boolean(),
      lines: z.boolean(),
      test: z.string(),
      input: z.string(),
      request: z.int(),
    })
    .partial()
    .default({}),
  plain: z
    .object({
      exitCode: z.int().nullable(),
      failed: z.array(z.string()),
      output: z.string().optional(),
    })
    .optional(),
  exitCode: z.int().nullable(),
  output: z.string(),
  /** The number of chunks that have lines, if the budget for them ran out. */
  lineChunks: z.int().optional(),
  /** A sentence that names the size limit, if the recording reached it. */
  limit: z.string().optional(),
  stopped: z.enum(['budget', 'recursion', 'damaged']).optional(),
  subprocesses: z.literal('partial').optional(),
  missing: z.array(z.string()),
  /** The sources of recorded installed packages, by path. */
  sources: z.record(z.string(), z.string()),
});

export type RecordingFacts = z.infer<typeof recordingFacts>;

const STOPPED = {
  budget: 'The recording reached its size limit and stops early; the program ran on unrecorded.',
  recursion:
    "The recording stops where the program reached Python's recursion limit, or set a trace function of its own; it ran on unrecorded.",
  damaged: "The recording stops early, because the program damaged the recorder's output.",
};

export class Recording {
  readonly names: FrameNames;
  readonly details: Details;
  /** `index` by its type: a small run has `whole` (all lines), a large one `stream` (calls). */
  readonly whole?: TraceIndex;
  readonly stream?: StreamIndex;
  private summarized?: RecordingSummary;
  private readonly sources = new Map<string, Promise<SourceFile>>();

  constructor(
    readonly facts: RecordingFacts,
    readonly index: CallIndex,
    readonly revision: Revision,
  ) {
    if (index instanceof TraceIndex) this.whole = index;
    if (index instanceof StreamIndex) this.stream = index;
    if (facts.extent.test && !facts.requests) index.startBelowRunner(facts.extent.test);
    this.names = new FrameNames(index, this.caveat);
    this.details = new Details(index, facts.root);
  }

  /** The first record that comes after lines were no longer kept. */
  get linesEnd(): number {
    return this.whole?.recordsIn(this.facts.lineChunks) ?? 0;
  }

  /** A subprocess keeps its lines for as long as it is recorded. */
  linesEndOf(frame: number): number {
    return this.isInSubprocess(frame) ? Infinity : this.linesEnd;
  }

  isInSubprocess(frame: number): boolean {
    return frame >= (this.whole?.subprocesses?.frame ?? Infinity);
  }

  /** Appended to messages such as "was not called", if the recording holds only part of the run. */
  get caveat(): string {
    const { extent, stopped } = this.facts;
    const part = extent.kind === 'test' ? `only ${extent.test}` : 'nothing that imports run';
    const rest = this.facts.requests ? '' : '; "record --all" has the rest';
    return (
      (extent.kind === 'all' ? '' : ` The recording holds ${part}${rest}.`) +
      (stopped ? ' The recording stops before the run does.' : '') +
      (this.facts.subprocesses ? ' Some child processes are recorded only in part.' : '')
    );
  }

  source(path: string): Promise<SourceFile> {
    let source = this.sources.get(path);
    if (!source) {
      source = this.revision
        .text(path)
        .then((file) => new SourceFile(splitLines(file?.text ?? this.outsideSource(path) ?? '')));
      this.sources.set(path, source);
    }
    return source;
  }

  /** The text of recorded code that is not among the session's files. */
  outsideSource(path: string): string | undefined {
    const { sources, run } = this.facts;
    const target = path === COMMAND_FILE ? parseRunCommand(run).target : {};
    if ('code' in target) return String(target.code);
    return Object.hasOwn(sources, path) ? sources[path] : undefined;
  }

  /** Like `names.callable`, but it also knows the workspace's functions that this run never called. */
  async callable(text: string): Promise<Callable> {
    try {
      return this.names.callable(text);
    } catch (error) {
      const wanted = parseFrameName(text);
      const paths = new Set(
        this.index.functions.flatMap(({ path }) => (this.revision.files.has(path) ? path : [])),
      );
      const defined: Callable[] = [];
      const definition = `def ${wanted.name.split('.').at(-1)}(`;
      for (const path of [...paths].slice(0, MAX_SEARCHED_FILES)) {
        const source = await this.source(path);
        if (!source.lines.some((line) => line.includes(definition))) continue;
        for (const name of new Set(source.functions))
          defined.push({ path, name, calls: new Column() });
      }
      const [only, ...others] = defined.filter((each) => isNamedBy(each, wanted));
      if (only && !others.length && !this.index.callables.has(fullName(only))) return only;
      throw error;
    }
  }

  /** Identifies a call for a second run. The order of calls in subprocesses is not repeatable. */
  targetOf(frame: number): Target {
    const { path, name, ordinal } = this.index.targetOf(frame);
    if (this.isInSubprocess(frame))
      throw new Refusal(
        `${this.names.label(frame)} ran in a child process, where a second run cannot find it again. Its trace is whole, and in pdb "break ${path}:${name}" stops there.`,
      );
    return { path, name, ordinal };
  }

  functionNames(): FunctionName[] {
    const callables = [...this.index.callables.values()].filter(
      ({ calls }) => this.index.functionOf(calls.get(0)).kind !== 'class',
    );
    return callables
      .slice(0, MAX_FUNCTION_NAMES)
      .map((each) => ({ name: this.names.shortName(each), calls: each.calls.length }));
  }

  summary(): RecordingSummary {
    return (this.summarized ??= this.summarize());
  }

  private summarize(): RecordingSummary {
    const { id, revision, run, lineChunks, stopped, missing, extent, callsFirst, options } =
      this.facts;
    const steps = this.whole?.stepCount ?? 0;
    const warnings = [
      lineChunks !== undefined && `After ${plural(steps, 'step')} the recording keeps calls only.`,
      stopped && STOPPED[stopped],
      this.facts.limit,
      this.facts.subprocesses && 'Some child processes are recorded only in part.',
      missing.length > 0 && `Not installed in the sandbox, so not recorded: ${missing.join(', ')}.`,
    ].filter((warning) => typeof warning === 'string');
    return {
      id,
      revision,
      run,
      frames: this.index.frameCount,
      steps,
      outcome: this.outcome(),
      warnings,
      threads: Math.max(this.index.threads.length, Number(callsFirst)),
      ...(this.whole?.subprocesses && { hasSubprocesses: true }),
      result: outcomeOf({ ...this.facts, tests: [...this.index.results.values()] }),
      plain: this.facts.plain,
      ...(extent.kind !== 'all' && { narrowed: extent.kind, test: extent.test }),
      ...(callsFirst && { callsFirst }),
      ...(Object.values(options).some(Boolean) && { options }),
    };
  }

  private outcome(): string {
    const { exitCode, seconds, extent } = this.facts;
    const { results, crash } = this.index;
    if (exitCode === null)
      return `The program was still running after ${seconds} s, and was stopped.`;
    if (crash) {
      const place = crash.file ? ` at ${crash.file}:${crash.line}` : '';
      return `The program raised ${firstLine(crash.message ?? 'an exception')}${place}.`;
    }
    const failed = [...results.values()].filter(hasFailed).length;
    const own = results.get(extent.test ?? '');
    if (own && this.facts.requests)
      return hasFailed(own) ? 'The server failed on the request.' : 'The request was answered.';
    if (own && hasFailed(own)) {
      const before = results.size > 1 ? `, after ${plural(results.size - 1, 'other')}` : '';
      return `The test failed${before}, and the run was stopped there.`;
    }
    if (results.size && exitCode >= 0 && (failed > 0 || exitCode === 0))
      return `${failed} of ${plural(results.size, 'test')} failed.`;
    return `The program ${describeExit(exitCode)}.`;
  }
}
