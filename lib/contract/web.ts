import { z } from 'zod';
import { count, flag, text } from './fields';

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export const httpRequest = z.object({
  method: text.max(20).regex(/^[A-Za-z]+$/, 'must be a method such as GET'),
  path: text.max(8000),
  headers: z.record(
    text.max(200).regex(TOKEN, "must be a header's name"),
    text.max(8000).regex(/^[^\r\n\0]*$/, 'must be one line'),
  ),
  body: text.max(200_000).optional(),
  port: z.int().min(1).max(65_535),
});
export type HttpRequest = z.infer<typeof httpRequest>;

/** A request that the program under pdb was sent, with its answer or else an `error`. */
export const exchange = z.object({
  request: httpRequest,
  /** The step of the exchange before it, in the same run of the program. */
  after: count.optional(),
  error: text.optional(),
  status: count.optional(),
  reason: text.optional(),
  headers: z.array(z.tuple([text, text])),
  /** In bytes. */
  size: count,
  /** The body, if it is text. */
  body: text.optional(),
  /** The body, if it is a small image. */
  base64: text.optional(),
  isCut: flag,
});
export type Exchange = z.infer<typeof exchange>;
