import { inflateSync } from 'node:zlib';
import { z } from 'zod';
import type { Exchange, HttpRequest } from '@/lib/contract/web';
import { isImageType } from '@/lib/files/images';
import { keepEnds, plainText, shorten } from '@/lib/text';
import { describeAnswer, describeRequest, mediaTypeOf } from '@/lib/web';
import { deferred } from '@/server/1-core/async';
import { MB } from '@/server/1-core/limits';
import { decodeText } from '@/server/1-core/text-file';
import type { Sandbox } from '@/server/3-sandbox/sandbox';

// The runtime reads one byte more than this, which tells that there is more.
const MAX_READ_BYTES = MB;
const MAX_KEPT_CHARS = 200_000;

const line = z.string().max(65_536);
const report = z.union([
  z.object({ error: line }),
  z.object({ status: z.int().min(0), reason: line, headers: z.array(z.tuple([line, line])) }),
]);

/** Sends a request from a process in the sandbox, so that no port is opened to the outside. */
export function sendInSandbox(
  sandbox: Sandbox,
  host: string,
  request: HttpRequest,
): { answer: Promise<Exchange>; cancel(): void } {
  const { python, base } = sandbox.info;
  const argv = [python, `${base}/runtime/send_request.py`];
  const child = sandbox.spawn({ argv, folder: 'spool', channel: true });
  child.control({ ...request, host });
  const { promise: answer, resolve } = deferred<Exchange>();
  const fail = (error: string): void => resolve({ request, error, headers: [], size: 0 });
  child.on('report', (message, body) => {
    try {
      const data = report.parse(message);
      if ('error' in data) return fail(data.error);
      const bytes = body.length ? inflateSync(body, { maxOutputLength: MAX_READ_BYTES + 1 }) : body;
      resolve({ request, ...data, ...contentOf(bytes, mediaTypeOf(data.headers)) });
    } catch {
      fail('The answer could not be read.');
    }
  });
  child.once('exit', () => fail('The program ended before it answered.'));
  return { answer, cancel: () => child.kill() };
}

function contentOf(bytes: Buffer, type: string): Omit<Exchange, 'request' | 'headers'> {
  const { length: size } = bytes;
  if (isImageType(type) && size <= MAX_READ_BYTES)
    return { size, base64: bytes.toString('base64') };
  const text = decodeText(bytes)?.text;
  const isCut = size > MAX_READ_BYTES || (text?.length ?? 0) > MAX_KEPT_CHARS;
  return { size, body: text?.slice(0, MAX_KEPT_CHARS).toWellFormed(), ...(isCut && { isCut }) };
}

/** For a caller who cannot see the pane. */
export function describeExchange(exchange: Exchange, maxBodyChars: number): string {
  const { request, error, headers, body, size } = exchange;
  const heading = `${describeRequest(request)}: ${describeAnswer(exchange)}`;
  if (error !== undefined) return `${heading}. ${error}`;
  const shown = headers.filter(([name]) => /^(content-type|location|set-cookie)$/i.test(name));
  return plainText(
    [
      heading,
      ...shown.map(([name, value]) => `${name}: ${shorten(value, 300)}`),
      body === undefined ? `(${size} bytes that are no text)` : keepEnds(body, maxBodyChars),
    ].join('\n'),
  ).trimEnd();
}
