import type { RecordOptions } from '../contract/recording';
import { didYouMean } from '../did-you-mean';
import { Refusal } from '../refusal';
import { shorten } from '../text';

/** A line, and which of its executions: from 1, or from -1 backwards. */
export interface LineVisit {
  line: number;
  visit: number;
}

type BareCommand = 'continue' | 'prev' | 'step-out' | 'suspects' | 'here';

export type AdiCommand =
  | { name: 'call-tree'; frame?: string; depth?: number }
  | { name: 'break'; function: string; condition?: string }
  | { name: 'clear'; function?: string }
  | { name: 'step-into'; frame: string; all: boolean; from?: number }
  | { name: 'execute'; frame: string; at: LineVisit; statement: string }
  | { name: 'frames'; function: string; from?: number }
  | { name: 'diff'; frames: [string, string] }
  | { name: 'why'; frame: string; variable: string }
  | { name: 'find'; text: string; frame?: string }
  | { name: 'history'; frame: string; variable: string; at?: number; from?: number }
  | { name: 'record'; what?: string; all?: true; lines?: true; request?: number }
  | { name: 'open'; frame: string; at?: LineVisit }
  | { name: 'help' }
  | { name: BareCommand };

interface Syntax {
  usage: string;
  does: string;
  /** Undefined when the text does not fit the usage. */
  parse(rest: string): AdiCommand | undefined;
}

const MAX_DEPTH = 50;

const bare = (name: BareCommand) => (rest: string) => (rest ? undefined : { name });

// A frame has spaces only if its file's name does.
const FRAME = String.raw`([^\s:#]*[:#]\S*|[^:#"'=]*?\.(?:py|ipynb):\S+|\S+)`;
const LINE = String.raw`(\d{1,9})(?:#(-?\d{1,9}))?`;

function match(pattern: string, text: string): (string | undefined)[] {
  return new RegExp(`^${pattern}$`, 's').exec(text)?.slice(1) ?? [];
}

function visitOf(line: string, visit = '1'): LineVisit {
  return { line: Number(line), visit: Number(visit) };
}

