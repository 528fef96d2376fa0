import type { Exchange, HttpRequest } from './contract/web';
import { shorten } from './text';

export function describeRequest({ method, path }: Pick<HttpRequest, 'method' | 'path'>): string {
  return `${method} ${shorten(path, 200)}`;
}

export function describeAnswer({ error, status, reason }: Exchange): string {
  return error === undefined ? `${status} ${reason}`.trim() : 'no answer';
}

/** Without its parameters, such as the charset. */
export function mediaTypeOf(headers: Exchange['headers']): string {
  const [, value = ''] = headers.find(([name]) => name.toLowerCase() === 'content-type') ?? [];
  return value.replace(/;.*/s, '').trim().toLowerCase();
}
