import { z } from 'zod';
import { membership, personName } from '../api';
import { classSettings, classSummary, dashboard, staffRole, studentView } from '../classes';
import { fileChange } from '../events';
import { withCommon, type RouteTable } from './route';

const forAccount = { access: 'account', isUnlisted: true } as const;
const forTeacher = { access: 'teacher', isUnlisted: true } as const;
const forAssistant = { access: 'assistant', isUnlisted: true } as const;
const forStudent = { access: 'student', isUnlisted: true } as const;
const forAnyone = { access: 'anyone', isUnlisted: true } as const;

const hand = z.object({ raised: z.boolean() });
const studentSession = z.object({ id: z.string(), membership });

const LIST_ROUTES = withCommon(forAccount, {
  'GET /classes': {
    summary: 'The classes',
    answer: z.object({
      classes: z.array(classSummary.extend({ ownerName: z.string().optional() })),
    }),
  },
  'POST /classes': {
    summary: 'Create a class',
    body: classSettings.partial().required({ title: true, puzzles: true }),
    status: 201,
    answer: classSummary,
  },
});

const ASSISTANT_ROUTES = withCommon(forAssistant, {
  'GET /classes/:code': { summary: 'Its dashboard', answer: dashboard },
  'GET /classes/:code/diffs/:session': {
    summary: "A student's changes: those that solved the puzzle, or else the newest",
    answer: z.object({ changes: z.array(fileChange) }),
  },
  'DELETE /classes/:code/students/:student/hand': { summary: "Lower a student's hand" },
});

const TEACHER_ROUTES = withCommon(forTeacher, {
  'PATCH /classes/:code': {
    summary: 'Change its settings, or the session that is presented to it',
    body: classSettings.extend({ presenting: z.string().nullable() }).partial().strict(),
    answer: classSummary,
  },
  'DELETE /classes/:code': { summary: 'End it. Only its owner and the host may' },
  'POST /classes/:code/staff': {
    summary: "Add a co-teacher or an assistant, or change one's role",
    body: z.object({ who: z.string().trim().min(1).max(320), role: staffRole }),
  },
  'DELETE /classes/:code/staff/:account': { summary: 'Remove one' },
  'GET /classes/:code/csv': { summary: 'Its dashboard, as CSV', answer: 'raw' },
  'GET /classes/:code/students/:student/link': {
    summary: "A student's personal link",
    answer: z.object({ url: z.string() }),
  },
  'DELETE /classes/:code/students/:student': { summary: 'Remove them' },
});

export const CLASS_ROUTES = {
  ...LIST_ROUTES,
  ...ASSISTANT_ROUTES,
  ...TEACHER_ROUTES,
} satisfies RouteTable;

/** The class's code lets a student join, and their own token does the rest. */
export const STUDENT_ROUTES = {
  'GET /join/:code': {
    ...forAnyone,
    summary: 'The class that a code leads to',
    answer: classSettings.pick({ title: true, needsSignIn: true }),
  },
  'POST /join/:code': {
    ...forAnyone,
    summary: "Join it, and get a student's token",
    body: z.object({ name: personName }),
    maxBytes: 4096,
    status: 201,
    answer: z.object({ token: z.string() }),
  },
  'GET /student': { ...forStudent, summary: 'Their view of the class', answer: studentView },
  'GET /student/export': { ...forStudent, summary: 'Their sessions, as a zip', answer: 'raw' },
  'DELETE /student': { ...forStudent, summary: 'Leave the class, and delete their work' },
  'PUT /student/hand': {
    ...forStudent,
    summary: 'Raise or lower their hand',
    body: hand,
    answer: hand,
  },
  'POST /student/puzzles/:puzzle': {
    ...forStudent,
    summary: 'Open their latest work on a puzzle, or start it',
    answer: studentSession,
  },
  'POST /student/sessions/:session': {
    ...forStudent,
    summary: 'Open one of their sessions',
    answer: studentSession,
  },
} satisfies RouteTable;