export const ADI_COMMANDS: Record<AdiCommand['name'], Syntax> = {
  'call-tree': {
    usage: 'call-tree [FRAME] [--depth N]',
    does: 'Three levels of calls with arguments and results; by default from the failing test.',
    parse(text) {
      const { rest, value: depth } = takeNumber(text, 'depth');
      if (depth !== undefined && depth > MAX_DEPTH)
        throw new Refusal(`--depth is at most ${MAX_DEPTH}.`);
      return hasOption(rest) ? undefined : { name: 'call-tree', frame: rest || undefined, depth };
    },
  },
  'step-into': {
    usage: 'step-into FRAME [--all] [--from STEP]',
    does: "One call's lines, with the values that each changed. --all unfolds loops.",
    parse(text) {
      const { rest, value: from } = takeNumber(text, 'from');
      const frame = rest.replace(/(^|\s)--all(?=\s|$)/, '').trim();
      const all = frame !== rest || from !== undefined;
      return frame && !hasOption(frame) ? { name: 'step-into', frame, all, from } : undefined;
    },
  },
  'step-out': { usage: 'step-out', does: "The caller's trace.", parse: bare('step-out') },
  break: {
    usage: 'break FUNCTION [if CONDITION]',
    does: "Sets a breakpoint on a function. The condition sees the call's arguments and the globals.",
    parse(rest) {
      const [name, condition] = match(String.raw`${FRAME}(?:\s+if\b\s*(\S.*))?`, rest);
      return name ? { name: 'break', function: name, condition } : undefined;
    },
  },
  continue: {
    usage: 'continue',
    does: 'The trace of the next call that hits a breakpoint.',
    parse: bare('continue'),
  },
  prev: { usage: 'prev', does: 'The trace of the previous hit.', parse: bare('prev') },
  clear: {
    usage: 'clear [FUNCTION]',
    does: 'Removes one breakpoint, or all.',
    parse: (rest) => ({ name: 'clear', function: rest || undefined }),
  },
  execute: {
    usage: 'execute FRAME LINE[#K] STATEMENT',
    does: "Runs a statement just before that line's Kth execution, in a second run.",
    parse(rest) {
      const [frame, line, visit, statement] = match(String.raw`${FRAME}\s+${LINE}\s+(\S.*)`, rest);
      if (!frame || !line || !statement) return undefined;
      return { name: 'execute', frame, at: visitOf(line, visit), statement };
    },
  },
  frames: {
    usage: 'frames FUNCTION [--from N]',
    does: 'Its calls, with arguments and results.',
    parse(text) {
      const { rest, value: from } = takeNumber(text, 'from');
      return rest && !hasOption(rest) ? { name: 'frames', function: rest, from } : undefined;
    },
  },
  diff: {
    usage: 'diff FRAME FRAME',
    does: 'Where two calls of a function first part, in path or in value.',
    parse(rest) {
      const [first, second] = match(String.raw`${FRAME}\s+${FRAME}`, rest);
      return first && second ? { name: 'diff', frames: [first, second] } : undefined;
    },
  },
  why: {
    usage: 'why FRAME NAME',
    does: 'The lines and calls that gave a variable, or a field such as self.total, its value.',
    parse(rest) {
      const [frame, variable] = match(String.raw`${FRAME}\s+(\S+)`, rest);
      return frame && variable ? { name: 'why', frame, variable } : undefined;
    },
  },
  find: {
    usage: 'find TEXT [--in FRAME]',
    does: 'Where a wrong value was born: down the calls whose result shows TEXT and whose arguments do not.',
    parse(rest) {
      const within = String.raw`(?:\s+--in[= ]\s*${FRAME})?`;
      const [, quoted, inQuoted] = match(String.raw`(["\x60])(.+)\1${within}`, rest);
      if (quoted) return { name: 'find', text: quoted, frame: inQuoted };
      const [text, frame] = match(`(.+?)${within}`, rest);
      return text && !/(^|\s)--in\b/.test(text) ? { name: 'find', text, frame } : undefined;
    },
  },
  history: {
    usage: 'history FRAME NAME[.FIELD] [--at STEP] [--from N]',
    does: 'Every change to that object or field over the whole run, by whatever name.',
    parse(text) {
      const { rest: withoutStep, value: at } = takeNumber(text, 'at', 0);
      const { rest, value: from } = takeNumber(withoutStep, 'from');
      const [frame, variable] = match(String.raw`${FRAME}\s+([^\s[]+(?:\[.*)?)`, rest);
      return frame && variable ? { name: 'history', frame, variable, at, from } : undefined;
    },
  },
  suspects: {
    usage: 'suspects',
    does: 'Lines ranked by how failing and passing tests ran them.',
    parse: bare('suspects'),
  },
  record: {
    usage: 'record [--all] [--lines] [--request STEP] [COMMAND]',
    does: 'Records a fresh run: of one test if named, or of a command such as python repro.py. A large run narrows to its first failing test; --all keeps its imports and other tests, and --lines takes all lines from one run. --request records only what a server does for the request that was answered at that step.',
    parse(text) {
      const [step, afterStep] = match(String.raw`--request[= ]\s*(\d{1,9})(?:\s+(.*))?`, text);
      if (step) return { name: 'record', what: afterStep, request: Number(step) };
      if (text.startsWith('--request')) return undefined;
      const [flags = '', what] = match(String.raw`((?:--(?:all|lines)(?:\s+|$))*)(.*)`, text);
      const [all, lines] = ['--all', '--lines'].map((flag) => flags.includes(flag) || undefined);
      return { name: 'record', what: what || undefined, all, lines };
    },
  },
  open: {
    usage: 'open FRAME [LINE[#K]]',
    does: 'Puts the shared pdb at that call and line, live.',
    parse(rest) {
      const [frame, line, visit] = match(String.raw`${FRAME}(?:\s+${LINE})?`, rest);
      if (!frame) return undefined;
      return { name: 'open', frame, at: line ? visitOf(line, visit) : undefined };
    },
  },
  here: {
    usage: 'here',
    does: 'The recorded trace of the call that pdb is paused in.',
    parse: bare('here'),
  },
  help: { usage: 'help', does: 'This list.', parse: () => ({ name: 'help' }) },
};

