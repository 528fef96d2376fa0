import type { z } from 'zod';
import type { Actor } from '@/lib/actor';
import type { ToolResult } from '@/lib/events';
import type { Session } from '../session/session';

export interface ToolContext {
  session: Session;
  actor: Actor;
  /** Aborted when the call is cancelled or replaced, or its agent is stopped. The reason is a Refusal. */
  signal: AbortSignal;
  /** Tells the pages how far the call has come. An empty text takes that away. */
  progress: (detail: string) => void;
}

export interface ToolOutput extends ToolResult {
  /** What the history keeps of `data`, where that is large and can be had again. */
  logged?: object;
}

export interface Tool<Args extends z.ZodObject = z.ZodObject> {
  name: string;
  /** For a model, and for the API reference. */
  description: string;
  args: Args;
  /** Its text is then read for signs that the program reached a limit. */
  runsCode?: true;
  /** It heeds `signal`, so people are offered to cancel it. */
  canCancel?: true;
  /** Whether this call ends those of the same tool that are under way. Needs `canCancel`. */
  replaces?(args: z.infer<Args>): boolean;
  /** Shown while it works. */
  activity(args: z.infer<Args>): string;
  /** Only on a tool that can change files: the diff that it would make, if that can be known. */
  preview?(
    args: z.infer<Args>,
    context: Pick<ToolContext, 'session' | 'actor'>,
  ): Promise<string | undefined>;
  /** Throws a Refusal for a call that is well formed and cannot be met. */
  run(args: z.infer<Args>, context: ToolContext): Promise<ToolOutput>;
}

export function defineTool<Args extends z.ZodObject>(tool: Tool<Args>): Tool<Args> {
  return { ...tool, args: tool.args.strict() as z.ZodObject as Args };
}
