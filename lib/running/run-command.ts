import { join, split } from 'shlex';
import { isPython } from '../notebooks';
import { Refusal } from '../refusal';
import { dropLauncher, LAUNCHER } from './launchers';

/** The file name under which the code of `python -c` runs. `runtime/` has the same. */
export const COMMAND_FILE = '<command>';
export const SYMPY_RUNNER = /(^|\/)bin\/test$/;

export interface RunCommand {
  env: Record<string, string>;
  /** For the interpreter, such as `-O`. */
  flags: string[];
  /** An `executable` is a console script of the session's environment, such as `flask`. */
  target: { script: string } | { module: string } | { code: string } | { executable: string };
  args: string[];
  stdin?: string;
}

const EXAMPLES = 'such as "python main.py 3" or "python -m pytest test.py"';
const SHELL_OPERATOR = /^(\|\|?|&&?|;|\d?>>?.*)$/;
const QUOTED = /"(?:[^"\\]|\\.)*"|'[^']*'|\\./gs;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const EXECUTABLE = /^([\w./-]*\/)?\w[\w.-]*$/;
/** Any other name is looked up in the sandbox, at the first run. */
const NOT_PYTHON =
  /(^|[/.])((ba|z)?sh|cd|echo|env|sudo|make|node|npm|npx|js|ruby|perl|java|go|cargo|docker)$/;
// -I, -E, -S and -P would change where the runtime itself imports from.
const SIMPLE_FLAG = /^-[bBOsuq]+$/;
const FLAG_WITH_VALUE = /^-[WX]/;

/** The program runs inside the debugger's own process, so a command must be one Python program. */
export function parseRunCommand(command: string): RunCommand {
  const words = splitWords(command);
  const operator = bareWords(command).find((word) => SHELL_OPERATOR.test(word));
  if (operator) {
    throw new Refusal(`A run command is one Python program, so it cannot use "${operator}".`);
  }
  const stdin = hasInputFile(command) ? takeInputFile(words) : undefined;
  const env: Record<string, string> = {};
  for (let match; (match = ASSIGNMENT.exec(words[0] ?? '')); words.shift()) {
    env[match[1] ?? ''] = match[2] ?? '';
  }

  dropLauncher(words);
  const program = words.shift() ?? '';
  const common = { env, flags: [], args: words, stdin };
  if (/^(.*bin\/)?py\.?test$/.test(program)) return { ...common, target: { module: 'pytest' } };
  if (isPython(program) || SYMPY_RUNNER.test(program))
    return { ...common, target: { script: program } };
  if (!/^(.*\/)?(python[\d.]*|py)$/.test(program)) {
    if (EXECUTABLE.test(program) && !NOT_PYTHON.test(program))
      return { ...common, target: { executable: program } };
    throw new Refusal(
      `A run command starts with "python", "pytest" or another Python program, ${EXAMPLES}.`,
    );
  }
  const flags = takeFlags(words);
  const first = words.shift() ?? '';
  if (first.startsWith('-c')) {
    const code = first.slice(2) || words.shift();
    if (code === undefined) throw new Refusal('Give the code after "python -c", in quotes.');
    return { ...common, flags, target: { code } };
  }
  const module = first === '-m' ? words.shift() : /^-m(.+)/.exec(first)?.[1];
  if (module) return { ...common, flags, target: { module } };
  if (!first || first === '-m') throw new Refusal(`Name a script or a module to run, ${EXAMPLES}.`);
  if (first.startsWith('-')) {
    throw new Refusal(
      `Sidestep cannot run "python ${first}". Give a file or a module, ${EXAMPLES}.`,
    );
  }
  return { ...common, flags, target: { script: first } };
}

export function formatRunCommand({ env, flags, target, args, stdin }: RunCommand): string {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${join([value])}`);
  const input = stdin === undefined ? [] : ['<', join([stdin])];
  return [...assignments, join([...programWords(target, flags), ...args]), ...input].join(' ');
}

function programWords(target: RunCommand['target'], flags: string[]): string[] {
  if ('executable' in target) return [target.executable];
  if ('script' in target) return ['python', ...flags, target.script];
  return ['python', ...flags, ...('code' in target ? ['-c', target.code] : ['-m', target.module])];
}

/** Whether a text starts as a run command does, or as the session's own, and not as a test's name. */
export function looksLikeRunCommand(text: string, sessionRun: string): boolean {
  const rest = text.replace(/^(\w+=('[^']*'|"[^"]*"|[^\s'"])* +)*/, '');
  const [first = '', second = ''] = rest.split(/\s+/);
  const { target } = parseRunCommand(sessionRun);
  return (
    /^(python[\d.]*|pytest|tox|flask|\S+\.(py|ipynb)|(\S*\/)?bin\/[\w.-]+)$/.test(first) ||
    ('executable' in target && target.executable === first) ||
    (LAUNCHER.test(first) && second === 'run') ||
    (EXECUTABLE.test(first) && second.startsWith('-'))
  );
}

/** Whether it ends with `< FILE`, which takes the place of the session's input. */
export function hasInputFile(command: string): boolean {
  return bareWords(command).includes('<');
}

/** The command's words with quoted parts masked, since those are never operators. */
function bareWords(command: string): string[] {
  return command.replace(QUOTED, 'x').split(/\s+/);
}

function splitWords(command: string): string[] {
  if (command.includes('\0')) throw new Refusal('The run command contains a NUL character.');
  try {
    return split(command);
  } catch {
    throw new Refusal('The run command has a quote that is never closed.');
  }
}

function takeInputFile(words: string[]): string {
  const [, file] = words.splice(words.lastIndexOf('<'), 2);
  if (!file) throw new Refusal('Name the input file after "<".');
  return file;
}

function takeFlags(words: string[]): string[] {
  const flags: string[] = [];
  for (let word = words[0]; word; word = words[0]) {
    const [, joined, last] = /^(-[bBOsuq]+)([cm])$/.exec(word) ?? [];
    if (joined) words.splice(0, 1, (word = joined), `-${last}`);
    if (FLAG_WITH_VALUE.test(word)) flags.push(...words.splice(0, word.length === 2 ? 2 : 1));
    else if (SIMPLE_FLAG.test(word)) flags.push(...words.splice(0, 1));
    else break;
  }
  return flags;
}
