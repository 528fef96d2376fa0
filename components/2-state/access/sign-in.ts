import type { Membership } from '@/lib/contract/api';
import { clearAddress, forgetClass, forgetSignIn, keepSignIn } from './credentials';
import { apiAs, isRejection } from './request';
import { studentKey } from './student';

const STARTED = 'sidestep.sign-in';
const HAS_SIGNED_OUT = 'sidestep.signed-out';

interface Started {
  ticket: string;
  /** The path that the person had wanted. */
  from: string;
}

/** Goes to the provider, for an account or as a student of a class. */
export async function startSignIn(classCode?: string): Promise<void> {
  const body = { classCode, asksAgain: localStorage.getItem(HAS_SIGNED_OUT) !== null };
  const { url, ticket } = await apiAs('')('POST /sign-in/start', { body });
  const started: Started = { ticket, from: location.pathname };
  sessionStorage.setItem(STARTED, JSON.stringify(started));
  location.assign(url);
}

export function wantedPath(): string {
  return (JSON.parse(sessionStorage.getItem(STARTED) ?? 'null') as Started | null)?.from ?? '/';
}

/** Call it on the page that the provider comes back to. */
export async function finishSignIn(): Promise<void> {
  const { ticket = '' } = JSON.parse(sessionStorage.getItem(STARTED) ?? '{}') as Partial<Started>;
  const body = { ticket, answer: location.search };
  history.replaceState(null, '', location.pathname);
  const answer = await apiAs('')('POST /sign-in/finish', { body });
  localStorage.removeItem(HAS_SIGNED_OUT);
  if ('membership' in answer) return keepSignIn(answer.membership);
  // On a shared computer, the last student's sessions must not stay open to this one.
  forgetClass(answer.classCode);
  localStorage.setItem(studentKey(answer.classCode), answer.token);
}

export async function acceptInvitation(token: string): Promise<Membership> {
  const membership = await apiAs('')('POST /sign-in/invitation', { body: { token } });
  keepSignIn(membership);
  clearAddress();
  return membership;
}

/** The provider may still know this browser, so the next sign-in asks who it is. */
export function noteSignOut(): void {
  localStorage.setItem(HAS_SIGNED_OUT, '');
}

export async function signOut(token: string, everywhere = false): Promise<void> {
  const query = { everywhere: everywhere ? ('' as const) : undefined };
  await apiAs(token)('POST /account/sign-out', { query }).catch((error: unknown) => {
    if (!isRejection(error)) throw error;
  });
  forgetSignIn();
  noteSignOut();
  location.assign('/');
}
