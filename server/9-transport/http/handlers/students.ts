import type { STUDENT_ROUTES } from '@/lib/contract/routes/classes';
import type { Audit } from '@/server/8-features/accounts/audit';
import { exportStudent, type Sources } from '@/server/8-features/accounts/export';
import { studentViewOf } from '@/server/8-features/classroom/views';
import type { Handlers } from '../handler';
import { answerZip } from './accounts';

export function studentHandlers(
  parts: Sources & { audit: Audit },
): Handlers<typeof STUDENT_ROUTES> {
  const { classes, store, library, audit } = parts;
  return {
    'GET /join/:code': ({ storedClass: { settings } }) => ({
      title: settings.title,
      needsSignIn: settings.needsSignIn,
    }),

    'POST /join/:code': async ({ storedClass, body }) => ({
      token: (await classes.join(storedClass.code, body.name)).token,
    }),

    'GET /student': async ({ student }) => {
      const storedClass = await classes.get(student.code);
      classes.keepWarm(storedClass);
      return studentViewOf({ store, library, classes }, storedClass, student);
    },

    'GET /student/export': ({ student, context }) =>
      answerZip(context, `sidestep-${student.code}`, exportStudent(parts, student)),

    'DELETE /student': async ({ student }) => {
      await classes.removeStudent(student);
      await audit.record(student, `Left the class ${student.code}, and deleted their work`);
    },

    'PUT /student/hand': async ({ student: { id, handRaisedAt }, body: { raised } }) => {
      await store.classes.setHand(id, raised ? (handRaisedAt ?? new Date().toISOString()) : null);
      return { raised };
    },

    'POST /student/puzzles/:puzzle': ({ student, params }) => classes.open(student, params.puzzle),

    'POST /student/sessions/:session': ({ student, params }) =>
      classes.enter(student, params.session),
  };
}
