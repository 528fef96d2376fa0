import type { FileEntry } from '../contract/api';
import type { Setup } from '../contract/setup';
import { isPython } from '../notebooks';
import { isTestFile } from '../running/infer-run';
import { baseName } from './paths';

/** With more source files than this, the first by name says nothing about the program. */
const FEW_SOURCES = 20;
const PYTHON_PATH = /[\w./\\-]{1,300}\.py\b/g;
const SIDE_FOLDER = /^(docs?|examples?|benchmarks?|performance|scripts|tools)\//;
const README = /^readme(\.\w+)?$/i;

/** The file to show before anyone has opened one. */
export function firstFile(
  files: FileEntry[],
  { run, task = '' }: Pick<Setup, 'run' | 'task'>,
): string | undefined {
  const paths = files.map(({ path }) => path);
  const sources = files.flatMap(({ path, size }) => (isPython(path) && size ? path : []));
  const code = sources.filter((path) => !isTestFile(path) && path !== 'setup.py');
  const words = run.split(/\s+/).map((word) => word.replace(/^['"]?(\.\/)?|(::.*|['"])$/g, ''));
  const script = code.find((path) => words.includes(path));
  const likely =
    code.length <= FEW_SOURCES
      ? (script ??
        mentionedIn(
          task,
          code.filter((path) => path.includes('/')),
        ))
      : (testIn(words, sources) ??
        (script && baseName(script) !== 'runtests.py' ? script : undefined) ??
        mentionedIn(task, code) ??
        paths.find((path) => README.test(path)));
  return (
    likely ?? code.find((path) => !SIDE_FOLDER.test(path)) ?? code[0] ?? sources[0] ?? paths[0]
  );
}

/** The first test file that a command names, by its path or as `package.module.Class.test`. */
function testIn(words: string[], sources: string[]): string | undefined {
  const tests = sources.filter(isTestFile);
  const isNamed = (path: string, word: string): boolean =>
    path === word ||
    [path, path.replace(/^tests\//, '')].some((each) =>
      `${word}.`.startsWith(each.replace(/py$/, '').replaceAll('/', '.')),
    );
  return words.flatMap((word) => tests.find((path) => isNamed(path, word)) ?? [])[0];
}

/** The last that the text names, which in a traceback is where the error was raised. */
function mentionedIn(text: string, code: string[]): string | undefined {
  // A traceback's path starts with a folder of the reporter's, and lacks a leading src/.
  const byEnding = new Map(code.map((path) => [path.replace(/^(src|lib)\//, ''), path]));
  return (text.match(PYTHON_PATH) ?? [])
    .flatMap((mention) => {
      const parts = mention.split(/[/\\]/);
      return parts.flatMap((_, at) => byEnding.get(parts.slice(at).join('/')) ?? []).slice(0, 1);
    })
    .at(-1);
}
