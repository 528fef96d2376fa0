import type { Role } from '@/lib/contract/actor';
import { newToken, type Grant } from '@/server/1-core/principal';
import type { Link } from '@/server/2-store/store';

export function newLinks(sessionId: string, through: Grant[] = []): Link[] {
  return (['owner', 'controller', 'viewer'] as const).map((role) =>
    newLink(sessionId, role, through),
  );
}

export function newLink(sessionId: string, role: Role, through: Grant[]): Link {
  return { token: newToken(), sessionId, role, through };
}
