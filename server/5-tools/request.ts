import { z } from 'zod';
import { httpRequest } from '@/lib/contract/web';
import { Refusal } from '@/lib/refusal';
import { defineTool } from './tool';

const { method, path, headers, body, port } = httpRequest.shape;
const OWN_HOST =
  /^(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::(\d+))?(?=[/?]|$)/;

export const requestTool = defineTool({
  name: 'request',
  group: 'stepping',
  description:
    'Sends an HTTP request to the program, which it starts under pdb if none is running. ' +
    'The request stops at breakpoints.',
  args: z.object({
    path: path.describe('Such as /items?page=2'),
    method: method.optional().describe('By default GET, or POST with a body'),
    headers: z.array(z.string().max(8000)).max(50).optional().describe('Each as "Name: value"'),
    body: body.describe('JSON and forms get their Content-Type by themselves'),
    port: port.optional().describe('If it listens on several'),
  }),
  runsCode: true,
  canCancel: true,
  uses: ['requests'],
  activity: ({ path }) => `Requesting ${path}`,
  async run(args, { workbench, actor, signal }) {
    const [address = '', named] = OWN_HOST.exec(args.path.trim()) ?? [];
    const target = args.path.trim().slice(address.length);
    if (/^\w+:\/\//.test(target))
      throw new Refusal('A request goes to the program alone. Give a path, such as /items.');
    const request = {
      method: (args.method ?? (args.body ? 'POST' : 'GET')).toUpperCase(),
      path: (target.startsWith('/') ? target : `/${target}`)
        .replace(/#.*/s, '')
        .toWellFormed()
        .replace(/[^!-~]+/g, encodeURIComponent),
      headers: headersOf(args.headers ?? [], args.body),
      body: args.body?.toWellFormed(),
      port: args.port ?? (named ? Number(named) : undefined),
    };
    if (!path.safeParse(request.path).success) throw new Refusal('That path is too long.');
    const result = await workbench.requests.send(actor, request, signal);
    // The step of the answer has all of it.
    return { ...result, logged: { ...result.data, body: undefined, headers: undefined } };
  },
});

function headersOf(lines: string[], content?: string): Record<string, string> {
  const pairs = lines.flatMap((line) => {
    const [, name = '', value = ''] = /^\s*([^:]*?)\s*:\s*(.*?)\s*$/s.exec(line) ?? [];
    if (headers.safeParse({ [name]: value }).success)
      return [[name, value.toWellFormed()] as const];
    if (!line.trim()) return [];
    throw new Refusal(
      `${JSON.stringify(line.slice(0, 100))} is no header. One looks like "Accept: text/html".`,
    );
  });
  if (content && !pairs.some(([name]) => name.toLowerCase() === 'content-type'))
    pairs.push(['Content-Type', typeOf(content)]);
  return Object.fromEntries(pairs);
}

function typeOf(content: string): string {
  if (/^\s*[{[]/.test(content)) return 'application/json';
  return /^[\w.%[\]-]+=.*$/.test(content)
    ? 'application/x-www-form-urlencoded'
    : 'text/plain; charset=utf-8';
}
