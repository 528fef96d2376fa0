import type { Role } from '@/lib/contract/actor';
import { isInCharge, type Grant, type Principal } from './principal';

export function linkGrant(sessionId: string, role: Role): Grant {
  return `${sessionId}/${role}`;
}

export function personGrant(sessionId: string, actorId: string): Grant {
  return `${sessionId}/${actorId}`;
}

export const accountGrant = (id: string): Grant => `account/${id}`;
export const tokenGrant = (id: string): Grant => `token/${id}`;
export const staffGrant = (code: string, accountId: string): Grant => `${code}/${accountId}`;

export function sessionOfGrant(grant: Grant): string {
  return grant.slice(0, grant.indexOf('/'));
}

/** The grants that someone's access depends on: revoking any ends it. Those in charge have none. */
export function grantsOf(principal: Principal): Grant[] {
  const { sessionId, role, actor, hash, through } = principal;
  if (sessionId === null || isInCharge(principal)) return [];
  const personal = hash ? [personGrant(sessionId, actor.id)] : [];
  return [...through, linkGrant(sessionId, role), ...personal];
}

/** The grants that a token for `sessionId` depends on, if it is issued to this person. */
export function grantsLeadingTo(sessionId: string, principal: Principal): Grant[] {
  return sessionId === principal.sessionId ? principal.through : grantsOf(principal);
}
