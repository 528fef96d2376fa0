import type { Actor, Role } from './contract/actor';
import { ROLES } from './contract/constants';

export const SYSTEM: Actor = { kind: 'system', name: 'Sidestep', id: 'system' };
/** All who watch an embedded view link count as one. */
export const VISITORS: Actor = { kind: 'human', name: 'Visitors', id: 'visitors' };

/** People's colours take the terminal's palette from this entry on. */
export const FIRST_PERSON_ANSI = 16;

export function hasRole(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

export function canAct(role: Role): boolean {
  return hasRole(role, 'controller');
}
