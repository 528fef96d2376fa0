import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { deferred } from '@/server/1-core/async';
import { PUZZLE, SOLUTION } from '@/server/testing/classroom';
import { temporaryFolder } from '@/server/testing/environment';
import { HAS_POSTGRES } from '@/server/testing/postgres';
import { startScriptedModel } from '@/server/testing/scripted-model';
import { loadedOn, processesWith } from '@/server/testing/servers';

test.runIf(HAS_POSTGRES)(
  'compare --server spreads its runs, and makes again those of a server that is killed',
  { timeout: 240_000 },
  async () => {
    const model = await startScriptedModel();
    onTestFinished(model.close);
    const killed = deferred();
    model.otherwise = (_told, { input }) =>
      input.some(({ type }) => type === 'function_call_output')
        ? { text: 'Done.' }
        : { tool: 'rewrite', args: SOLUTION, hold: killed.promise };
    const { servers, host } = await processesWith(2, {
      OPENAI_API_KEY: 'key',
      OPENAI_BASE_URL: model.url,
    });
    const [victim, survivor] = servers;
    const out = join(temporaryFolder(), 'out');
    const compare = (...flags) =>
      survivor.launch(
        ['compare', '--server', host.url, '--models', 'openai:scripted', '--out', out, ...flags],
        {
          env: { SIDESTEP_TOKEN: host.token },
        },
      ).ended;

    expect((await compare('--puzzles', 'parcel-rate')).stderr).toContain(`Did you mean ${PUZZLE}?`);
    const ended = compare('--puzzles', PUZZLE, '--repeats', '4', '--jobs', '4');
    await expect.poll(() => model.requests.length, { timeout: 90_000 }).toBe(4);
    for (const server of servers) expect(await loadedOn(server)).toBeGreaterThan(0);
    await victim.stop('SIGKILL');
    killed.resolve();

    const { code, stderr } = await ended;
    expect({ code, stderr }).toEqual({
      code: 0,
      stderr: expect.stringContaining('so it starts again'),
    });
    const read = (name) => readFileSync(join(out, name), 'utf8');
    const { results } = JSON.parse(read('results.json'));
    expect(results.map(({ repeat, state }) => [repeat, state])).toEqual(
      [1, 2, 3, 4].map((n) => [n, 'solved']),
    );
    expect(read(`patches/${results[0].session}.patch`)).toContain('+        if weight <= limit:');
    expect(read('report.html')).toContain(`${host.url}/s/${results[0].session}#token=`);
    expect((await survivor.host.call('GET', '/sessions')).total).toBe(4);
  },
);
