import { hasRole, VISITORS } from '@/lib/actors';
import type { Membership, NewSessionLinks } from '@/lib/contract/api';
import { isEmbedded } from '@/components/1-ui/framing';
import { apiAs, isRejection } from './request';

/** The host's membership, or an account's. */
const SIGNED_IN = 'sidestep.host';
const NAME = 'sidestep.name';
const keyFor = (session: string): string => `sidestep.session.${session}`;
const linkKeyFor = (session: string): string => `sidestep.link.${session}`;

function read(storage: Storage, key: string): Membership | undefined {
  try {
    return (JSON.parse(storage.getItem(key) ?? 'null') as Membership | null) ?? undefined;
  } catch {
    return undefined;
  }
}

export function secretInAddress(
  name: 'key' | 'token' | 'student' | 'invitation',
): string | undefined {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? undefined;
}

/** Takes the token out of the address, so that a projector, a screenshot or a copied address gives nothing away. */
export function clearAddress(): void {
  history.replaceState(null, '', location.pathname + location.search);
}

function signedIn(): Membership | undefined {
  return read(localStorage, SIGNED_IN);
}

/** In place of whoever was signed in here before. */
export function keepSignIn(membership: Membership): void {
  forgetSignIn();
  localStorage.setItem(SIGNED_IN, JSON.stringify(membership));
  if (membership.role !== 'host') rememberName(membership.actor.name);
}

/** With their places in sessions, which the next person at this computer must not have. */
export function forgetSignIn(): void {
  const { actor, role } = signedIn() ?? {};
  forgetMemberships((each) => each.actor.id === actor?.id);
  localStorage.removeItem(SIGNED_IN);
  if (role && role !== 'host') localStorage.removeItem(NAME);
}

export async function signInAsHost(key: string): Promise<Membership> {
  const known = await acceptedSignIn();
  const isAccount = known !== undefined && known.role !== 'host';
  const body = { name: (!isAccount && localStorage.getItem(NAME)) || 'Host' };
  const membership = known && !isAccount ? known : await apiAs(key)('POST /credentials', { body });
  if (membership.role !== 'host') throw new Error("That is a session's token, not the host key.");
  keepSignIn(membership);
  clearAddress();
  return membership;
}

export type SessionAccess =
  | { kind: 'member'; membership: Membership }
  | { kind: 'needs-name'; title: string; join(name: string): Promise<Membership> };

/**
 * Picks the membership to open a session with. A view link overrides a higher role that the browser
 * has, so that the host can preview it, except where it links to a step or a frame.
 */
export async function enterSession(session: string): Promise<SessionAccess> {
  const describe = (token: string) => apiAs(token)('GET /sessions/:id', { id: session });
  if (isEmbedded()) return { kind: 'member', membership: await watchInFrame(session) };
  const link = secretInAddress('token') ?? localStorage.getItem(linkKeyFor(session));
  const own = read(localStorage, keyFor(session));
  const remember = (membership: Membership): Membership => {
    sessionStorage.setItem(keyFor(session), JSON.stringify(membership));
    const isBest =
      membership.token !== signedIn()?.token &&
      (membership.role !== 'viewer' || !read(localStorage, keyFor(session)));
    if (isBest) keepMembership(session, membership);
    clearAddress();
    return membership;
  };

  let problem = new Error(
    'This browser has no access to this session, or it was deleted. Ask for a link from its Share button: the address alone is not enough.',
  );
  // A revoked link is no obstacle to someone who is already a member.
  const offer = !link
    ? undefined
    : await describe(link).catch((error: Error) => {
        if (!isRejection(error)) throw error;
        problem = error;
        return undefined;
      });
  const asSignedIn = await signedInTo(session, offer && link);
  const stored = [
    read(sessionStorage, keyFor(session)),
    // A teacher who tries their own class as a student should see what a student does.
    own?.classCode ? own : undefined,
    asSignedIn && hasRole(asSignedIn.role, own?.role ?? 'viewer') ? asSignedIn : undefined,
    own,
    asSignedIn,
  ].filter((each) => each !== undefined);
  const isToAPlace = location.search !== '';
  for (const membership of stored) {
    const fits =
      !offer ||
      (offer.role === 'viewer'
        ? isToAPlace || membership.role === 'viewer'
        : hasRole(membership.role, offer.role));
    if (fits && (await isAccepted(describe(membership.token))))
      return { kind: 'member', membership: remember(membership) };
  }
  if (!link || !offer) throw problem;

  const redeemLink = async (name: string): Promise<Membership> =>
    remember(await apiAs(link)('POST /credentials', { body: { name } }));
  const name = localStorage.getItem(NAME);
  if (name) return { kind: 'member', membership: await redeemLink(name) };
  return {
    kind: 'needs-name',
    title: offer.title,
    async join(given) {
      const membership = await redeemLink(given);
      rememberName(membership.actor.name);
      return membership;
    },
  };
}

