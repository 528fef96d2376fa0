import { expect, test } from 'vitest';
import { NO_PROGRESS } from '@/lib/history/progress';
import {
  addSession,
  classOf,
  digestAt,
  eventAt,
  idsOf,
  studentOf,
  timeAt,
  type NewStore,
} from './samples';

export function classTests(newStore: NewStore): void {
  test('classes are listed newest first, change in part, and survive a restart', async () => {
    const { store, reopen } = await newStore();
    const [newer, older] = [classOf('NEW', 2), classOf('OLD', 1)];
    for (const each of [older, newer]) await store.classes.add(each);
    await expect(store.classes.add(classOf('OLD', 3))).rejects.toThrow();
    await store.classes.update('OLD', { presenting: 'a' });

    const { classes } = await reopen();
    expect(await classes.list()).toEqual([newer, { ...older, presenting: 'a' }]);
    await classes.remove('OLD');
    expect([await classes.find('NEW'), await classes.find('OLD')]).toEqual([newer, undefined]);
  });

  test('students are found by id or token, and listed in the order that they joined', async () => {
    const { classes } = (await newStore()).store;
    for (const code of ['A', 'B']) await classes.add(classOf(code));
    const [zoe, al] = [studentOf('zoe', 'A'), studentOf('al', 'A')];
    for (const each of [zoe, studentOf('other', 'B'), al]) await classes.addStudent(each);
    await expect(classes.addStudent({ ...al, id: 'same token' })).rejects.toThrow();
    await expect(classes.addStudent(studentOf('lost', 'no such class'))).rejects.toThrow();

    await classes.setHand('zoe', timeAt(5));
    await Promise.all([1, 2].map(() => classes.addSpending('zoe', 10, 0.25)));
    const changed = { ...zoe, handRaisedAt: timeAt(5), tokens: 20, cost: 0.5 };
    expect(await classes.listStudents('A')).toEqual([changed, al]);
    expect([await classes.countStudents('A'), await classes.countStudents('C')]).toEqual([2, 0]);
    expect(await classes.findStudent({ token: al.token })).toEqual(al);
    expect(await classes.findStudent({ token: 'al' })).toBeUndefined();
    await classes.setHand('zoe', null);
    expect(await classes.findStudent({ id: 'zoe' })).toEqual({ ...changed, handRaisedAt: null });
  });

  test("students' sessions are listed by class, oldest first, apart from the teacher's forks", async () => {
    const { store } = await newStore();
    const { classes } = store;
    for (const code of ['A', 'B']) await classes.add(classOf(code));
    for (const each of [studentOf('zoe', 'A'), studentOf('al', 'A'), studentOf('other', 'B')])
      await classes.addStudent(each);
    const copy = await addSession(store, 'z', { studentId: 'zoe', puzzle: 'one' });
    await addSession(store, 'm', { studentId: 'al', puzzle: 'one' });
    await addSession(store, 'own fork', { studentId: 'zoe', parent: 'z', guest: 'zoe' });
    await addSession(store, 'teacher fork', { studentId: 'zoe', parent: 'z', forkedBy: 'Ms Ng' });
    await addSession(store, 'elsewhere', { studentId: 'other' });
    const progress = { ...NO_PROGRESS, attempts: 2 };
    await copy.appendEvent(eventAt(2), digestAt(2, { puzzle: 'one', progress }));

    expect(idsOf(await classes.listWork('A'))).toEqual(['z', 'm', 'own fork']);
    expect(await classes.listWork('A', 'zoe')).toMatchObject([
      { id: 'z', studentId: 'zoe', puzzle: 'one', progress, forkedBy: null },
      { id: 'own fork' },
    ]);
    expect(await classes.listTeacherForks('A')).toMatchObject([
      { id: 'teacher fork', forkedBy: 'Ms Ng' },
    ]);
    expect(await classes.listTeacherForks('A', 'al')).toEqual([]);
    expect((await store.listSessions({ limit: 9 })).sessions).toEqual([]);
    expect(await store.countSessionsByPuzzle()).toEqual(new Map([['one', 2]]));
  });

  test('removing a student removes their sessions, and a class goes only once it is empty', async () => {
    const { store } = await newStore();
    const { classes } = store;
    await classes.add(classOf('A'));
    await classes.addStudent(studentOf('zoe', 'A'));
    await addSession(store, 'z', { studentId: 'zoe' });
    await expect(classes.remove('A')).rejects.toThrow();

    await classes.removeStudent('zoe');
    expect(await classes.findStudent({ id: 'zoe' })).toBeUndefined();
    expect(await store.hasSession('z')).toBe(false);
    await classes.remove('A');
    expect(await classes.list()).toEqual([]);
  });
}
