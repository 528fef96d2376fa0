import { expect, test } from 'vitest';
import {
  addFork,
  addSession,
  append,
  digestAt,
  eventAt,
  idsOf,
  linkTo,
  revisionOf,
  timeAt,
  type NewStore,
} from './samples';

export function sessionTests(newStore: NewStore): void {
  test('a session appears only when it is finished, and then whole', async () => {
    const { store } = await newStore();
    await store.checkRoom();
    const link = linkTo('a', 'viewer');
    const unfinished = await store.beginSession('a');
    await unfinished.addEvents([eventAt(1), eventAt(2)]);
    expect([
      await store.hasSession('a'),
      (await store.listSessions({ limit: 9 })).sessions,
    ]).toEqual([false, []]);

    await unfinished.finish(digestAt(2, { title: 'Médian' }), [link]);
    await store.session('a').checkRoom();
    expect(await store.hasSession('a')).toBe(true);
    expect((await store.listSessions({ limit: 9 })).sessions).toMatchObject([
      { id: 'a', title: 'Médian', steps: 2 },
    ]);
    expect(await store.access.readLinks('a')).toEqual([link]);
    expect(await store.session('a').readEvents(0, 9)).toEqual([eventAt(1), eventAt(2)]);
  });

  test('one whose links cannot be stored does not appear, and discarding it leaves nothing', async () => {
    const { store } = await newStore();
    const taken = linkTo('a', 'viewer');
    await addSession(store, 'a', {}, [taken]);
    const unfinished = await store.beginSession('b');
    await unfinished.addEvents([eventAt(1)]);
    const links = [linkTo('b', 'controller'), { ...taken, sessionId: 'b' }];
    await expect(unfinished.finish(digestAt(1), links)).rejects.toThrow();
    expect([await store.hasSession('b'), await store.access.readLinks('b')]).toEqual([false, []]);

    await unfinished.discard();
    expect(await store.session('b').readEvents(0, 9)).toEqual([]);
    expect(await store.access.readLinks('a')).toEqual([taken]);
  });

  test("one that is unfinished survives another's delete, but not a restart", async () => {
    const { store, reopen } = await newStore();
    await addSession(store, 'other');
    const unfinished = await store.beginSession('half');
    await unfinished.addBlobs([{ hash: 'h', content: Buffer.from('half'), step: 1 }]);
    await store.deleteSession('other');
    expect(await unfinished.readBlob('h')).toEqual(Buffer.from('half'));

    const again = await reopen();
    expect(await again.hasSession('half')).toBe(false);
    expect(await again.session('half').readBlob('h')).toBeUndefined();
  });

  test('events come back exactly, in pages, in the order of their steps', async () => {
    const { store } = await newStore();
    const text = 'NUL \0, half a pair \ud83d, 😀, "quotes", ],[ and \\';
    const events = Array.from({ length: 600 }, (_, at) => eventAt(at + 1, text));
    const unfinished = await store.beginSession('a');
    await unfinished.addEvents(events.toReversed());
    await unfinished.finish(digestAt(600), []);
    const session = store.session('a');
    expect(await session.readEvents(0, 1000)).toEqual(events);
    expect(await session.readEvents(8, 3)).toEqual(events.slice(8, 11));
    expect(await session.readEvents(600, 3)).toEqual([]);
  });

  test('an event and its summary are stored together, and a step only once', async () => {
    const { store } = await newStore();
    const session = await addSession(store, 'a');
    const summary = { title: 'Solved', solved: true, status: 'solved' } as const;
    await session.appendEvent(eventAt(2), digestAt(2, summary));
    await expect(session.appendEvent(eventAt(2, 'again'), digestAt(2))).rejects.toThrow();
    // A summary that breaks a constraint takes its event with it.
    const untitled = digestAt(3, { title: null as never });
    await expect(session.appendEvent(eventAt(3), untitled)).rejects.toThrow();
    expect(await session.readEvents(0, 9)).toEqual([eventAt(1), eventAt(2)]);
    expect((await store.listSessions({ limit: 9 })).sessions).toMatchObject([
      { ...summary, steps: 2, updatedAt: timeAt(2) },
    ]);

    await append(session, 3);
    expect(await session.readEvents(2, 9)).toEqual([eventAt(3)]);
  });

  test('sessions that are written at the same time keep their own events', async () => {
    const { store } = await newStore();
    const [ids, steps] = [
      ['a', 'b', 'c'],
      [2, 3, 4, 5],
    ];
    await Promise.all(
      ids.map(async (id) => {
        const session = await addSession(store, id);
        for (const step of steps) await append(session, step, id);
      }),
    );
    for (const id of ids)
      expect(await store.session(id).readEvents(1, 9)).toEqual(
        steps.map((step) => eventAt(step, id)),
      );
  });

  test('the list has the most recently active first, and counts go by guest and by puzzle', async () => {
    const { store } = await newStore();
    const first = await addSession(store, 'a', { guest: 'bo', puzzle: 'one' });
    await addSession(store, 'b', { guest: 'bo', puzzle: 'one', updatedAt: timeAt(0) });
    await addSession(store, 'c', { guest: 'cy', updatedAt: timeAt(1.5) });
    expect(idsOf((await store.listSessions({ limit: 9 })).sessions)).toEqual(['c', 'a', 'b']);
    expect(await store.countSessionsByPuzzle()).toEqual(new Map([['one', 2]]));
    expect([await store.countSessionsOf('bo'), await store.countSessionsOf('di')]).toEqual([2, 0]);

    await append(first, 2);
    expect(idsOf((await store.listSessions({ limit: 2 })).sessions)).toEqual(['a', 'c']);
  });

  test("a session's origin is kept, and only its environment changes", async () => {
    const { store } = await newStore();
    const origin = { importedSteps: 1, guest: 'bo', owner: 'cy', environment: { image: 'python' } };
    const session = await addSession(store, 'a', origin);
    expect(await session.origin()).toEqual({ ...origin, family: 'a', studentId: null });
    const environment = { requirements: ['numpy'], env: { A: '1' } };
    await session.setEnvironment(environment);
    expect(await session.origin()).toMatchObject({ guest: 'bo', environment });
    expect((await session.origin()).environment).toEqual(environment);
    expect(await store.session('missing').origin()).toEqual({});
  });

  test('a fork has the events up to its step, and neither sees what the other adds', async () => {
    const { store } = await newStore();
    const original = await addSession(store, 'z');
    for (const step of [2, 3]) await append(original, step);
    const fork = await addFork(store, 'm', 'z', 2);
    await append(original, 4);
    await append(fork, 4, 'late');
    const [late, early] = [await addFork(store, 'x', 'm', 3), await addFork(store, 'a', 'm', 1)];

    const shared = [eventAt(1), eventAt(2), eventAt(3, 'm')];
    expect(await original.readEvents(0, 9)).toEqual([1, 2, 3, 4].map((step) => eventAt(step)));
    expect(await fork.readEvents(0, 9)).toEqual([...shared, eventAt(4, 'late')]);
    expect(await late.readEvents(0, 9)).toEqual([...shared, eventAt(4, 'x')]);
    expect(await late.readEvents(1, 2)).toEqual(shared.slice(1));
    expect(await early.readEvents(0, 9)).toEqual([eventAt(1), eventAt(2, 'a')]);
  });

  test('a family is listed oldest first, from any member, and outlives its first session', async () => {
    const { store } = await newStore();
    const original = await addSession(store, 'z');
    await addSession(store, 'unrelated');
    await addFork(store, 'm', 'z', 1);
    await addFork(store, 'a', 'm', 2);
    await append(original, 2);
    expect(idsOf(await store.listFamily('a'))).toEqual(['z', 'm', 'a']);
    await store.deleteSession('z');
    expect(await store.listFamily('m')).toMatchObject([
      { id: 'm', parent: 'z', forkedAt: 1 },
      { id: 'a', parent: 'm', forkedAt: 2 },
    ]);
  });

  test('an unfinished session can be forked, and a deleted one cannot', async () => {
    const { store } = await newStore();
    await (await store.beginSession('importing')).addEvents([eventAt(1)]);
    const fork = await addFork(store, 'fork', 'importing', 1);
    expect(await fork.readEvents(0, 9)).toEqual([eventAt(1), eventAt(2, 'fork')]);

    await store.deleteSession('fork');
    await expect(addFork(store, 'late', 'fork', 1)).rejects.toThrow('has been deleted');
    expect(await store.hasSession('late')).toBe(false);
  });

  test('all of a session survives a restart, and nothing of it survives its delete', async () => {
    const { store, reopen } = await newStore();
    const link = linkTo('a', 'viewer');
    const revision = revisionOf({ 'main.py': 'pass' });
    const [[hash, content] = ['']] = revision.blobs;
    const bytes = Buffer.from([0, 255]);
    const draft = { path: 'main.py', state: bytes, savedState: bytes, editor: null };
    const chunk = { offset: 0, cols: 80, rows: 24, text: 'out' };
    const written = await addSession(store, 'a', {}, [link]);
    await written.addRevision(revision);
    await append(written, 2);
    await written.saveDraft(draft);
    await written.appendOutput('pdb', chunk, 0);
    await written.addRecording('r', bytes, Infinity);

    const again = await reopen();
    const session = again.session('a');
    const readAll = async () => ({
      exists: await again.hasSession('a'),
      events: await session.readEvents(0, 9),
      manifest: await session.readManifest(revision.id),
      content: await session.readBlob(hash),
      drafts: await session.readDrafts(),
      output: await session.readOutput('pdb'),
      recording: await session.readRecording('r'),
      links: await again.access.readLinks('a'),
    });
    expect(await readAll()).toMatchObject({
      exists: true,
      events: [eventAt(1), eventAt(2)],
      manifest: revision.manifest,
      content,
      drafts: [draft],
      output: [chunk],
      recording: bytes,
      links: [link],
    });
    await again.deleteSession('a');
    expect(await readAll()).toEqual({
      exists: false,
      events: [],
      drafts: [],
      output: [],
      links: [],
    });
    await expect(again.deleteSession('a')).resolves.toBeUndefined();
  });

  test('a deleted session takes no more events', async () => {
    const { store } = await newStore();
    const session = await addSession(store, 'a');
    await store.deleteSession('a');
    await expect(append(session, 2)).rejects.toThrow();
    expect((await store.listSessions({ limit: 9 })).sessions).toEqual([]);
  });

  test('a closed store rejects reads and writes', async () => {
    const { store, reopen } = await newStore();
    const session = await addSession(store, 'a');
    const again = await reopen();
    await expect(session.readEvents(0, 9)).rejects.toThrow();
    await expect(append(session, 2)).rejects.toThrow();
    expect(await again.session('a').readEvents(0, 9)).toEqual([eventAt(1)]);
  });
}
