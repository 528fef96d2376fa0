import { expect, test } from 'vitest';
import { linkGrant, personGrant } from '@/server/1-core/grants';
import type { Credential, Store } from '../store';
import { ADA, addSession, linkTo, type NewStore } from './samples';

function credentialOf(
  hash: string,
  sessionId: string | null,
  more?: Partial<Credential>,
): Credential {
  const actor = { ...ADA, id: hash };
  return { hash, sessionId, role: 'controller', actor, through: [], accountId: null, ...more };
}

/** The tokens of these sessions' links and the hashes of their credentials, sorted. */
async function waysInto({ access }: Store, ...sessions: string[]): Promise<string[]> {
  const ways = [];
  for (const id of sessions) {
    ways.push(...(await access.readLinks(id)).map(({ token }) => token));
    ways.push(...(await access.readCredentials(id)).map(({ hash }) => hash));
  }
  return ways.sort();
}

export function accessTests(newStore: NewStore): void {
  test('a link is found by its token, with whether its session is closed', async () => {
    const { store } = await newStore();
    const { access } = store;
    const link = linkTo('a', 'viewer', ['one', 'two']);
    for (const id of ['a', 'b']) await addSession(store, id);
    await access.addLink(link);
    expect(await access.findLink(link.token)).toEqual({ ...link, isClosed: false });
    expect(await access.findLink(link.token.toUpperCase())).toBeUndefined();

    await access.setClosed('a', true);
    expect(await access.findLink(link.token)).toEqual({ ...link, isClosed: true });
    expect([await access.isClosed('a'), await access.isClosed('b')]).toEqual([true, false]);
    await access.setClosed('a', false);
    expect(await access.isClosed('a')).toBe(false);
  });

  test('a new link replaces all those of its role, or else none', async () => {
    const { store } = await newStore();
    const [viewer, controller] = [linkTo('a', 'viewer'), linkTo('a', 'controller')];
    await addSession(store, 'a', {}, [viewer, { ...viewer, token: 'copy' }, controller]);
    await addSession(store, 'b', {}, [linkTo('b', 'viewer')]);
    const before = await waysInto(store, 'a', 'b');
    await expect(
      store.access.replaceLink({ ...viewer, token: controller.token }),
    ).rejects.toThrow();
    expect(await waysInto(store, 'a', 'b')).toEqual(before);

    await store.access.replaceLink({ ...viewer, token: 'new' });
    expect(await waysInto(store, 'a', 'b')).toEqual(['controller of a', 'new', 'viewer of b']);
  });

  test("a credential survives a restart and goes with its session, and the host's stays", async () => {
    const { store, reopen } = await newStore();
    await addSession(store, 'a');
    const [guest, host] = [
      credentialOf('guest', 'a'),
      credentialOf('host', null, { role: 'host' }),
    ];
    for (const each of [guest, host]) await store.access.addCredential(each);
    const actor = { ...guest.actor, name: 'Renamed' };
    await store.access.setActor('guest', actor);

    const again = await reopen();
    expect(await again.access.findCredential('guest')).toEqual({ ...guest, actor });
    expect(await again.access.readCredentials('a')).toEqual([{ ...guest, actor }]);
    await again.deleteSession('a');
    expect(await again.access.findCredential('guest')).toBeUndefined();
    expect(await again.access.findCredential('host')).toEqual(host);
  });

  test('revoking a role removes its links, its credentials and all that came through them', async () => {
    const { store } = await newStore();
    const [revoked, kept] = [linkGrant('a', 'controller'), linkGrant('a', 'viewer')];
    await addSession(store, 'a', {}, [linkTo('a', 'controller'), linkTo('a', 'viewer')]);
    await addSession(store, 'fork', {}, [
      linkTo('fork', 'controller', [`${revoked}/longer`]),
      linkTo('fork', 'viewer', [kept, revoked]),
    ]);
    for (const credential of [
      credentialOf('acts', 'a'),
      credentialOf('watches', 'a', { role: 'viewer' }),
      credentialOf('came through it', 'fork', { through: [revoked] }),
      credentialOf('came another way', 'fork', { through: [kept] }),
    ])
      await store.access.addCredential(credential);

    await store.access.revokeRole('a', 'controller');
    expect(await waysInto(store, 'a')).toEqual(['viewer of a', 'watches']);
    expect(await waysInto(store, 'fork')).toEqual(['came another way', 'controller of fork']);
  });

  test('removing a person removes all that came through them, and nothing else', async () => {
    const { store } = await newStore();
    const through = [personGrant('a', 'bo')];
    await addSession(store, 'a', {}, [linkTo('a', 'controller')]);
    await addSession(store, 'fork', {}, [
      linkTo('fork', 'controller'),
      linkTo('fork', 'viewer', through),
    ]);
    for (const credential of [
      credentialOf('bo', 'a'),
      credentialOf('cy', 'a'),
      credentialOf('invited by bo', 'fork', { through }),
      credentialOf('bo, by another link', 'fork', { actor: { ...ADA, id: 'bo' } }),
    ])
      await store.access.addCredential(credential);

    await store.access.removeCredential('a', 'bo');
    expect(await waysInto(store, 'a')).toEqual(['controller of a', 'cy']);
    expect(await waysInto(store, 'fork')).toEqual(['bo, by another link', 'controller of fork']);
  });

  test('spending adds up, keeps its limits, and outlives its session', async () => {
    const { store } = await newStore();
    const { access } = store;
    await addSession(store, 'a');
    expect(await access.readSpending('a')).toBeUndefined();
    await Promise.all([1, 2, 3].map((times) => access.addSpending('a', 100 * times, 0.25)));
    const spent = { tokens: 600, cost: 0.75 };
    expect(await access.readSpending('a')).toEqual({ ...spent, allowed: true, maxTokens: null });

    await access.limitSpending('a', { maxTokens: 500 });
    await access.limitSpending('a', { allowed: false });
    await access.limitSpending('a', {});
    await store.deleteSession('a');
    expect(await access.readSpending('a')).toEqual({ ...spent, allowed: false, maxTokens: 500 });
    await access.limitSpending('b', { maxTokens: 1 });
    expect(await access.readSpending('b')).toEqual({
      tokens: 0,
      cost: 0,
      allowed: true,
      maxTokens: 1,
    });
  });
}
