import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EMPTY_STATE, fold } from '@/lib/history/session-state';
import { LiveClient } from '@/components/2-state/live-client';
import { HAS_POSTGRES } from '@/server/testing/postgres';
import { loadedOn, processesWith, via } from '@/server/testing/servers';

const SEED = Number(process.env.SIDESTEP_TEST_SEED ?? 1);
const PROGRAM = 'total = 0\nfor n in range(10**6):\n    total += n\n';
/** Only paces the writers. Nothing is concluded from it. */
const GAP_MS = 300;
const PATIENCE = { timeout: 90_000, interval: 100 };

const signal = (name) => (server) => server.child.kill(name);
const start = (server) => server.start();
const plug = ({ cable }) => cable.plug();
const FAULTS = {
  kill: { strike: (server) => server.stop('SIGKILL'), heal: start },
  freeze: { strike: signal('SIGSTOP'), heal: signal('SIGCONT') },
  'cut the database': { strike: ({ cable }) => cable.unplug(), heal: plug, hitsAll: true },
  'cut one off': { strike: ({ cable }) => cable.unplug(), heal: plug },
  stop: { strike: (server) => server.stop(), heal: start },
  // A write that was sent can still be stored, after its server has given up on it.
  'stall its connections': { strike: ({ cable }) => cable.stall(), heal: plug },
  'freeze briefly': { strike: signal('SIGSTOP'), heal: signal('SIGCONT'), isBrief: true },
};
/** By default, the first five faults once each. */
const ROUNDS = Number(process.env.SIDESTEP_TEST_ROUNDS ?? 5);

/** A session with two pages, and with writers that note each step that is acknowledged. */
async function startWork({ servers, host }, at) {
  const session = await servers[at].host.program({ 'main.py': PROGRAM });
  const pages = [];
  for (const name of ['Ada', 'Bo']) {
    const membership = await session.api.call('POST', '/credentials', { name });
    pages.push(new LiveClient(session.links.id, membership, host.url));
    onTestFinished(pages.at(-1).connect());
  }
  const work = {
    session,
    pages,
    acknowledged: new Map(),
    refusals: [],
    pending: new Set(),
    isOver: false,
  };
  let count = 0;
  const write = (send) => {
    const number = 7_000_000 + count++;
    const sent = send(number).then(
      ({ step }) => Boolean(work.acknowledged.set(number, step)),
      (error) => void work.refusals.push(error.message),
    );
    work.pending.add(sent);
    return sent.finally(() => work.pending.delete(sent));
  };
  const say = (server) =>
    write((number) => via(server, session).post('/messages', { text: `#${number}` }));
  const writers = [
    ...servers.map((server) => () => say(server)),
    () => write((number) => pages[0].call('pdb', { command: `p "#${number}"` })),
    () => write((number) => pages[1].call('rewrite', { path: 'notes.py', code: `#${number}\n` })),
  ];
  const writing = writers.map(async (next) => {
    while (!work.isOver) await next().then(() => sleep(GAP_MS));
  });
  onTestFinished(() => void (work.isOver = true));
  /** Resolves once a write that began after now has been acknowledged: by this server, and to each page. */
  const works = async (server) => {
    await expect.poll(() => say(server), PATIENCE).toBe(true);
    for (const page of pages) {
      const look = () => write((number) => page.call('grep', { pattern: `#${number}` }));
      await expect.poll(look, PATIENCE).toBe(true);
    }
  };
  return Object.assign(work, { writing, works });
}

test.runIf(HAS_POSTGRES)(
  `after ${ROUNDS} faults, every client agrees and every acknowledged step is there once (seed ${SEED})`,
  { timeout: 120_000 + ROUNDS * 60_000 },
  async () => {
    const cluster = await processesWith(3);
    const { servers } = cluster;
    const works = await Promise.all([0, 1].map((at) => startWork(cluster, at)));
    const allWork = (server) => Promise.all(works.map((work) => work.works(server)));
    const names = Object.keys(FAULTS);
    const dice = fc.sample(fc.array(fc.nat(1000).map(Number), { minLength: 3, maxLength: 3 }), {
      seed: SEED,
      numRuns: ROUNDS,
      unbiased: true,
    });
    await allWork(servers[0]);

    for (const [round, [which, whom, delayMs]] of dice.entries()) {
      const { strike, heal, hitsAll, isBrief } =
        FAULTS[names[round] ?? names[which % names.length]];
      const counts = await Promise.all(servers.map(loadedOn));
      const owners = servers.filter((_, at) => counts[at] > 0);
      const among = owners.length && (round < names.length || whom % 4) ? owners : servers;
      const victims = hitsAll ? servers : [among[whom % among.length]];
      await sleep(delayMs % GAP_MS);

      for (const victim of victims) victim.isServing = Boolean(hitsAll || isBrief);
      await Promise.all(victims.map(strike));
      const survivor = servers.find((server) => !victims.includes(server));
      if (isBrief) await sleep(3 * delayMs);
      else if (survivor) await allWork(survivor);
      else
        for (const server of servers)
          await expect
            .poll(() =>
              via(server, works[0].session).post('/messages', { text: 'Hm' }).catch(String),
            )
            .toMatch(/^Error: 503: Sidestep cannot reach its database/);

      await Promise.all(victims.map(heal));
      for (const victim of victims) victim.isServing = true;
      await allWork(victims[0]);
    }

    for (const work of works) work.isOver = true;
    for (const { session, pages, acknowledged, refusals, writing } of works) {
      await Promise.all(writing);
      const agreed = async () => {
        const stored = await via(servers[0], session).events();
        const state = stored.reduce((sum, event) => fold(sum, event), EMPTY_STATE);
        for (const server of servers) expect(await via(server, session).events()).toEqual(stored);
        for (const { store } of pages) {
          expect(store.getState().events).toEqual(stored);
          expect(JSON.parse(JSON.stringify(store.getState().state))).toEqual(
            JSON.parse(JSON.stringify(state)),
          );
        }
        return stored;
      };
      const stored = await vi.waitFor(agreed, PATIENCE);
      expect(stored.map(({ step }) => step)).toEqual(stored.map((_, at) => at + 1));

      const written = stored.flatMap(({ type, step, text, args }) => {
        const number = /#(7\d{6})/.exec(
          type === 'message' ? text : JSON.stringify(args ?? ''),
        )?.[1];
        return number ? [[Number(number), step]] : [];
      });
      const stepOf = new Map(written);
      expect(stepOf.size, 'none was written twice').toBe(written.length);
      expect([...acknowledged].filter(([number, step]) => stepOf.get(number) !== step)).toEqual([]);
      expect(refusals.filter((message) => /^(4\d\d|500)|went wrong/.test(message))).toEqual([]);
      console.log(
        `${stored.length} steps, ${acknowledged.size} acknowledged, ${refusals.length} refused`,
      );
    }
  },
);
