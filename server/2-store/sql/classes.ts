import { and, count, desc, eq, isNotNull, isNull, or, sql, type SQL } from 'drizzle-orm';
import type { ClassStore } from '../store';
import { first, firstOf, INSERTION_ORDER, type Connection } from './connection';

export function classStore({ db, tables }: Connection): ClassStore {
  const { classes, classStaff, sessions, students } = tables;
  const { id, studentId, puzzle, progress, parent, guest, forkedBy } = sessions;
  // A fork records its `guest` if a student made it, and has none if the teacher did.
  const isOwn = or(isNull(parent), isNotNull(guest));
  const isTeachers = and(isNotNull(parent), isNull(guest));
  const workWhere = (...conditions: (SQL | undefined)[]) =>
    db
      .select({ id, studentId, puzzle, progress, forkedBy })
      .from(sessions)
      .innerJoin(students, eq(students.id, studentId))
      .where(and(...conditions))
      .orderBy(sql`${sessions}.${INSERTION_ORDER}`);
  const inClass = (code: string, student?: string): SQL | undefined =>
    and(eq(students.code, code), student ? eq(students.id, student) : undefined);

  // Each student's poll runs these, and building a query costs more than running it.
  const key = sql.placeholder('key');
  const classByCode = firstOf(db.select().from(classes).where(eq(classes.code, key)));
  const studentByToken = firstOf(db.select().from(students).where(eq(students.token, key)));
  const sizeByCode = firstOf(
    db.select({ size: count() }).from(students).where(eq(students.code, key)),
  );
  const workByStudent = workWhere(eq(students.id, key), isOwn).prepare();

  return {
    add: async (row) => void (await db.insert(classes).values(row)),
    find: (code) => classByCode({ key: code }),
    list: () => db.select().from(classes).orderBy(desc(classes.createdAt)),
    update: async (code, change) =>
      void (await db.update(classes).set(change).where(eq(classes.code, code))),
    remove: async (code) => void (await db.delete(classes).where(eq(classes.code, code))),

    listStaff: (code) =>
      db.select().from(classStaff).where(eq(classStaff.code, code)).orderBy(INSERTION_ORDER),
    setStaff: async (member) =>
      void (await db
        .insert(classStaff)
        .values(member)
        .onConflictDoUpdate({ target: [classStaff.code, classStaff.accountId], set: member })),
    removeStaff: async (code, accountId) =>
      void (await db
        .delete(classStaff)
        .where(and(eq(classStaff.code, code), eq(classStaff.accountId, accountId)))),

    addStudent: async (row) => void (await db.insert(students).values(row)),
    findStudent: (by) =>
      'token' in by
        ? studentByToken({ key: by.token })
        : first(db.select().from(students).where(eq(students.id, by.id))),
    listStudents: (code) =>
      db.select().from(students).where(eq(students.code, code)).orderBy(INSERTION_ORDER),
    countStudents: async (code) => (await sizeByCode({ key: code }))?.size ?? 0,
    setHand: async (student, handRaisedAt) =>
      void (await db.update(students).set({ handRaisedAt }).where(eq(students.id, student))),
    async addSpending(student, tokens, cost) {
      const sums = {
        tokens: sql`${students.tokens} + ${tokens}`,
        cost: sql`${students.cost} + ${cost}`,
      };
      await db.update(students).set(sums).where(eq(students.id, student));
    },
    removeStudent: async (student) =>
      void (await db.delete(students).where(eq(students.id, student))),

    listWork: (code, student) =>
      student ? workByStudent.execute({ key: student }) : workWhere(inClass(code), isOwn),
    listTeacherForks: (code, student) => workWhere(inClass(code, student), isTeachers),
  };
}
