import type { z } from 'zod';
import type { Role } from '../actor';

export interface Route {
  summary: string;
  /**
   * Who may call it. A role is the lowest that will do, and below `/sessions/:id` it must be held in
   * that session. `account` is the host or an account, which there must own the session or teach
   * its class. A `teacher` or an `assistant` is one of the class in the path, or the host. An attached
   * agent has its token in the path.
   */
  access: Role | 'account' | 'teacher' | 'assistant' | 'anyone' | 'student' | 'attached';
  /** Regular expressions that path parameters must match. */
  patterns?: Record<string, string>;
  query?: z.ZodObject;
  /** JSON, or `raw` for any other content. */
  body?: z.ZodType | 'raw';
  /** The largest body, in place of the host's limit on requests. */
  maxBytes?: number;
  /** The handler reads and checks the body itself, as it always does a `raw` one. */
  streamsBody?: true;
  /** JSON, or `raw` for any other content. A route with no answer gives 204. */
  answer?: z.ZodType | 'raw';
  /** In place of 200. */
  status?: 201 | 202;
  /**
   * It can take minutes, so blank lines keep the connection open until the answer comes. `if followed`
   * does so only with `?progress=`, since older callers of that route look for an error in the status.
   */
  isSlow?: true | 'if followed';
  /** Left out of the OpenAPI description: it is the page's own, or follows another protocol. */
  isUnlisted?: true;
}

/** By method and path below `/api`, as in `GET /sessions/:id`. */
export type RouteTable = Record<
  `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE' | 'ALL'} /${string}`,
  Route
>;

export const UNLISTED = { isUnlisted: true } as const;

/** Gives each route of a table the fields that they all have. */
export function withCommon<
  const Common extends Partial<Route>,
  const Table extends Record<string, Partial<Route>>,
>(common: Common, table: Table) {
  const routes = Object.entries(table).map(([key, route]) => [key, { ...common, ...route }]);
  return Object.fromEntries(routes) as { [Key in keyof Table]: Common & Table[Key] };
}
