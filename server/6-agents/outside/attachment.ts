import { pendingCalls } from '@/lib/agent/conversation';
import type { ToolCall } from '@/lib/contract/conversation';
import type { CallVerdict } from '@/client';
import { InvalidRequest, NotFound } from '@/server/1-core/errors';
import { newToken } from '@/server/1-core/principal';
import type { Allowance } from '../plan';
import { parseObject, type Dialect } from './dialects/dialect';
import { ModelProxy, type Caller, type ProxyResponse } from './model-proxy';
import type { OutsideAgent } from './outside-agent';
import { Secrets } from './secrets';
import { Snapshots } from './snapshots';
import { Threads } from './threads';
import { PromptEdits } from './transcript';
import type { UpstreamRequest } from './upstream';

interface ReportedCall {
  verdict: Promise<CallVerdict>;
  result?: Promise<{ text: string }>;
}

/**
 * An agent that runs elsewhere with its own tools, and calls its model through Sidestep's proxy.
 * Its token is valid for this run only.
 */
export class Attachment {
  /** It starts with the session's id, by which any server can pass a request on to this one. */
  readonly token: string;
  readonly snapshots: Snapshots;
  readonly secrets: Secrets;
  private readonly threads: Threads;
  /** By call id, so that a report can be sent again after a time-out. */
  private readonly reported = new Map<string, ReportedCall>();
  private readonly pausedInProxy = new Set<string>();

  constructor(
    readonly outsideAgent: OutsideAgent,
    /** The token of the person who attached it. The agent's access ends with theirs. */
    readonly sponsor: string,
    sessionId: string,
  ) {
    this.token = `${sessionId}-${newToken()}`;
    this.secrets = new Secrets(this.token);
    const snapshots = (this.snapshots = new Snapshots(outsideAgent));
    const edits = new PromptEdits();
    this.threads = new Threads(
      outsideAgent,
      (each) =>
        new ModelProxy(each, {
          edits,
          redact: this.secrets.redact,
          beforePrompt: () => snapshots.take(each),
          pausesInProxy: (id) => !this.reported.size && Boolean(this.pausedInProxy.add(id)),
        }),
    );
  }

  /** Proxies one model request. Returns undefined if the agent has disconnected. */
  ask(
    dialect: Dialect,
    request: UpstreamRequest,
    caller: Caller,
    allowance?: Allowance,
  ): Promise<ProxyResponse | undefined> {
    const json = parseObject(request.body.toString());
    if (!json) throw new InvalidRequest("The request's body is not a JSON object.");
    this.secrets.learn(request.headers);
    return this.threads.ask({ ...request, dialect, json, caller, allowance });
  }

  reportCall(call: ToolCall): Promise<CallVerdict> {
    const known = this.reported.get(call.id) ?? {
      verdict: this.outsideAgent.runExclusive(() => this.review(call)),
    };
    this.reported.set(call.id, known);
    return known.verdict;
  }

  async reportResult(id: string, ok: boolean, text: string): Promise<{ text: string }> {
    const known = this.reported.get(id);
    if (!known) throw new NotFound('No call with that id has been reported.');
    const call = this.secrets.redact(await known.verdict);
    return (known.result ??= this.outsideAgent.runExclusive(async () => {
      await this.snapshots.take(this.outsideAgent);
      await this.outsideAgent.storeResult({ ...call, id }, ok, this.secrets.redact(text));
      const [edit] = (await this.outsideAgent.stepper.pauseIfNeeded('after-tool')).changes;
      return { text: edit?.after.text ?? text };
    }));
  }

  private async review(call: ToolCall): Promise<CallVerdict> {
    const { workbench, agent, id: run, stepper, messages } = this.outsideAgent;
    if (pendingCalls(messages())[0]?.id !== call.id)
      await workbench.log.append(agent, { type: 'call', run, call: this.secrets.redact(call) });
    if (this.pausedInProxy.has(call.id)) return call;
    const { changes, rejection } = await stepper.pauseIfNeeded('before-tool');
    const { tool, args } = changes.length ? (pendingCalls(messages())[0] as ToolCall) : call;
    return { id: call.id, tool, args, rejection };
  }
}
