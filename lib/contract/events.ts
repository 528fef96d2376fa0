import { z } from 'zod';
import { actor } from './actor';
import { message, reply, toolCall, usage } from './conversation';
import { breakpoint, debuggerState } from './debugger';
import { count, flag, id, text, texts } from './fields';
import { runOutput } from './outputs';
import { pin } from './pin';
import { adiPosition, recordingSummary } from './recording';
import { agentBreakpoint, joinMethod, pause, point, runEnding, runSetup } from './runs';
import { setup } from './setup';
import { evaluation, solveStatus, verdict } from './test-results';
import { exchange } from './web';

export const fileChange = z.object({
  path: text,
  status: z.enum(['added', 'changed', 'removed']),
  /** Where an added file was before, if it was renamed. That path is among the removed. */
  from: text.optional(),
  /** The file's new mode, if that has changed. */
  executable: flag,
  /** A unified diff. Empty for a binary file, and past the size that an event keeps. */
  diff: text,
});
export type FileChange = z.infer<typeof fileChange>;
const changes = z.array(fileChange);

const filesCause = z.enum(['editor', 'shell', 'tool', 'folder']);
export type FilesCause = z.infer<typeof filesCause>;

/** Imports have always been accepted without these three flags, or with any value in them. */
const storedEvaluation = evaluation.omit({ outputMatches: true, partial: true, awaitsCheck: true });

/** Each tool has its own data. This checks only the fields that the session's state reads. */
const toolData: z.ZodType<object> = z
  .looseObject({
    position: adiPosition.pick({ breakpoints: true }).loose(),
    diff: text,
    undid: count,
  })
  .partial()
  .refine(
    (data) => !('tests' in data) || storedEvaluation.safeParse(data).success,
    'is no test result',
  );

export const toolResult = z.object({ ok: z.boolean(), text, data: toolData });
export type ToolResult<Data = object> = Omit<z.infer<typeof toolResult>, 'data'> & { data: Data };

/** `index` is the message's place in the conversation. */
const messageChange = z.object({ index: count, before: message, after: message });
export type MessageChange = z.infer<typeof messageChange>;

/** One of the runs that a comparison started, each in a fork of its own. */
export const contender = z.object({ model: text, strategy: text, session: id, run: id });
export type Contender = z.infer<typeof contender>;

/** What the log adds to each event. */
const header = {
  /** From 1, with no gaps. */
  step: count,
  at: z.iso.datetime({ offset: true }),
  actor,
  /** How much each terminal had shown by then. */
  offsets: z.object({ pdb: count, shell: count }),
};

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ ...header, type: z.literal(type), ...shape });

/** One step of a session's history. An imported session file is checked against this too. */
export const sessionEvent = z
  .discriminatedUnion('type', [
    event('created', { setup, revision: id }),
    event('configured', { setup }),
    event('files', { cause: filesCause, parent: id, revision: id, changes }),
    event('action', {
      tool: text,
      args: z.record(text, z.unknown()),
      run: id.optional(),
      call: text.optional(),
      ...toolResult.shape,
    }),
    // With `output` when the program got there by itself, after its command had returned.
    event('debugger', { debugger: debuggerState, output: text.optional() }),
    event('breakpoints', { breakpoints: z.array(breakpoint) }),
    event('watches', { watches: texts }),
    event('recorded', { recording: recordingSummary }),
    event('output', runOutput.shape),
    event('response', exchange.shape),

    event('run-started', {
      run: id,
      ...runSetup.shape,
      instruction: text.optional(),
      /** The run whose conversation it takes up. */
      continues: id.optional(),
    }),
    // Starts the run of an outside agent, which is the actor.
    event('joined', { run: id, via: joinMethod, tools: texts }),
    // An outside agent's tool call, when Sidestep does not see its model's reply.
    event('call', { run: id, call: toolCall }),
    // The files of an outside agent that works in its own folder. `patch` comes from a trajectory.
    event('snapshot', { run: id, revision: id, changes, patch: text.optional() }),
    // The model is sent the first `keep` messages of the conversation so far, and then `messages`.
    event('prompt', { run: id, keep: count, messages: z.array(message), tools: texts }),
    // The model's reply.
    event('thought', { run: id, model: text.optional(), ...reply.shape, ...usage.shape }),
    event('paused', { run: id, ...pause.shape }),
    event('edited', { run: id, point, changes: z.array(messageChange) }),
    event('resumed', { run: id, verdict: z.enum(['approved', 'rejected']).optional() }),
    // Something that the agent's loop did by itself, such as a retry.
    event('run-note', { run: id, text }),
    event('run-ended', {
      run: id,
      state: runEnding,
      reason: text,
      /** What the tests and the check said, if it got that far. */
      status: solveStatus.optional(),
      takenOver: flag,
      awaitsAnswer: flag,
    }),
    event('agent-breakpoints', { breakpoints: z.array(agentBreakpoint) }),

    event('message', { text, toAgent: z.boolean(), pin: pin.optional() }),
    // All steps before this one are copies of those of the session `from`.
    event('forked', { from: id }),
    event('compared', { contenders: z.array(contender) }),
    event('hint', { number: count, text }),
    event('checked', verdict.shape),
    event('notice', { text }),
  ])
  .meta({ id: 'Event' });
export type SessionEvent = z.infer<typeof sessionEvent>;

export type EventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;

type WithoutHeader<Event> = Event extends unknown ? Omit<Event, keyof typeof header> : never;
/** An event as it is handed to the log. */
export type EventBody = WithoutHeader<SessionEvent>;
