import type { Cell, Dashboard, Standing, StudentRow } from '@/lib/contract/classes';
import type { Progress } from '@/lib/contract/session-state';
import type { SolveStatus } from '@/lib/contract/test-results';
import { solveStatus } from '@/lib/history/solved';
import { toCsv } from '@/server/1-core/csv';
import type { Student, StudentSession } from '@/server/2-store/store';

const STUCK_ATTEMPTS = 3;
const STUCK_IDLE_MS = 5 * 60_000;

/** The class-wide facts that a student's row depends on. */
interface ClassContext {
  now: number;
  /** When the teacher last paused or presented. Idle time before that does not count as stuck. */
  interruptedAt?: number;
  /** The sessions that are queued for a sandbox. */
  waiting?: ReadonlySet<string>;
  teacherForks?: StudentSession[];
}

const statusOf = ({ progress }: StudentSession): SolveStatus =>
  solveStatus({ check: progress.verdict });
const lastAt = ({ progress }: StudentSession): string => progress.last?.at ?? '';

/** The session in which the student last did something. */
export function latestOf(work: StudentSession[]): StudentSession | undefined {
  return work.toSorted((a, b) => lastAt(a).localeCompare(lastAt(b))).at(-1);
}

/** The session that solved the puzzle, preferring one that was solved without help. */
export function solutionOf(copies: StudentSession[]): StudentSession | undefined {
  const solved = copies.filter((copy) => statusOf(copy) === 'solved');
  return solved.find(({ progress }) => !progress.solvedWith) ?? solved[0];
}

export function earlierPuzzles(set: string[], work: StudentSession[]): string[] {
  return [...new Set(work.flatMap(({ puzzle }) => puzzle ?? []))].filter((id) => !set.includes(id));
}

export function rowOf(
  student: Student,
  puzzles: string[],
  all: StudentSession[],
  { now, interruptedAt = 0, waiting, teacherForks = [] }: ClassContext,
): StudentRow {
  const { id, name, handRaisedAt, tokens, cost } = student;
  const isTheirs = ({ studentId }: StudentSession): boolean => studentId === id;
  const [own, forks] = [all.filter(isTheirs), teacherForks.filter(isTheirs)];
  const latest = latestOf(own);
  const isInactive =
    latest && now - Math.max(Date.parse(lastAt(latest)), interruptedAt) > STUCK_IDLE_MS;
  const cells = puzzles.map((puzzle) => {
    const isOfIt = (work: StudentSession): boolean => work.puzzle === puzzle;
    const copies = own.filter(isOfIt);
    return cellOf(puzzle, copies, {
      // A student is not stuck on a puzzle that they have left for another.
      isIdle: isInactive && isOfIt(latest),
      isWaiting: copies.some((copy) => waiting?.has(copy.id)),
      forks: forks.filter(isOfIt),
    });
  });
  const verifiedAs = student.email ?? student.identity?.replace(/^\S+ /, '');
  return { id, name, verifiedAs, handRaisedAt, tokens, cost, cells };
}

/** Counts cover the student's forks too, so that a hint taken in a fork still shows. */
export function cellOf(
  puzzle: string,
  copies: StudentSession[],
  { isIdle = false, isWaiting = false, forks = [] as StudentSession[] } = {},
): Cell {
  const most = (count: (progress: Progress) => number): number =>
    Math.max(0, ...copies.map(({ progress }) => count(progress)));
  const given = ({ givenHints = {} }: Progress): number => Object.keys(givenHints).length;
  const [solved, latest] = [solutionOf(copies), latestOf(copies)];
  const attempts = most((progress) => progress.attempts);
  const standing = (): Standing => {
    if (!latest) return 'not started';
    if (solved) return solved.progress.solvedWith ? 'solved with help' : 'solved';
    if (isWaiting) return 'waiting';
    return attempts >= STUCK_ATTEMPTS || isIdle ? 'stuck' : 'working';
  };
  const editors = (copy: StudentSession): string[] =>
    (statusOf(copy) === 'solved' ? copy.progress.solvedWith : copy.progress.help?.by) ?? [];
  return {
    puzzle,
    standing: standing(),
    session: (solved ?? latest)?.id,
    hints: most((progress) => progress.hints.length - given(progress)),
    givenHints: most(given),
    editedBy: [...new Set(copies.flatMap(editors))],
    teacherForks: forks.map((fork) => ({
      session: fork.id,
      by: fork.forkedBy ?? '',
      isSolved: solutionOf([fork]) !== undefined,
    })),
    attempts,
    debuggerSteps: most(({ debuggerSteps }) => debuggerSteps),
    agentRuns: most(({ agentRuns }) => agentRuns),
    failedCheck: !solved && copies.some((copy) => statusOf(copy) === 'rejected'),
    last: latest?.progress.last,
  };
}

/** With a BOM, without which Excel misreads names that are not ASCII. */
export function dashboardCsv({
  students,
  puzzles,
  titles,
}: Pick<Dashboard, 'students' | 'puzzles' | 'titles'>): string {
  const rows = students.flatMap(({ name, verifiedAs, handRaisedAt, tokens, cells }) =>
    cells.map(({ last, editedBy, teacherForks, ...cell }) => ({
      ...cell,
      student: name,
      verifiedAs,
      handRaised: handRaisedAt !== null,
      studentTokens: tokens,
      lastActionAt: last?.at,
      lastAction: last?.text,
      editedBy: editedBy.join('; '),
      teacherForks: teacherForks.length,
      puzzleTitle: titles[cell.puzzle],
      stillSet: puzzles.includes(cell.puzzle),
    })),
  );
  return `\uFEFF${toCsv(rows, ['student', 'puzzle', 'standing', 'failedCheck', 'hints', 'attempts', 'debuggerSteps', 'agentRuns', 'handRaised', 'studentTokens', 'lastActionAt', 'lastAction', 'editedBy', 'givenHints', 'teacherForks', 'puzzleTitle', 'stillSet', 'verifiedAs'])}`;
}
