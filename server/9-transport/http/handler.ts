import type { Context } from 'hono';
import type { z } from 'zod';
import type { Role } from '@/lib/contract/actor';
import type { StaffRole } from '@/lib/contract/classes';
import type { Answer, ParamOf, RouteKey, Routes } from '@/lib/contract/routes';
import type { Principal } from '@/server/1-core/principal';
import type { StoredClass, Student } from '@/server/2-store/store';
import type { Recording } from '@/server/4-workbench/adi/2-recording/recording';
import type { Attachment } from '@/server/6-agents/outside/attachment';
import type { Policy } from '@/server/6-agents/plan';
import type { Session } from '@/server/7-session/session';
import type { ClassRole } from '@/server/8-features/access/authenticator';

interface Holder {
  principal: Principal;
  token: string;
}

/** Who is calling, by the route's `access`. */
export type Callers = Record<Role | 'account', Holder> &
  Record<StaffRole, Holder & { standing: ClassRole }> & {
    anyone: object;
    student: { student: Student };
    /** `/end` alone gets no policy: see `authorize`. */
    attached: { attachment: Attachment; policy: Policy };
  };

/** What the route's path names. */
export interface Resources {
  session: Session;
  recording: Recording;
  storedClass: StoredClass;
}

type IfPathHas<Key, Part extends string, Name> = Key extends `${string}${Part}${string}`
  ? Name
  : never;

type ResourceOf<Key> =
  | IfPathHas<Key, ' /sessions/:id', 'session'>
  | IfPathHas<Key, '/:recording', 'recording'>
  | IfPathHas<Key, '/:code', 'storedClass'>;

type Parsed<Key extends RouteKey, Name extends 'query' | 'body'> =
  Routes[Key] extends Record<Name, infer Schema extends z.ZodType>
    ? Record<Name, z.output<Schema>>
    : unknown;

/** A request that has been authenticated and checked against the contract. */
export type RouteRequest<Key extends RouteKey> = {
  context: Context;
  params: Record<ParamOf<Key>, string>;
} & Callers[Routes[Key]['access']] &
  Pick<Resources, ResourceOf<Key>> &
  Parsed<Key, 'query'> &
  (Routes[Key] extends { streamsBody: true } ? unknown : Parsed<Key, 'body'>);

type Result<Key extends RouteKey> = Routes[Key] extends { answer: infer Schema }
  ? Schema extends 'raw'
    ? Response
    : Answer<Key>
  : unknown;

/** One function for each route of a table. It returns the answer, or throws. */
export type Handlers<Table = Routes> = {
  [Key in keyof Table & RouteKey]: (
    request: RouteRequest<Key>,
  ) => Result<Key> | Promise<Result<Key>>;
};
