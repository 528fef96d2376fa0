import clsx from 'clsx';
import { SlidersHorizontal } from 'lucide-react';
import { useState, type FormEvent, type ReactNode } from 'react';
import type { EventOf } from '@/lib/contract/events';
import { messageOf } from '@/lib/refusal';
import { describeRequest } from '@/lib/web';
import { Button, IconButton, Spinner } from '@/components/1-ui/button';
import { Select } from '@/components/1-ui/choice';
import { Field, INPUT, Problem } from '@/components/1-ui/form';
import { Empty } from '@/components/1-ui/notice';
import { useCanAct, useClient, useEventsOf, usePage } from '@/components/2-state/context';
import { ResponseView, statusColour } from '@/components/3-widgets/events/response';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];
const MAX_LISTED = 50;

export function RequestPane(): ReactNode {
  const canAct = useCanAct();
  const responses = useEventsOf('response');
  const waiting = usePage(({ live }) => live.requests);
  const isPaused = usePage(({ state }) => state.debugger.state === 'paused');
  // A choice lasts until the next answer comes.
  const [choice, setChoice] = useState<{ step: number; among: number }>();
  const shown =
    responses.find(({ step }) => choice?.among === responses.length && step === choice.step) ??
    responses.at(-1);
  return (
    <div className="@container flex min-h-0 flex-1 flex-col bg-surface">
      {canAct && <RequestForm last={responses.at(-1)} />}
      {waiting?.map((request, at) => (
        <p
          key={at}
          role="status"
          className="flex shrink-0 items-center gap-1.5 border-b bg-current-line/50 px-2.5 py-1 text-xs"
        >
          <Spinner /> <span className="truncate font-mono">{request}</span>
          <span className="shrink-0">
            {isPaused ? 'waits while the program is paused.' : 'is under way.'}
          </span>
        </p>
      ))}
      {!shown ? (
        !waiting?.length && (
          <Empty>
            {canAct
              ? 'Send the program a request. It runs under pdb, and stops at your breakpoints.'
              : 'Nobody has sent a request yet.'}
          </Empty>
        )
      ) : (
        <div className="flex min-h-0 flex-1 @max-md:flex-col">
          <ol
            aria-label="Requests"
            className="shrink-0 overflow-y-auto bg-sunken font-mono text-xs @max-md:max-h-18 @max-md:border-b @md:w-[28%] @md:border-r"
          >
            {responses
              .slice(-MAX_LISTED)
              .reverse()
              .map((each) => (
                <li key={each.step}>
                  <button
                    type="button"
                    aria-current={each === shown}
                    title={describeRequest(each.request)}
                    onClick={() => setChoice({ step: each.step, among: responses.length })}
                    className="flex h-6 w-full items-center gap-1.5 px-2.5 text-left hover:bg-hover aria-[current=true]:bg-hover"
                  >
                    <span className={statusColour(each)}>{each.status ?? '–––'}</span>
                    <span className="truncate">{describeRequest(each.request)}</span>
                  </button>
                </li>
              ))}
          </ol>
          <ResponseView key={shown.step} response={shown} />
        </div>
      )}
    </div>
  );
}

/** It starts as the last request was, so that one can be sent again after a fix or a reload. */
function RequestForm({ last }: { last?: EventOf<'response'> }): ReactNode {
  const client = useClient();
  const ports = usePage(({ live }) => live.ports);
  const [method, setMethod] = useState(last?.request.method ?? 'GET');
  const [showsMore, setShowsMore] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [isSending, setIsSending] = useState(false);
  const hasBody = /^P/.test(method);
  const send = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    const field = (name: string): string => String(data.get(name) ?? '');
    const body = (hasBody || showsMore) && field('body');
    const args = {
      method,
      path: field('path'),
      headers: field('headers').split('\n'),
      body: body || undefined,
      port: Number(field('port')) || undefined,
    };
    setProblem(undefined);
    setIsSending(true);
    client
      .call('request', args)
      .then(
        ({ ok, text, data: answer }) => ok || 'response' in answer || setProblem(text),
        (error: unknown) => setProblem(messageOf(error)),
      )
      .finally(() => setIsSending(false));
  };
  const sentHeaders = Object.entries(last?.request.headers ?? {}).filter(
    ([name]) => !/^(Cookie|Content-Type)$/.test(name),
  );
  return (
    <form
      onSubmit={send}
      aria-label="Request"
      className="max-h-[70%] shrink-0 space-y-1.5 overflow-y-auto border-b p-1.5"
    >
      <div className="flex gap-1.5">
        <Select
          label="Method"
          bare
          options={METHODS}
          value={method}
          onChange={setMethod}
          className="w-22 shrink-0"
        />
        {ports && ports.length > 1 && (
          <Select
            label="Port"
            name="port"
            bare
            options={ports.map(String)}
            className="w-20 shrink-0"
          />
        )}
        <input
          name="path"
          aria-label="Path"
          defaultValue={last?.request.path ?? '/'}
          spellCheck={false}
          autoComplete="off"
          className={`${INPUT} h-7 font-mono`}
        />
        <IconButton
          icon={SlidersHorizontal}
          label="Headers"
          aria-expanded={showsMore}
          onClick={() => setShowsMore(!showsMore)}
          className="text-muted aria-expanded:bg-hover"
        />
        <Button type="submit" look="primary" busy={isSending} className="min-w-16">
          Send
        </Button>
      </div>
      <div
        className={clsx(
          'flex gap-1.5 text-xs *:flex-1 [&_label]:sr-only',
          !hasBody && !showsMore && 'hidden',
        )}
      >
        <Field
          label="Body"
          name="body"
          rows={2}
          code
          defaultValue={last?.request.body}
          placeholder='Body: {"name": "Ada"} or name=Ada'
        />
        <Field
          label="Header lines"
          name="headers"
          rows={2}
          code
          defaultValue={sentHeaders.map((pair) => pair.join(': ')).join('\n')}
          placeholder="Accept: application/json"
          className={showsMore ? undefined : 'hidden'}
        />
      </div>
      {problem && <Problem>{problem}</Problem>}
    </form>
  );
}
