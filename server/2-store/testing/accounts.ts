import { expect, test } from 'vitest';
import { addSession, type NewStore } from './samples';

const accountOf = (id: string) => ({
  id,
  name: id,
  email: null,
  identity: `https://login.test ${id}`,
  quota: { tokens: 5 },
  models: null,
  month: '',
  tokens: 0,
  cost: 0,
  isBlocked: false,
  createdAt: '2027-01-01T00:00:00.000Z',
});

export function accountTests(newStore: NewStore): void {
  test('an account is found by its identity, and its spending starts anew each month', async () => {
    const { store, reopen } = await newStore();
    await store.accounts.add(accountOf('a'));
    await store.accounts.addSpending('a', '2027-01', 10, 1);
    await Promise.all(
      [3, 4].map((tokens) => store.accounts.addSpending('a', '2027-02', tokens, 2)),
    );
    expect(await (await reopen()).accounts.find({ identity: 'https://login.test a' })).toEqual({
      ...accountOf('a'),
      month: '2027-02',
      tokens: 7,
      cost: 4,
    });
  });

  test('only one of two callers removes a token', async () => {
    const { accounts } = (await newStore()).store;
    await accounts.add(accountOf('a'));
    const token = { id: 't', hash: 'h', accountId: 'a', label: '', createdAt: '', expiresAt: null };
    await accounts.addToken({ ...token, kind: 'invitation' });
    const removed = await Promise.all([accounts.removeToken('t'), accounts.removeToken('t')]);
    expect([removed.sort(), await accounts.findToken('h')]).toEqual([[false, true], undefined]);
  });

  test('sessions are listed, searched and measured by their owner, and handed over', async () => {
    const { store } = await newStore();
    const { accounts } = store;
    for (const id of ['a', 'b']) await accounts.add(accountOf(id));
    await addSession(store, 'one', { owner: 'a', title: 'Été 100% [x]' });
    await addSession(store, 'two', { owner: 'a', title: 'Winter' });
    await addSession(store, 'three');
    await accounts.setPuzzleOwner('sums', 'a');
    const found = async (query: object) =>
      (await store.listSessions({ limit: 9, ...query })).sessions.map(({ id }) => id).sort();
    expect([await found({ owner: 'a' }), await found({})]).toEqual([['one', 'two'], ['three']]);
    for (const search of ['éTÉ', '% [X]'])
      expect(await found({ owner: 'a', search })).toEqual(['one']);
    for (const search of ['*', 'w_nter', 'w?nter'])
      expect(await found({ owner: 'a', search })).toEqual([]);
    expect((await accounts.listHistories('a')).map(({ id }) => id).sort()).toEqual(['one', 'two']);

    await accounts.handOver('a', 'b');
    expect(await accounts.holdingsOf('b')).toMatchObject({
      sessions: { length: 2 },
      puzzles: ['sums'],
    });
    await accounts.handOver('b', null);
    expect([await found({}), await accounts.puzzleOwners()]).toEqual([
      ['one', 'three', 'two'],
      new Map(),
    ]);
  });
}
