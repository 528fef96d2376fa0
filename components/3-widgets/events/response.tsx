import clsx from 'clsx';
import { Footprints } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { EventOf } from '@/lib/contract/events';
import { isImageType } from '@/lib/files/images';
import { formatBytes } from '@/lib/text';
import { describeAnswer, describeRequest, mediaTypeOf } from '@/lib/web';
import { Button } from '@/components/1-ui/button';
import { Segments } from '@/components/1-ui/segments';
import { UntrustedImage, UntrustedPage } from '@/components/1-ui/untrusted';
import { useCanAct, useClient } from '@/components/2-state/context';
import { Output } from '../links';

type Part = 'Page' | 'Body' | 'Headers';

export function statusColour({ status = 500 }: EventOf<'response'>): string {
  return status >= 500 ? 'text-bad' : status >= 400 ? 'text-warn' : 'text-good';
}

/** A request to the program, and what it answered. */
export function ResponseView({ response }: { response: EventOf<'response'> }): ReactNode {
  const client = useClient();
  const { request, error, headers, body, base64, size, isCut, step } = response;
  const type = mediaTypeOf(headers);
  const parts: Part[] =
    type === 'text/html' && body ? ['Page', 'Body', 'Headers'] : ['Body', 'Headers'];
  const [part, setPart] = useState(parts[0]);
  const trace = (): void => {
    client.store.revealPane('trace');
    client.store.showNewestRecording();
    client.act('adi', { command: `record --request ${step}` }, 'toast');
  };
  const sent = Object.entries(request.headers).map((pair) => `\n${pair.join(': ')}`);
  return (
    <div role="region" aria-label="Answer" className="flex h-full min-h-0 min-w-0 flex-1 flex-col">
      <div className="flex min-h-8 shrink-0 flex-wrap items-center gap-x-2 border-b py-0.5 pr-1 pl-2.5 text-xs">
        <strong role="status" className={clsx('font-semibold', statusColour(response))}>
          {describeAnswer(response)}
        </strong>
        <span className="mr-auto text-muted">
          {!error && `${isCut ? 'the start of ' : ''}${formatBytes(size)}`}
        </span>
        <Segments
          label="Part"
          options={parts.map((each) => [each, each] as const)}
          value={part}
          onChange={setPart}
        />
        {useCanAct() && (
          <Button look="quiet" icon={Footprints} onClick={trace} className="px-1.5! text-accent">
            Trace this request
          </Button>
        )}
      </div>
      {part === 'Page' ? (
        <UntrustedPage html={body ?? ''} title={`The answer to ${describeRequest(request)}`} />
      ) : (
        <div tabIndex={0} className="min-h-0 flex-1 overflow-y-auto">
          {part === 'Headers' ? (
            <Output
              text={[
                headers.map((pair) => pair.join(': ')).join('\n'),
                `Sent: ${describeRequest(request)}${sent.join('')}`,
                request.body,
              ]
                .filter(Boolean)
                .join('\n\n')}
            />
          ) : base64 && isImageType(type) ? (
            <div className="flex h-full items-start p-2">
              <UntrustedImage type={type} base64={base64} alt={request.path} />
            </div>
          ) : (
            <Output
              text={error ?? (body === undefined ? '(no text)' : indented(body, type) || '(empty)')}
            />
          )}
        </div>
      )}
    </div>
  );
}

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g;

/** By its tokens, since parsing would change 1.0 and round long integers. */
function indented(body: string, type: string): string {
  if (!/[/+]json$/.test(type)) return body;
  let depth = 0;
  const lineAt = (level: number): string => `\n${'  '.repeat(Math.max(0, Math.min(level, 40)))}`;
  return body.replace(JSON_TOKEN, (token) => {
    if (token === '[' || token === '{') return token + lineAt(++depth);
    if (token === ']' || token === '}') return lineAt(--depth) + token;
    return token === ',' ? token + lineAt(depth) : token === ':' ? ': ' : token.trim();
  });
}
