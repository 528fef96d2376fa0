import { once } from 'node:events';
import { streamSSE } from 'hono/streaming';
import type { ATTACHMENT_ROUTES } from '@/lib/contract/routes/outside-agents';
import { normalizeFilePath } from '@/lib/files/paths';
import { inBackground } from '@/server/1-core/log';
import { Attachment } from '@/server/6-agents/outside/attachment';
import { agentNamed } from '@/server/6-agents/outside/outside-agent';
import type { Authenticator } from '@/server/8-features/access/authenticator';
import type { Policies } from '@/server/8-features/classroom/policy';
import type { Handlers } from '../handler';
import { callModel } from './call-model';

const KEEP_ALIVE_MS = 15_000;

const withoutPassword = (url: string): string => url.replace(/\/\/[^/]*@/, '//');

export function attachmentHandlers(
  authenticator: Authenticator,
  policies: Policies,
): Handlers<typeof ATTACHMENT_ROUTES> {
  return {
    'POST /sessions/:id/attachments': async ({ session, principal, token, body }) => {
      const { catalog } = await policies.forOutsideAgent(principal, session);
      const agent = await session.outsideAgents.join(agentNamed(body.name), 'attach');
      agent.sponsor = principal;
      const attachment = new Attachment(agent, token, session.id);
      authenticator.addAttachedAgent(attachment, session);
      if (body.paused) agent.stepper.requestPause();
      const { openai, anthropic } = catalog.upstreams();
      const upstreams = { openai: withoutPassword(openai), anthropic: withoutPassword(anthropic) };
      return { run: agent.id, path: `/api/attached/${attachment.token}`, upstreams };
    },

    'POST /attached/:token/end': async ({ attachment, body }) => {
      await attachment.outsideAgent.end(
        attachment.secrets.redact(body.reason),
        undefined,
        body.failed,
      );
      return {};
    },

    'POST /attached/:token/calls': ({ attachment, body }) => attachment.reportCall(body),

    'POST /attached/:token/results': ({ attachment, body }) =>
      attachment.reportResult(body.id, body.ok, body.text),

    'POST /attached/:token/snapshots': async ({ attachment, body: { files, executable } }) => {
      const edits = Object.entries(files).map(
        ([path, base64]) =>
          [
            normalizeFilePath(path),
            base64 === null ? null : Buffer.from(base64, 'base64'),
          ] as const,
      );
      const marked = executable && new Set(executable.map(normalizeFilePath));
      const modes = marked && new Map(edits.map(([path]) => [path, marked.has(path)]));
      await attachment.snapshots.receive(new Map(edits), modes);
      return {};
    },

    // `sidestep attach` holds this open, so its closing is how the server knows that it was killed.
    'GET /attached/:token/snapshots': ({ attachment, query, context }) => {
      const agent = attachment.outsideAgent;
      context.header('X-Accel-Buffering', 'no');
      return streamSSE(context, async (stream) => {
        const send = (data: string): void => void stream.writeSSE({ data });
        const timer = setInterval(send, KEEP_ALIVE_MS, 'ready');
        if (query.none === undefined) attachment.snapshots.on('wanted', () => send('wanted'));
        stream.onAbort(() =>
          inBackground(agent.end('Its connection was lost.', undefined, true), 'ending a run'),
        );
        send('ready');
        if (!agent.signal.aborted) await once(agent.signal, 'abort');
        clearInterval(timer);
        await stream.writeSSE({ event: 'ended', data: (agent.signal.reason as Error).message });
      });
    },

    'ALL /attached/:token/:provider/v1/:route': callModel,
  };
}