export const ADI_HELP = [
  'A FRAME is one call: path:qualified.name#N, the Nth call in the recording (#-1 is the last). The path and class may be left out.',
  ...Object.values(ADI_COMMANDS).map(({ usage, does }) => `${usage}: ${does}`),
].join('\n');

export function parseAdiCommand(text: string): AdiCommand {
  const [, word = '', rest = ''] = /^\s*(?:adi(?:\s+|$))?(\S*)(.*)$/s.exec(text) ?? [];
  const name = word.toLowerCase().replace('_', '-') || 'help';
  if (!Object.hasOwn(ADI_COMMANDS, name)) {
    const hint = didYouMean(name, Object.keys(ADI_COMMANDS)) || ' "help" lists them.';
    throw new Refusal(`There is no ADI command "${shorten(word, 40)}".${hint}`);
  }
  const { usage, parse } = ADI_COMMANDS[name as AdiCommand['name']];
  const command = parse(rest.trim());
  if (!command) throw new Refusal(`Usage: ${usage}`);
  return command;
}

export interface FrameName {
  path?: string;
  name: string;
  /** From 1, or from -1 backwards. */
  ordinal?: number;
}

export function parseFrameName(text: string): FrameName {
  const [, path, name = '', ordinal] =
    /^(?:(.*):)?([^:#]*)(?:#(-?\d+))?$/s.exec(text.replace(/^(["'`])(.*)\1$/s, '$2')) ?? [];
  if (!name.trim())
    throw new Refusal(
      `"${shorten(text, 80)}" is not a frame. One looks like total#2 or shop.py:Cart.total#2.`,
    );
  return {
    path: path?.replace(/^\.\//, ''),
    name: name.trim().replaceAll('.<locals>', '').replace(/\(\)$/, ''),
    ordinal: ordinal === undefined ? undefined : Number(ordinal),
  };
}

/** A name may leave out the start of a path, its ".py", and the start of a qualified name. */
export function isNamedBy(known: FrameName, { path, name }: FrameName): boolean {
  const inPath =
    !path || [path, `${path}.py`].some((each) => `/${known.path}`.endsWith(`/${each}`));
  return inPath && `.${known.name}`.endsWith(`.${name}`);
}

function takeNumber(text: string, option: string, least = 1): { rest: string; value?: number } {
  const found = new RegExp(`(?:^|\\s)--${option}(?:[= ] *(\\S+))?(?=\\s|$)`).exec(text);
  if (!found) return { rest: text };
  if (!/^\d{1,9}$/.test(found[1] ?? '') || Number(found[1]) < least)
    throw new Refusal(`--${option} takes a whole number from ${least}.`);
  return { rest: text.replace(found[0], '').trim(), value: Number(found[1]) };
}

function hasOption(text: string): boolean {
  return /(^|\s)--/.test(text);
}

/** The command that makes a recording like this one again. */
export function recordCommand({ run, options }: { run: string; options?: RecordOptions }): string {
  if (options?.request) return `record --request ${options.request} ${run}`;
  return ['record', options?.all && '--all', options?.lines && '--lines', run]
    .filter(Boolean)
    .join(' ');
}

export function isAdiCommand(text: string): boolean {
  try {
    return Boolean(parseAdiCommand(text));
  } catch {
    return false;
  }
}
