import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { shorten } from '@/lib/text';
import { isLoopback, type Settings } from '../settings';

/** Names that are not in public DNS, so that no other site can point one at this machine. */
const PRIVATE_NAME = /^[^.]+$|\.(local|lan|home|home\.arpa|internal|test)$/;

/** Says why a request must not be served, if it must not. */
export type OriginCheck = (headers: IncomingHttpHeaders) => string | undefined;

/**
 * Checks Host against DNS rebinding, and Origin against requests from other sites' pages.
 */
export function originCheck({
  host: listensOn,
  publicUrl,
  peerUrl,
  allowedHosts,
}: Settings): OriginCheck {
  const inUrls = [publicUrl, peerUrl].map((url) => url && new URL(url).hostname);
  const names = new Set(
    [listensOn, hostname(), ...inUrls, ...allowedHosts].map((name) => name?.toLowerCase()),
  );
  const isOurs = (name: string): boolean =>
    isIP(name.replace(/^\[|\]$/g, '')) !== 0 ||
    names.has(name) ||
    /(^|\.)localhost$/.test(name) ||
    (!isLoopback(listensOn) && PRIVATE_NAME.test(name));

  return ({ host = '', origin }) => {
    const asked = parse(`http://${host}`);
    if (!asked || !isOurs(asked.hostname.replace(/\.$/, '')))
      return `This server does not answer to the name "${shorten(host, 100)}". Start it with --public-url, or list the name in SIDESTEP_ALLOWED_HOSTS.`;
    if (origin === undefined || origin === publicUrl) return undefined;
    const from = parse(origin);
    // By the origin's own scheme, since behind a proxy this server does not see which is in use.
    return from && from.host === parse(`${from.protocol}//${host}`)?.host
      ? undefined
      : `A page from ${shorten(origin, 100)} may not call this server. Behind a proxy, start it with --public-url.`;
  };
}

function parse(url: string): URL | undefined {
  return URL.canParse(url) ? new URL(url) : undefined;
}
