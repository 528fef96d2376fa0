import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { ProductionServer } from '../server/testing/production-server';
import { createClass, firstPuzzle, joinClass, openPuzzle } from './classroom';
import { median, milliseconds, round, type Figure } from './measure';
import { options, withServer } from './options';
import { containersOf, inParallel, LOOP, untilReady } from './rig';

const ROUNDS = 9;
const STUDENTS = 30;

/** Milliseconds until `docker run` shows pdb's prompt, on the image that the server uses. */
async function bareStart(image: string): Promise<number> {
  const start = performance.now();
  const child = spawn('docker', [
    'run',
    '--rm',
    '-i',
    '--network',
    'none',
    image,
    'python3',
    '-c',
    'import pdb; pdb.set_trace(); pass',
  ]);
  let ms = NaN;
  child.stdout.on('data', (chunk: Buffer) => {
    if (!chunk.includes('(Pdb)') || ms) return;
    ms = performance.now() - start;
    child.stdin.end('continue\n');
  });
  await once(child, 'close');
  return ms;
}

async function imageOf(server: ProductionServer): Promise<string | undefined> {
  await untilReady(server, 2);
  return options.sandbox === 'docker' ? (await containersOf(server))[0]?.Image : undefined;
}

export function requirePrompt({ state }: { state?: string }): void {
  if (state !== 'paused') throw new Error(`pdb is ${state}, and not at a prompt.`);
}

export function measureStart(): Promise<Figure[]> {
  return withServer(async (server) => {
    const image = await imageOf(server);
    const kinds = [
      { name: 'a script', body: { files: { 'main.py': LOOP } }, times: [] as number[] },
      {
        name: 'a puzzle under unittest',
        body: { puzzle: await firstPuzzle(server.host) },
        times: [] as number[],
      },
    ];
    const bare = [];
    for (let turn = 0; turn < ROUNDS; turn++) {
      for (const { body, times } of kinds) {
        times.push(
          await milliseconds(async () =>
            requirePrompt((await (await server.host.createSession(body)).pdb('restart')).data),
          ),
        );
        await untilReady(server, 2);
      }
      if (image) bare.push(await bareStart(image));
    }
    const atMost = image ? median(bare) : undefined;
    return kinds.map(({ name, times }) => ({
      measure: `A new session to its first pdb prompt: ${name}`,
      value: median(times),
      unit: ' ms',
      baseline: atMost ? `\`docker run\` of pdb: ${round(atMost)} ms` : undefined,
      atMost,
    }));
  });
}

/** Each student does what their page does: joins, opens the puzzle, runs its tests, and presses Debug. */
export function measureClass(): Promise<Figure[]> {
  return withServer(async (server) => {
    const { host } = server;
    const [image, puzzle] = [await imageOf(server), await firstPuzzle(host)];
    const bare =
      image && Math.max(...(await inParallel(STUDENTS, STUDENTS, () => bareStart(image))));
    const code = await createClass(host, puzzle, STUDENTS);
    const warming = await milliseconds(() => untilReady(server, STUDENTS + 2));
    const start = performance.now();
    const times = await inParallel(STUDENTS, STUDENTS, async (at) => {
      const { page } = await openPuzzle(await joinClass(host, code, at), puzzle);
      const tests = page.act('eval');
      requirePrompt(await page.act('pdb', { command: 'restart' }));
      const ms = performance.now() - start;
      await tests;
      page.close();
      return ms;
    });
    return [
      {
        measure: `${STUDENTS} students start at once: the last is at a prompt`,
        value: Math.max(...times),
        unit: ' ms',
        detail: `the pool took ${round(warming / 1000)} s to fill beforehand`,
        baseline: bare ? `${STUDENTS} × \`docker run\` of pdb: ${round(bare)} ms` : undefined,
        atMost: 5000,
      },
    ];
  });
}
