import type { z } from 'zod';
import { ACCOUNTS_ROUTES, OWN_ACCOUNT_ROUTES, SIGN_IN_ROUTES } from './accounts';
import { AGENT_ROUTES } from './agents';
import { BENCHMARK_ROUTES } from './benchmarks';
import { CHECKOUT_ROUTES } from './checkouts';
import { CLASS_ROUTES, STUDENT_ROUTES } from './classes';
import { HISTORY_ROUTES } from './history';
import { LOOK_ROUTES } from './looks';
import { NAVIGATION_ROUTES } from './navigation';
import { INSTALL_ROUTES, OPENING_ROUTES, PROGRESS_ROUTES } from './opening';
import { ATTACHMENT_ROUTES, MCP_ROUTES } from './outside-agents';
import { PUZZLE_ROUTES } from './puzzles';
import { RECORDING_ROUTES } from './recordings';
import { SERVER_ROUTES, SETTINGS_ROUTES } from './server';
import { SESSION_ROUTES } from './sessions';
import { SHARING_ROUTES } from './sharing';

/** Every HTTP route. The server does not compile until it has a handler for each. */
export const ROUTES = {
  ...SERVER_ROUTES,
  ...SETTINGS_ROUTES,
  ...OPENING_ROUTES,
  ...INSTALL_ROUTES,
  ...PROGRESS_ROUTES,
  ...SESSION_ROUTES,
  ...HISTORY_ROUTES,
  ...CHECKOUT_ROUTES,
  ...RECORDING_ROUTES,
  ...LOOK_ROUTES,
  ...NAVIGATION_ROUTES,
  ...SHARING_ROUTES,
  ...AGENT_ROUTES,
  ...MCP_ROUTES,
  ...ATTACHMENT_ROUTES,
  ...PUZZLE_ROUTES,
  ...BENCHMARK_ROUTES,
  ...CLASS_ROUTES,
  ...STUDENT_ROUTES,
  ...ACCOUNTS_ROUTES,
  ...OWN_ACCOUNT_ROUTES,
  ...SIGN_IN_ROUTES,
};

export type Routes = typeof ROUTES;
export type RouteKey = keyof Routes;

/** The names of a path's parameters. */
export type ParamOf<Key extends string> = Key extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamOf<Tail>
    : Rest
  : never;

export type Answer<Key extends RouteKey> = Routes[Key] extends { answer: infer Schema }
  ? Schema extends z.ZodType
    ? z.output<Schema>
    : unknown
  : undefined;
