// Stores what a user of this version would, as fixtures/VERSION, for every later version to open.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ContenderLinks } from '@/lib/contract/api';
import { packagePath, VERSION } from '@/server/1-core/package';
import { until } from '../bench/rig';
import type { ApiClient } from '../server/testing/api-client';
import { createDatabase } from '../server/testing/postgres';
import { ProductionServer } from '../server/testing/production-server';
import { showOutputs } from './fixture-outputs';
import { openProjectsAndTask } from './fixture-projects';
import { fail } from './setup.js';

const folder = packagePath('fixtures', VERSION);
if (existsSync(folder)) fail(`fixtures/${VERSION} exists. A released fixture must never change.`);

const readings: object[] = [];
async function read(api: ApiClient, ...paths: string[]): Promise<void> {
  for (const path of paths)
    readings.push({ token: api.token, path, answer: await api.call('GET', path) });
}

// In a container, no path of this machine gets into a step.
const server = new ProductionServer(['--sandbox', 'docker']);
writeFileSync(join(server.dataDir, 'host-key'), 'fixture-host-key\n');
const { host } = await server.start();
try {
  await host.call('PATCH', '/settings', { steps: 40 });
  const session = await host.program(
    'def total(prices):\n    return sum(prices[1:])\n\n\nprint(total([1, 2, 3]))\n',
    { title: 'Total', expectedOutput: '6' },
  );
  const { token } = await session.api.call('POST', '/credentials', { name: 'Colleague' });
  const colleague = session.as(token);
  await colleague.act('eval');
  await colleague.pdb('break 2', 'continue', 'p prices', 'quit');
  await colleague.act('watch', { expression: 'prices' });
  await colleague.adi('step-into total#1');
  const { step } = await colleague.post('/messages', { text: 'Ünïcode ✓', pin: { step: 2 } });
  const { run } = await colleague.post('/runs');
  await until(async () => (await session.get(`/runs/${run}`)).state === 'solved', 'the agent');
  const fork = session.at(await colleague.post('/fork', { step }));

  const draft = { title: 'Total', story: 'It is too small.', hints: ['Slices.'], start: 'first' };
  const { puzzle } = await session.as(host.token).post('/puzzle', draft);
  const { code } = await host.call('POST', '/classes', {
    title: 'Lab',
    puzzles: [puzzle.id],
    size: 0,
  });
  const student = host.as((await host.call('POST', `/join/${code}`, { name: 'Student' })).token);
  const { id, membership } = await student.call('POST', `/student/puzzles/${puzzle.id}`);
  await host.as(membership.token).call('POST', `/sessions/${id}/hints`);

  await colleague.act('shell', { command: 'echo true > run.sh; chmod +x run.sh' });
  const contenders = [{ model: 'builtin' }, { model: 'builtin' }];
  const { comparison } = await session.post('/comparisons', { contenders, step: 1 });
  await until(async () => {
    const answer: { contenders: ContenderLinks[] } = await session.get(
      `/comparisons/${comparison}`,
    );
    return answer.contenders.every(({ result }) => result.state === 'solved');
  }, 'the comparison');

  const large = await host.program(
    'class Tally:\n    def __repr__(self):\n        return f"<{self.n}>"\n\n\ndef add(tally):\n    tally.n += 1\n\n\ntally = Tally()\ntally.n = 0\nfor _ in range(20_000):\n    add(tally)\n',
    { title: 'Large' },
  );
  const { position } = (await large.adi('step-into add#500')).data;

  const account = await host.account('Teacher');
  await host.call('PATCH', `/accounts/${account.id}`, { tokens: 1000 });
  await host.call('POST', `/classes/${code}/staff`, { who: account.id, role: 'assistant' });
  await account.call('PATCH', '/settings', { providers: { openai: { key: 'no-real-key' } } });
  await account.program('print("mine")\n', { title: 'Mine' });

  const shown = await showOutputs(host);
  const opened = await openProjectsAndTask(host, join(server.dataDir, 'sources'));

  // What is read is what the next start finds.
  await server.stop();
  await server.start();
  const [{ recording }] = await session.events('recorded');
  const { path, links } = session;
  await read(colleague.api, `${path}/events`, `${path}/runs/${run}`);
  await read(host.as(links.viewToken), path, `${path}/forks`);
  await read(host.as(links.ownerToken), `${path}/people`);
  await read(fork.api, `${fork.path}/events`);
  await read(host.as(membership.token), `/sessions/${id}/events`);
  await read(large.api, `${large.path}/recordings/${position.recording}/frame?frame=add%23500`);
  await read(host, ...shown.paths, '/sessions', '/audit');
  await read(account, '/sessions', '/classes');

  await server.command('backup', join(folder, 'data'));
  writeFileSync(join(folder, 'session.sidestep.json'), await session.export('sidestep'));
  writeFileSync(
    join(folder, 'version-2.sidestep.json'),
    await session.export('sidestep&version=2'),
  );
  writeFileSync(join(folder, 'outputs.json'), await host.at(shown.links).export('sidestep'));
  const facts = {
    links: { id: links.id, token: links.token },
    puzzle: puzzle.id,
    code,
    student: student.token,
    recording: recording.id,
    comparison,
    opened,
    shown: shown.links,
    account: account.token,
    readings,
  };
  writeFileSync(join(folder, 'expected.json'), `${JSON.stringify(facts)}\n`);

  await server.stop();
  const database = await createDatabase();
  await server.command('migrate', '--to', database.url);
  const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', database.url], {
    encoding: 'utf8',
  });
  // Without psql's own commands, any client can restore it.
  writeFileSync(join(folder, 'postgres.sql'), dump.replace(/^\\(un)?restrict .*\n/gm, ''));
  await database.remove();
} finally {
  await server.dispose();
}
