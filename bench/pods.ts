import { KUBERNETES_VARIABLES } from '../server/testing/kubernetes';
import type { ProductionServer } from '../server/testing/production-server';
import { median, medianOf, milliseconds, round, type Figure } from './measure';
import { options, withServer } from './options';
import { LOOP, PageSocket, untilReady } from './rig';
import { requirePrompt } from './start';

const ROUNDS = 9;
const KEYS = 200;

/** Milliseconds from asking for a session to its first prompt. */
async function toPrompt(server: ProductionServer, ready: number): Promise<number> {
  const samples = [];
  for (let turn = 0; turn < ROUNDS; turn++) {
    await untilReady(server, ready);
    let path = '';
    const start = async (): Promise<void> => {
      const session = await server.host.program(LOOP);
      path = session.path;
      requirePrompt((await session.pdb('restart')).data);
    };
    samples.push(await milliseconds(start));
    await server.host.call('DELETE', path);
  }
  return median(samples);
}

async function measureOn(server: ProductionServer): Promise<Record<'start' | 'next', number>> {
  const start = await toPrompt(server, 2);
  const page = await PageSocket.join(await server.host.program(LOOP));
  await page.act('pdb', { command: 'restart' });
  await untilReady(server, 2);
  const next = await medianOf(KEYS, () => page.act('pdb', { command: 'next' }));
  page.close();
  return { start, next };
}

export async function measurePods(): Promise<Figure[]> {
  const local = await withServer(measureOn);
  const pods = await withServer(measureOn, KUBERNETES_VARIABLES, 'kubernetes');
  const cold = { ...KUBERNETES_VARIABLES, SIDESTEP_WARM_SANDBOXES: '0' };
  const coldStart = await withServer((server) => toPrompt(server, 0), cold, 'kubernetes');
  const baselineOf = (ms: number): string => `On ${options.sandbox}: ${round(ms)} ms`;
  return [
    {
      measure: 'A new session to its first pdb prompt, in a warm pod',
      value: pods.start,
      unit: ' ms',
      detail: `with none warm, ${round(coldStart)} ms`,
      baseline: baselineOf(local.start),
      atMost: 1000,
    },
    {
      measure: 'A stored `next` in a pod',
      value: pods.next,
      unit: ' ms',
      baseline: baselineOf(local.next),
    },
  ];
}
