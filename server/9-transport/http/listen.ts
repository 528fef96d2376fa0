import { once } from 'node:events';
import type { Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { messageOf, Refusal } from '@/lib/refusal';

/** Returns the address at which this machine reaches the server. */
export async function listen(
  server: Server,
  host: string,
  port: number,
): Promise<{ url: string; port: number }> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const otherPort = `--port ${port < 1024 || port === 65535 ? 3000 : port + 1}`;
    const problems: Record<string, string> = {
      EADDRINUSE: `Port ${port} is in use. Stop the program that has it, or start with ${otherPort}.`,
      EACCES: `This user may not listen on port ${port}. Start with ${otherPort}.`,
    };
    const { code = '' } = error as NodeJS.ErrnoException;
    throw new Refusal(
      problems[code] ?? `Cannot listen on ${host} (${messageOf(error)}). Check --host.`,
    );
  }
  const bound = (server.address() as AddressInfo).port;
  const name = isWildcard(host) ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;
  return { url: `http://${name}:${bound}`, port: bound };
}

export function isWildcard(host: string): boolean {
  return host === '0.0.0.0' || host === '::';
}

/** The address that others on the local network most likely reach this machine by. */
export function networkAddress(): string | undefined {
  const isVirtual = (name: string): boolean =>
    /^(docker|br-|veth|virbr|vmnet|vbox|utun|tun|vEthernet)/.test(name);
  return Object.entries(networkInterfaces())
    .sort(([a], [b]) => Number(isVirtual(a)) - Number(isVirtual(b)))
    .flatMap(([, addresses]) => addresses ?? [])
    .find(
      ({ family, internal, address }) =>
        family === 'IPv4' && !internal && !address.startsWith('169.254.'),
    )?.address;
}

/** Where other servers most likely reach one that listens on `host`. */
export function peerUrlOf(url: string, host: string): string {
  const hostname = isWildcard(host) && networkAddress();
  return hostname ? Object.assign(new URL(url), { hostname }).origin : url;
}
