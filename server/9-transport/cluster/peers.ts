import type { Context } from 'hono';
import { NotFound } from '@/server/1-core/errors';
import type { Cluster } from '@/server/2-store/cluster';
import { HOPS_HEADER } from './forward';

const ANSWER_MS = 2000;

/** Sends a request with no body to all the other servers. The first success counts. */
export function askPeers(
  { peers }: Cluster,
  path: string,
  { method = 'GET', headers = {} } = {},
): Promise<Response | undefined> {
  const ask = async (url: string): Promise<Response> => {
    const signal = AbortSignal.timeout(ANSWER_MS);
    const options = { method, headers: { ...headers, [HOPS_HEADER]: '1' }, signal };
    const response = await fetch(url + path, options);
    if (response.ok) return response;
    await response.body?.cancel();
    throw new NotFound();
  };
  return Promise.any(peers.flatMap(({ url }) => (url ? ask(url) : []))).catch(() => undefined);
}

/** For what only the memory of one server has. The others check the caller's token for themselves. */
export async function hereOrOnPeer<T>(
  cluster: Cluster,
  { req }: Context,
  find: () => T,
): Promise<T> {
  try {
    return find();
  } catch (error) {
    if (!(error instanceof NotFound) || req.header(HOPS_HEADER)) throw error;
    const { pathname, search } = new URL(req.url);
    const headers = { Authorization: req.header('Authorization') };
    const response = await askPeers(cluster, pathname + search, { method: req.method, headers });
    if (!response) throw error;
    return (response.status === 204 ? undefined : await response.json()) as T;
  }
}
