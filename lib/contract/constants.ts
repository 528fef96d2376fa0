// Apart from the schemas, so that the page can import these without bundling zod.

/** Stored with each session. Raise it, with a migration, when an event changes its meaning. */
export const EVENT_FORMAT = 1;
/** Checked on connect, so that a page left open across an upgrade is told to reload. */
export const PROTOCOL_VERSION = 1;

/** Each may do all that the ones before it may. */
export const ROLES = ['viewer', 'controller', 'owner', 'host'] as const;
export const TERMINALS = ['pdb', 'shell'] as const;
/** Where an agent can pause. */
export const POINTS = ['before-model', 'after-model', 'before-tool', 'after-tool'] as const;

export const PERSON_COLOURS = 8;
export const EVENTS_PER_PAGE = 500;
export const MAX_CONTENDERS = 6;
export const MAX_AGENT_BREAKPOINTS = 30;
export const MAX_NAME_CHARS = 40;
export const MAX_MESSAGE_CHARS = 20_000;
export const MAX_KEYS_CHARS = 64 * 1024;
export const MAX_TERMINAL_SIZE = { cols: 400, rows: 200 };

/** One second run pictures this many steps of a frame, so that stepping through them needs no other. */
export const LOOK_STEPS = 64;
/** How much of a table is read at a time. */
export const TABLE_TILE = { rows: 200, columns: 50 };

export const CALLS_PER_PAGE = 50;
/** The call tree expands the failing path this far, and so not all of a runaway recursion. */
export const OPENED_LEVELS = 12;
