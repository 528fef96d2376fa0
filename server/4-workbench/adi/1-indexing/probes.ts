/** A call, as the runtime finds it in a second run. */
export interface Target {
  path: string;
  name: string;
  ordinal: number;
}

export interface LineTarget extends Target {
  line: number;
  visit: number;
}

/** An object or a field to watch: a variable of one call at one step, and the links from there. */
export interface WatchTarget extends Target {
  step: number;
  variable: string;
  links: string[];
  isGlobal: boolean;
  /** It holds a number or a string, which changes only by being replaced. */
  isPlain: boolean;
  /** Possible class names of the object, or of the field's owner. */
  types?: string[];
}

/**
 * What a second run is for. `runtime/sidestep_runtime/recorder/main.py` has a class for each.
 * `heads` fetches calls' arguments and results, `scan` searches results for a text, and `sighting`
 * finds where an object first appears, so that `watch` can follow it from there.
 */
export type Probe =
  /** Inside a call that `isLong`, only its own calls are compared, so the rest run at full speed. */
  | ({ kind: 'lines'; afterCalls?: number; isLong?: boolean } & Target)
  | { kind: 'heads'; calls: [path: string, name: string, ordinal: number, ends: boolean][] }
  | ({ kind: 'condition'; condition: string } & Target)
  | ({ kind: 'statement'; statement: string; goesOn: boolean } & LineTarget)
  | ({ kind: 'open' } & LineTarget)
  /** Pictures a call after each of these steps, or answers a question about it there. */
  | ({ kind: 'look'; steps: [first: number, last: number]; question?: object } & Target)
  | { kind: 'reprs' }
  | { kind: 'coverage' }
  | { kind: 'scan'; pattern: string; within?: Target }
  | ({ kind: 'sighting' } & WatchTarget)
  | ({
      kind: 'watch';
      sighting: Target & { step: number; place: number };
      hasThreads: boolean;
    } & WatchTarget);

/** Whether its journal has only findings, and none of the calls. */
export function isSearch({ kind }: Probe): boolean {
  return kind === 'coverage' || kind === 'scan' || kind === 'sighting' || kind === 'watch';
}
