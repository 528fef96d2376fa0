import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/**
 * A TCP proxy to a server, which a function can choose for each connection. Unplugging it drops its
 * connections and their data, and stalling it holds their data back until it is plugged in.
 */
export async function startCable(serverUrl: string | (() => string)) {
  let isStalled = false;
  const sockets = new Set<Socket>();
  const relay = createServer((near) => {
    if (!cable.isPlugged) return near.destroy();
    const { port } = new URL(typeof serverUrl === 'string' ? serverUrl : serverUrl());
    const far = connect(Number(port), '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.pipe(to);
      if (isStalled) to.cork();
      from.on('error', () => {}).on('close', () => sockets.delete(from) && to.destroy());
    }
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const cable = {
    url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    isPlugged: true,
    unplug() {
      cable.isPlugged = false;
      for (const socket of sockets) socket.destroy();
    },
    stall() {
      isStalled = true;
      for (const socket of sockets) socket.cork();
    },
    plug() {
      [cable.isPlugged, isStalled] = [true, false];
      for (const socket of sockets) socket.uncork();
    },
    close() {
      cable.unplug();
      relay.close();
    },
  };
  return cable;
}
