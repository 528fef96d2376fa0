import type { ErrorAnswer } from '@/lib/contract/api';
import { createClient, type Client, type Send } from '@/lib/contract/client';
import { saveFile } from '@/components/1-ui/save-file';

const NO_ANSWER =
  'The server does not answer. Check that Sidestep is still running, then try again.';

class RequestError extends Error {
  constructor(
    message: string,
    /** 0 when the server did not answer. */
    readonly status: number,
  ) {
    super(message);
  }
}

/** A body that is a file goes as it is, and any other as JSON. */
async function send(token: string, method: string, url: string, body?: object): Promise<Response> {
  const response = await fetch(url, {
    method,
    headers: {
      Authorization: `Bearer ${token.replace(/[^!-~]/g, '')}`,
      'Content-Type': 'application/json',
    },
    body: body instanceof Blob ? body : body && JSON.stringify(body),
  }).catch(() => {
    throw new RequestError(NO_ANSWER, 0);
  });
  if (response.ok) return response;
  const answer = (await response.json().catch(() => undefined)) as Partial<ErrorAnswer> | undefined;
  throw new RequestError(
    answer?.error?.message ?? `The server answered ${response.status}.`,
    // It stands for a 401, so the page goes on to any other token that it has.
    answer?.error?.code === 'too_many_failures' ? 401 : response.status,
  );
}

export function sendAs(token: string, origin = ''): Send {
  return async (method, path, body) => {
    const response = await send(token, method, `${origin}/api${path}`, body);
    if (response.status === 204) return undefined;
    const text = await response.text().catch(() => {
      throw new RequestError(NO_ANSWER, 0);
    });
    const answer = JSON.parse(text) as Partial<ErrorAnswer> | null;
    // A slow route has sent its status by the time that it fails.
    if (answer?.error?.code) throw new RequestError(answer.error.message, response.status);
    return answer;
  };
}

/** The HTTP API, called with this token. */
export function apiAs(token: string): Client {
  return createClient(sendAs(token));
}

/** The same, for a page that loads again after each change that it makes. */
export function apiTelling<Preset extends string = never>(
  token: string,
  onChange: () => void,
  preset?: Record<Preset, string>,
): Client<Preset> {
  const sendAndTell: Send = (method, path, body) =>
    sendAs(token)(method, path, body).finally(() => method !== 'GET' && onChange());
  return createClient(sendAndTell, preset);
}

/** A plain link cannot carry the token, since that goes in a header. */
export async function download(token: string, path: string): Promise<void> {
  const response = await send(token, 'GET', `/api${path}`);
  const content = await response.blob();
  if (!content.size) throw new Error('There is nothing to export: no file has changed.');
  const name = /filename="(.+)"/.exec(response.headers.get('Content-Disposition') ?? '')?.[1];
  saveFile(name, content);
}

export async function fetchBytes(token: string, path: string, origin = ''): Promise<Blob> {
  return (await send(token, 'GET', `${origin}/api${path}`)).blob();
}

/** The server, or the way to it, is down for now. A proxy in front of it answers 502 to 504. */
export function isOutage(error: unknown): boolean {
  return error instanceof RequestError && [0, 502, 503, 504].includes(error.status);
}

export function isConflict(error: unknown): boolean {
  return error instanceof RequestError && error.status === 409;
}

export function isRejection(error: unknown): boolean {
  return error instanceof RequestError && (error.status === 401 || error.status === 403);
}