/** The host, or the account with its role there. A link adds the session to those shared with it. */
async function signedInTo(session: string, link?: string | null): Promise<Membership | undefined> {
  const person = signedIn();
  if (!person || person.role === 'host') return person;
  const api = apiAs(person.token);
  const asking = link
    ? api('POST /account/shared', { body: { token: link } })
    : api('GET /sessions/:id', { id: session });
  return (await isAccepted(asking)) ? { ...person, role: (await asking).role } : undefined;
}

/** Another site's page decides what is clicked in its frame, so only a view link works there. */
async function watchInFrame(session: string): Promise<Membership> {
  const token = secretInAddress('token') ?? '';
  const offer = token && (await apiAs(token)('GET /sessions/:id', { id: session }));
  if (!offer || offer.role !== 'viewer')
    throw new Error('Only a view link can be shown inside another page. Copy it from Share.');
  return { token, role: 'viewer', actor: VISITORS };
}

/** Lets this browser open a session by its bare address, which shows no token. */
export function rememberLink(session: string, token: string): void {
  localStorage.setItem(linkKeyFor(session), token);
}

export function rememberName(name: string): void {
  localStorage.setItem(NAME, name);
}

export function mayOpen(session: string): boolean {
  return Boolean(
    signedIn() ?? read(localStorage, keyFor(session)) ?? localStorage.getItem(linkKeyFor(session)),
  );
}

export function keepMembership(session: string, membership: Membership): void {
  localStorage.setItem(keyFor(session), JSON.stringify(membership));
}

export function openSession(id: string, membership?: Membership): void {
  if (membership) keepMembership(id, membership);
  location.assign(`/s/${id}`);
}

/** A student's fork stays in their class. */
export function openFork(from: Membership, { id, membership }: NewSessionLinks): void {
  openSession(id, membership && { ...membership, classCode: from.classCode });
}

export function forgetClass(code: string): void {
  forgetMemberships(({ classCode }) => classCode === code);
}

function forgetMemberships(isUnwanted: (membership: Membership) => boolean): void {
  for (const storage of [localStorage, sessionStorage])
    for (const key of Object.keys(storage).filter((each) => each.startsWith(keyFor('')))) {
      const membership = read(storage, key);
      if (membership && isUnwanted(membership)) storage.removeItem(key);
    }
}

/** Whether the server accepted a request's token. Any other failure is thrown. */
export async function isAccepted(request: Promise<unknown>): Promise<boolean> {
  try {
    await request;
    return true;
  } catch (error) {
    if (isRejection(error)) return false;
    throw error;
  }
}

/** The host's or the account's stored membership, if the server still accepts it. */
export async function acceptedSignIn(): Promise<Membership | undefined> {
  const known = signedIn();
  return known && (await isAccepted(apiAs(known.token)('GET /server'))) ? known : undefined;
}
