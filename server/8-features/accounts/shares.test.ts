import { describe, expect, onTestFinished, test } from 'vitest';
import { runToEnd } from '@/server/testing/agent-server';
import { PageClient } from '@/server/testing/page-client';
import { startScriptedModel } from '@/server/testing/scripted-model';
import { serverWith } from '@/server/testing/test-server';

const usageOf = async (account) => (await account.call('GET', '/account')).account.usage;
const placeOf = (page) => page.last('live')?.live.line;

async function studentOf(teacher) {
  const puzzles = [(await teacher.call('GET', '/puzzles')).puzzles[0].id];
  const { code } = await teacher.call('POST', '/classes', { title: 'Lab', puzzles, size: 0 });
  const student = teacher.as((await teacher.call('POST', `/join/${code}`, { name: 'Sam' })).token);
  const { id, membership } = await student.call('POST', `/student/puzzles/${puzzles[0]}`);
  return teacher.at({ id, token: membership.token });
}

/** A session that holds a sandbox, or waits for one, and never gives it up. */
async function busySession(owner) {
  const session = await owner.program('');
  const page = await PageClient.join(session);
  session.act('shell', { command: 'sleep 600' }).catch(() => {});
  return { session, page };
}

describe('sandboxes', () => {
  test("an account's batch waits within its share, and a class goes ahead of the host's", async () => {
    const { host } = await serverWith({ SIDESTEP_SANDBOXES: '3' }, { allowUnsandboxed: true });
    const [batch, teacher] = await Promise.all(
      ['Batch', 'Teacher'].map((name) => host.account(name)),
    );
    const runs = [];
    for (let count = 0; count < 3; count++) runs.push(await busySession(batch));
    await expect.poll(() => placeOf(runs[2].page)?.limit).toContain('may use 2 sandboxes');
    const first = await studentOf(teacher);
    expect((await first.act('eval')).ok).toBe(true);
    expect([await usageOf(batch), await usageOf(teacher)]).toMatchObject([
      { sandboxes: 2 },
      { sandboxes: 0, classSandboxes: 1 },
    ]);

    first.act('shell', { command: 'sleep 600' }).catch(() => {});
    const hosts = await busySession(host);
    await expect.poll(() => placeOf(hosts.page)?.place).toBe(1);
    const second = await studentOf(teacher);
    await expect.poll(() => placeOf(hosts.page)?.place).toBe(2);
    await host.call('DELETE', runs[0].session.path);
    expect((await second.act('eval')).ok).toBe(true);
  });

  test("an account at its cap gets its own idle sandbox back, and takes nobody else's", async () => {
    const { host } = await serverWith({
      SIDESTEP_ACCOUNT_SANDBOXES: '1',
      SIDESTEP_IDLE_MINUTES: '2',
    });
    const ada = await host.account('Ada');
    const [hosts, idle] = [await host.program('n = 1'), await ada.program('n = 1')];
    for (const session of [hosts, idle]) await session.pdb('where');
    expect((await (await ada.program('')).act('eval')).ok).toBe(true);
    await expect
      .poll(() => idle.events('notice'))
      .toMatchObject([{ text: expect.stringContaining('Its account') }]);
    expect(await hosts.events('notice')).toEqual([]);
  });
});

test('an account that is full can add nothing, and can still read, export and delete', async () => {
  const { host } = await serverWith({ SIDESTEP_ACCOUNT_STORAGE_MB: '1' });
  const ada = await host.account('Ada');
  const files = (kb) => ({ 'main.py': '', 'data.txt': 'x'.repeat(kb * 1024) });
  const [large, small] = [await ada.program(files(700)), await ada.program('')];
  await expect(ada.program(files(400))).rejects.toThrow(
    /^429: .*of its 1 MB, and this takes 400 kB/,
  );
  // A fork shares its files, and goes on holding them.
  const fork = large.at(await large.post('/fork'));
  await ada.call('DELETE', large.path);
  expect(Math.round((await usageOf(ada)).bytes / 1024 / 100)).toBe(7);

  await host.call('PATCH', `/accounts/${ada.id}`, { storageMb: 0.5 });
  await expect(small.act('eval')).rejects.toThrow('429');
  const page = await PageClient.join(small);
  expect((await page.send({ type: 'action', tool: 'eval', args: {} })).error).toContain(
    'more room',
  );
  await small.export('sidestep');
  await ada.call('DELETE', fork.path);
  expect((await small.act('eval')).ok).toBe(true);
});

describe('models', () => {
  async function withModel() {
    const model = await startScriptedModel();
    onTestFinished(model.close);
    model.otherwise = () => ({ calls: [{ tool: 'listdir', args: {} }] });
    const { host } = await serverWith({
      OPENAI_API_KEY: 'the-hosts-key',
      OPENAI_BASE_URL: model.url,
      SIDESTEP_MODEL: 'openai:scripted',
      SIDESTEP_ALLOWED_MODEL_URLS: model.url,
    });
    const ada = await host.account('Ada');
    const guest = await ada.program('assert False\n');
    const keys = () => [
      ...new Set(model.requests.splice(0).map(({ headers }) => headers.authorization)),
    ];
    return { model, host, ada, guest, own: guest.as(ada.token), keys };
  }
  const run = { model: 'openai:scripted', budgets: { steps: 2 } };

  test("an account and its guests spend the host's key up to the account's share", async () => {
    const { host, ada, guest, own, keys } = await withModel();
    for (const session of [own, guest])
      await expect(session.post('/runs', run)).rejects.toThrow('has no share');
    await host.call('PATCH', `/accounts/${ada.id}`, { tokens: 1 });
    await runToEnd(guest, run);
    expect((await guest.events('run-ended')).at(-1).reason).toContain("this month's 1 tokens");
    expect([keys(), (await usageOf(ada)).tokens > 0]).toEqual([['Bearer the-hosts-key'], true]);
    await expect(own.post('/runs', run)).rejects.toThrow("this month's");
  });

  test('with a key of its own, that pays for its sessions and for no others', async () => {
    const { model, host, ada, guest, own, keys } = await withModel();
    await ada.call('PATCH', '/settings', {
      providers: { openai: { key: 'adas-key', url: model.url } },
    });
    for (const session of [own, guest]) await runToEnd(session, run);
    expect([keys(), (await usageOf(ada)).tokens]).toEqual([['Bearer adas-key'], 0]);

    const bens = await (await host.account('Ben')).program('');
    await ada.call('POST', '/account/shared', { token: bens.links.token });
    await expect(bens.as(ada.token).post('/runs', run)).rejects.toThrow('has no share');
  });
});
