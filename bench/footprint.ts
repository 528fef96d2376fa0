import { readdirSync, readFileSync } from 'node:fs';
import Docker from 'dockerode';
import { MB } from '@/server/1-core/limits';
import { ProductionServer } from '../server/testing/production-server';
import { round, type Figure } from './measure';
import { options, withServer } from './options';
import { containersOf, inParallel, LOOP, PageSocket, until, untilReady } from './rig';

const PAUSED = 40;
const OPENED = 500;
/** Compiled code and caches fill up at first, which is no leak. */
const WARM_UP = 50;

function procFile(pid: unknown, name: string): string {
  try {
    return readFileSync(`/proc/${String(pid)}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

const fieldOf = (text: string, name: string): number =>
  Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0);
const parentOf = (pid: number): number => fieldOf(procFile(pid, 'status'), 'PPid');

function descendantsOf(roots: number[]): number[] {
  const parents = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((name) => [Number(name), parentOf(Number(name))] as const);
  const found = new Set(roots);
  for (const pid of found)
    for (const [child, parent] of parents) if (parent === pid) found.add(child);
  return [...found];
}

/** The server and its sandboxes, with each container's shim. Pages that processes share count once. */
export async function footprintOf(
  server: ProductionServer,
): Promise<{ server: number; sandboxes: number; processes: number }> {
  const containers = options.sandbox === 'docker' ? await containersOf(server) : [];
  const shims = await inParallel(containers.length, 4, async (at) =>
    parentOf((await new Docker().getContainer(containers[at]?.Id ?? '').inspect()).State.Pid),
  );
  const pids = descendantsOf([server.child.pid as number, ...shims.filter((pid) => pid > 1)]);
  const [own = 0, ...others] = pids.map(
    (pid) => fieldOf(procFile(pid, 'smaps_rollup'), 'Pss') / 1024,
  );
  return {
    server: own,
    sandboxes: others.reduce((sum, mb) => sum + mb, 0),
    processes: pids.length,
  };
}

export function measureMemory(): Promise<Figure[]> {
  return withServer(async (server) => {
    const { puzzles } = (await server.host.call('GET', '/puzzles')) as {
      puzzles: { id: string }[];
    };
    const open = async (at: number): Promise<PageSocket> => {
      const page = await PageSocket.join(
        await server.host.createSession({ puzzle: puzzles[at % puzzles.length]?.id }),
      );
      await page.act('eval');
      await page.act('pdb', { command: 'restart' });
      return page;
    };
    const pages = [await open(0)];
    await untilReady(server, 2);
    const before = await footprintOf(server);
    pages.push(...(await inParallel(PAUSED, 2, open)));
    await untilReady(server, 2);
    const after = await footprintOf(server);
    for (const page of pages) page.close();
    const [inServer, inSandbox] = [
      (after.server - before.server) / PAUSED,
      (after.sandboxes - before.sandboxes) / PAUSED,
    ];
    return [
      {
        measure: 'Memory for a paused puzzle session',
        value: inServer + inSandbox,
        unit: ' MB',
        detail: `server ${round(inServer)}, sandbox ${round(inSandbox)}`,
        baseline: `The server with one session: ${round(before.server)} MB`,
        atMost: 50,
      },
    ];
  });
}

export async function measureLeaks(): Promise<Figure[]> {
  // The signal makes the server collect its garbage, so that its heap shows only what it still holds.
  const collect = "--expose-gc --import=data:text/javascript,process.on('SIGUSR2',()=>gc())";
  const server = await new ProductionServer(
    ['--sandbox', options.sandbox, '--python', options.python],
    { NODE_OPTIONS: collect },
  ).start();
  const { host } = server;
  const useOne = async (): Promise<void> => {
    const session = await host.program(LOOP);
    const page = await PageSocket.join(session);
    await page.act('pdb', { command: 'next' });
    await host.call('DELETE', session.path);
    page.close();
  };
  const held = async () => {
    await untilReady(server, 2);
    // Idle connections close after a few seconds.
    await until(
      async () => !((await host.metric('nodejs_active_resources{type="TCPSocketWrap"}')) > 1),
      'connections to close',
    );
    server.child.kill('SIGUSR2');
    await host.call('GET', '/health');
    return {
      containers: options.sandbox === 'docker' ? (await containersOf(server)).length : 0,
      processes: (await footprintOf(server)).processes,
      'file handles': readdirSync(`/proc/${server.child.pid}/fd`).length,
      heap: (await host.metric('nodejs_heap_size_used_bytes')) / MB,
      resident: (await host.metric('process_resident_memory_bytes')) / MB,
    };
  };
  try {
    await inParallel(WARM_UP, 4, useOne);
    const before = await held();
    await inParallel(OPENED, 4, useOne);
    const after = await held();
    const measure = `${OPENED} sessions opened and closed:`;
    return [
      ...(['containers', 'processes', 'file handles'] as const).map((name) => ({
        measure: `${measure} more ${name}`,
        value: after[name] - before[name],
        unit: '',
        baseline: `Before: ${before[name]}`,
        atMost: 0,
      })),
      {
        measure: `${measure} more heap`,
        value: after.heap - before.heap,
        unit: ' MB',
        detail: `resident size ${round(before.resident)} to ${round(after.resident)} MB`,
        baseline: `Before: ${round(before.heap)} MB`,
        // 4 kB a session, which is within what the compiler's own caches vary by.
        atMost: 2,
      },
    ];
  } finally {
    await server.dispose();
  }
}
