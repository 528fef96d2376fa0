'use client';

import { useState, type ReactNode } from 'react';
import type { StudentPuzzle } from '@/lib/contract/classes';
import { Problem } from '@/components/1-ui/form';
import { Notice, Refusal, WaitingPage } from '@/components/1-ui/notice';
import { PlainPage } from '@/components/1-ui/plain-page';
import {
  clearAddress,
  forgetClass,
  isAccepted,
  openSession,
  secretInAddress,
} from '@/components/2-state/access/credentials';
import { apiAs } from '@/components/2-state/access/request';
import { studentKey, useStudent, type StudentState } from '@/components/2-state/access/student';
import { useSignIn } from '@/components/2-state/access/use-sign-in';
import { JoinForm } from '@/components/3-widgets/join-form';
import { PuzzleCards } from '@/components/3-widgets/puzzle-cards';
import { SignInButton, useProvider } from '@/components/3-widgets/signed-in-only';
import { PauseBanner } from '@/components/4-features/classroom/class-banners';
import { HandButton } from '@/components/4-features/classroom/hand-button';
import { PersonalLink } from '@/components/4-features/classroom/personal-link';
import { StudentData } from '@/components/4-features/classroom/student-data';
import { ClassGate } from '../session/class-gate';

async function enterClass(
  code: string,
): Promise<{ title: string; needsSignIn?: boolean; token?: string }> {
  const { title, needsSignIn } = await apiAs('')('GET /join/:code', { code });
  const given = secretInAddress('student');
  const token = given ?? localStorage.getItem(studentKey(code));
  if (!token) return { title, needsSignIn };
  const check = apiAs(token)('GET /student');
  // A link that is refused is an error. A stored token that is refused means joining again.
  if (given) await check;
  else if (!(await isAccepted(check))) return { title, needsSignIn };
  // On a shared computer, the last student's sessions must not stay open to this one.
  if (token !== localStorage.getItem(studentKey(code))) forgetClass(code);
  localStorage.setItem(studentKey(code), token);
  clearAddress();
  return { title, token };
}

export function StudentPage({ code }: { code: string }): ReactNode {
  const { value, problem } = useSignIn(`class ${code}`, () => enterClass(code));
  const [joined, setJoined] = useState<string>();
  const token = joined ?? value?.token;
  const join = async (name: string): Promise<void> => {
    const answer = await apiAs('')('POST /join/:code', { code, body: { name } });
    localStorage.setItem(studentKey(code), answer.token);
    setJoined(answer.token);
  };
  if (problem) return <Refusal title="This class cannot be opened" reason={problem} />;
  if (!value) return <WaitingPage>Opening the class…</WaitingPage>;
  if (token) return <Joined key={token} code={code} token={token} />;
  if (value.needsSignIn) return <SignInToClass title={value.title} code={code} />;
  return (
    <JoinForm
      title={value.title}
      hint="Your teacher sees it. If you have joined before, open your personal link instead."
      onJoin={join}
    />
  );
}

function SignInToClass({ title, code }: { title: string; code: string }): ReactNode {
  const { provider, loading } = useProvider();
  return (
    <Notice title={`Join “${title}”`}>
      <p className="text-muted">
        Sign in, and your work follows you to any computer. Your teacher sees your name and your
        email.
      </p>
      {provider ? (
        <SignInButton provider={provider} classCode={code} />
      ) : (
        !loading && <Problem>This server no longer has single sign-on. Tell your teacher.</Problem>
      )}
    </Notice>
  );
}

function Joined({ code, token }: { code: string; token: string }): ReactNode {
  const student = useStudent(code, token);
  return (
    <ClassGate student={student}>
      <Puzzles student={student} />
    </ClassGate>
  );
}

function Puzzles({ student }: { student: StudentState }): ReactNode {
  const { code, token, value, problem } = student;
  const start = async (puzzle: string): Promise<void> => {
    const { id, membership } = await apiAs(token)('POST /student/puzzles/:puzzle', { puzzle });
    openSession(id, { ...membership, classCode: code });
  };
  if (student.isRemoved)
    return (
      <Refusal
        title="You are no longer in this class"
        reason="The teacher has removed you, or deleted the class."
      />
    );
  if (!value) return <WaitingPage>{problem ?? 'Opening the class…'}</WaitingPage>;
  const cards = value.puzzles.map((puzzle) => ({ ...puzzle, note: noteOn(puzzle) }));
  const current = cards.filter(({ isEarlier }) => !isEarlier);
  const earlier = cards.filter(({ isEarlier }) => isEarlier);
  const solved = current.filter(({ isSolved }) => isSolved).length;
  return (
    <PlainPage
      title={value.title}
      lead={`${value.name} · ${solved} of ${current.length} solved`}
      actions={<HandButton student={student} />}
    >
      {problem && <Problem>{problem}</Problem>}
      <PauseBanner className="flex items-center gap-2 rounded-md px-3" />
      <PuzzleCards puzzles={current} onStart={start} />
      {earlier.length > 0 && (
        <section className="space-y-3">
          <h2 className="text-base font-semibold">Your earlier puzzles</h2>
          <PuzzleCards puzzles={earlier} onStart={start} />
        </section>
      )}
      <PersonalLink code={code} token={token} isSignedIn={value.isSignedIn} />
      <StudentData code={code} token={token} />
    </PlainPage>
  );
}

function noteOn({ isSolved, solvedWith, session }: StudentPuzzle): string | undefined {
  if (solvedWith) return `Solved with help from ${solvedWith.join(' and ')}`;
  return session && !isSolved ? 'Started' : undefined;
}
