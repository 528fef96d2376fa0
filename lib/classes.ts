export const AGENT_ROLES = {
  off: 'Off',
  tutor: 'Tutor only',
  unlock: 'Unlocked after failed attempts',
  full: 'Full',
} as const;

export const MAX_STUDENTS = 1000;
export const STUDENT_POLL_MS = 1500;

export function normalizeCode(typed: string): string {
  return typed.toUpperCase().replace(/[^A-Z0-9]/g, '');
}
