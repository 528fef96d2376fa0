import { hasRole, VISITORS } from '@/lib/actors';
import type { Membership, NewSessionLinks } from '@/lib/contract/api';
import { isEmbedded } from '@/components/1-ui/framing';
import { apiAs, isRejection } from './request';

const HOST = 'sidestep.host';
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

export function secretInAddress(name: 'key' | 'token' | 'student'): string | undefined {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? undefined;
}

/** Takes the token out of the address, so that a projector, a screenshot or a copied address gives nothing away. */
export function clearAddress(): void {
  history.replaceState(null, '', location.pathname + location.search);
}

function hostMembership(): Membership | undefined {
  return read(localStorage, HOST);
}

export async function signInAsHost(key: string): Promise<Membership> {
  const body = { name: localStorage.getItem(NAME) ?? 'Host' };
  const membership = (await acceptedHost()) ?? (await apiAs(key)('POST /credentials', { body }));
  if (membership.role !== 'host') throw new Error("That is a session's token, not the host key.");
  localStorage.setItem(HOST, JSON.stringify(membership));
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
  const stored = [
    read(sessionStorage, keyFor(session)),
    // A teacher who tries their own class as a student should see what a student does.
    own?.classCode ? own : undefined,
    hostMembership(),
    own,
  ].filter((each) => each !== undefined);
  const remember = (membership: Membership): Membership => {
    sessionStorage.setItem(keyFor(session), JSON.stringify(membership));
    const isBest =
      membership.role !== 'host' &&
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
    hostMembership() ??
    read(localStorage, keyFor(session)) ??
    localStorage.getItem(linkKeyFor(session)),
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
  for (const storage of [localStorage, sessionStorage]) {
    const keys = Object.keys(storage).filter((key) => key.startsWith(keyFor('')));
    for (const key of keys) if (read(storage, key)?.classCode === code) storage.removeItem(key);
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

/** The host's stored membership, if the server still accepts it. */
export async function acceptedHost(): Promise<Membership | undefined> {
  const known = hostMembership();
  return known && (await isAccepted(apiAs(known.token)('GET /server'))) ? known : undefined;
}
