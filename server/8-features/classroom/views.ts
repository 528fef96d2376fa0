import { STUDENT_POLL_MS } from '@/lib/classes';
import type { ClassSummary, Dashboard, StudentPuzzle, StudentView } from '@/lib/contract/classes';
import type { Store, StoredClass, Student } from '@/server/2-store/store';
import type { Sessions } from '@/server/7-session/sessions';
import type { PuzzleLibrary } from '../puzzles/library';
import type { Classes } from './classes';
import { earlierPuzzles, latestOf, rowOf, solutionOf } from './dashboard';

/** Above this many students, each polls less often, so that the total rate stays bounded. */
const MAX_STUDENTS_AT_FULL_RATE = 100;

interface ViewSources {
  store: Store;
  library: PuzzleLibrary;
  classes: Classes;
}

export function summaryOf({ code, createdAt, settings }: StoredClass): ClassSummary {
  return { code, createdAt, ...settings };
}

/** Built from stored summaries, without loading any session. */
export async function dashboardOf(
  { store, sessions, library, classes }: ViewSources & { sessions: Sessions },
  found: StoredClass,
): Promise<Omit<Dashboard, 'url' | 'yourRole' | 'staff'>> {
  const { code, settings } = found;
  const work = await store.classes.listWork(code);
  const earlier = earlierPuzzles(settings.puzzles, work);
  const puzzles = [...settings.puzzles, ...earlier];
  const presentation = await classes.presentations.of(found);
  const waitingElsewhere = store.cluster.peers.flatMap(({ waiting = [] }) => waiting);
  const context = {
    now: Date.now(),
    interruptedAt: classes.interruptedAt(found),
    waiting: new Set([...sessions.waiting, ...waitingElsewhere]),
    teacherForks: await store.classes.listTeacherForks(code),
  };
  return {
    ...summaryOf(found),
    titles: Object.fromEntries(
      (await library.summaries(puzzles)).map(({ id, title }) => [id, title]),
    ),
    earlierPuzzles: earlier,
    presenting: presentation?.session ?? null,
    presented: presentation?.author.name,
    students: (await store.classes.listStudents(code)).map((student) =>
      rowOf(student, puzzles, work, context),
    ),
  };
}

/** Every student polls this, so it reads none of their classmates' work. */
export async function studentViewOf(
  { store, library, classes }: ViewSources,
  found: StoredClass,
  student: Student,
): Promise<StudentView> {
  const { code, settings } = found;
  const { title, isPaused, agent, model, attempts, classTokens, studentTokens } = settings;
  const work = await store.classes.listWork(code, student.id);
  const earlier = earlierPuzzles(settings.puzzles, work);
  const summaries = await library.summaries([...settings.puzzles, ...earlier]);
  const presentation = await classes.presentations.of(found);
  return {
    title,
    isPaused,
    name: student.name,
    isSignedIn: Boolean(student.identity),
    isHandRaised: student.handRaisedAt !== null,
    pollMs:
      STUDENT_POLL_MS *
      Math.ceil((await store.classes.countStudents(code)) / MAX_STUDENTS_AT_FULL_RATE),
    rules: JSON.stringify([agent, model, attempts, classTokens, studentTokens]),
    puzzles: summaries.map((summary): StudentPuzzle => {
      const copies = work.filter(({ puzzle }) => puzzle === summary.id);
      const solution = solutionOf(copies)?.progress;
      return {
        ...summary,
        isSolved: solution !== undefined && !solution.solvedWith,
        solvedWith: solution?.solvedWith,
        isEarlier: earlier.includes(summary.id),
        session: latestOf(copies)?.id,
        sessions: copies.map(({ id }) => id),
      };
    }),
    presenting: presentation && {
      session: presentation.session,
      viewToken: presentation.viewToken,
      name: presentation.author.name,
      isYours: presentation.author.id === student.id,
    },
  };
}
