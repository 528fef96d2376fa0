import { existsSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { Refusal } from '@/lib/refusal';
import { packagePath } from '@/server/1-core/package';

const HEADERS = { 'Referrer-Policy': 'no-referrer', 'X-Content-Type-Options': 'nosniff' };
// Next.js needs its inline scripts. Nothing else may load from, or send to, another site.
const POLICY =
  "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'self'";
const SESSION_PAGE = /^\/s\/[\w-]+(\?|$)/;

export interface Pages {
  handle: RequestListener;
  close(): Promise<void>;
}

/** Next.js renders the prebuilt pages, and nothing else: it never sees the store or a socket. */
export async function startPages(embedOrigins: string[]): Promise<Pages> {
  if (!existsSync(packagePath('.next', 'BUILD_ID')))
    throw new Refusal('The pages are not built. Run "npm run build".');
  Object.assign(process.env, { NODE_ENV: 'production', NEXT_TELEMETRY_DISABLED: '1' });
  const [{ default: next }, { createServer }] = await Promise.all([
    import('next'),
    import('node:http'),
  ]);
  // Given no server, Next.js takes over ours at the first request and closes socket.io's upgrades.
  const app = next({ dir: packagePath(), quiet: true, httpServer: createServer() });
  // Next.js prints how long its config took to load, even when quiet. Its warnings go to stderr.
  const { log } = console;
  console.log = () => {};
  await app.prepare().finally(() => (console.log = log));
  const handle = app.getRequestHandler();
  return {
    handle: (request, response) => {
      for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
      const ancestors = SESSION_PAGE.test(request.url ?? '') ? embedOrigins : [];
      response.setHeader('Content-Security-Policy', [POLICY, ...ancestors].join(' '));
      // No page takes a body, and Next.js would read one of any size without a token.
      if (request.method === 'GET' || request.method === 'HEAD') void handle(request, response);
      else response.writeHead(405, { Allow: 'GET, HEAD', Connection: 'close' }).end();
    },
    close: () => app.close(),
  };
}
