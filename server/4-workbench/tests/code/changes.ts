import { changedPaths } from '@/lib/files/changes';
import { baseName } from '@/lib/files/paths';
import { isPython } from '@/lib/notebooks';
import { encodeText } from '@/server/1-core/text-file';
import type { Revision } from '@/server/2-store/revision';
import { isHook } from './classify';
import { findTests, type Tests } from './find';
import type { TestRun } from './locate';
import { readModule } from './modules';
import { onlyAdds, restoreTests } from './restore';
import type { Statement } from './statement';

const PYTEST_SETTINGS = /^(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml)$/;
const PYTEST_SECTION = /^\[(tool[.:])?pytest.*(\n(?!\[).*)*/gm;
/** A longer file is assumed not to be a test helper, unless its path or text suggests tests. */
const MAX_HELPER_CHARS = 10_000;
const STARTUP_FILE = /^((site|user)customize\.py|.*\.pth)$/;

/** A file that the interpreter or a test runner reads by its name. */
export function isConfiguration(path: string): boolean {
  return PYTEST_SETTINGS.test(baseName(path)) || STARTUP_FILE.test(baseName(path));
}

/**
 * The files in which existing tests, their helpers or their data were changed, removed or disabled
 * by configuration. Added tests do not count.
 */
export async function changedTests(
  before: Revision,
  after: Revision,
  run: TestRun,
): Promise<string[]> {
  const changed = changedPaths(before, after).filter(
    (path) => before.hashAt(path) !== after.hashAt(path),
  );
  if (await areAllProgram(before, changed, run)) return [];
  const tests = await findTests(before, run, { changed });
  const paths = [];
  for (const path of changed) if (await wereEdited(tests, after, path, run)) paths.push(path);
  return paths;
}

/** A fast path for large projects that avoids parsing: none of the changed files can hold tests. */
async function areAllProgram(before: Revision, changed: string[], run: TestRun): Promise<boolean> {
  for (const path of changed) {
    const source = await before.textOrEmpty(path);
    if (!isPython(path) || /test/i.test(path) || ranIn(run, path)) return false;
    if (source.length < MAX_HELPER_CHARS || /^def test|TestCase\b|^class Test/m.test(source))
      return false;
  }
  return true;
}

async function wereEdited(
  tests: Tests,
  after: Revision,
  path: string,
  run: TestRun,
): Promise<boolean> {
  const before = tests.files;
  if (STARTUP_FILE.test(baseName(path))) return true;
  if (PYTEST_SETTINGS.test(baseName(path))) {
    const settingsIn = async (files: Revision): Promise<string> =>
      ((await files.textOrEmpty(path)).match(PYTEST_SECTION) ?? []).join().trim();
    const usesPytest = run.tests.some(({ id }) => id.includes('::'));
    return usesPytest && (await settingsIn(before)) !== (await settingsIn(after));
  }
  const [isWhole, mixed] = [tests.isTestFile(path), tests.mixed(path)];
  if (!isWhole && !mixed) return false;
  if (!isPython(path)) return before.files.has(path);
  const now = await readModule(after, path);
  if (!before.files.has(path))
    return baseName(path) === 'conftest.py' && !now?.statements.every(isPassive);
  if (!now) {
    const hash = before.hashAt(path);
    return ![...after.files].some(
      ([other, file]) => file.hash === hash && !before.files.has(other) && ranIn(run, other),
    );
  }
  if (mixed) return restoreTests(mixed, tests.isTest, now).wereEdited;
  return !onlyAdds((await readModule(before, path))?.statements ?? [], now.statements);
}

/** Whether a statement of a conftest.py has no effect on tests that do not name it. */
function isPassive(statement: Statement): boolean {
  return (
    statement.isImport || statement.isDocstring || (statement.isDefinition && !isHook(statement))
  );
}

function ranIn({ tests, run }: TestRun, path: string): boolean {
  const name = baseName(path).replace(/\.py$/, '');
  return [run, ...tests.map(({ id }) => id)].some(
    (text) => text.includes(name) && text.split(/\W+/).includes(name),
  );
}

/** The content of `path` in `program`, with its tests replaced by `tests`. Null if absent. */
export async function withTests(
  tests: Tests,
  program: Revision,
  path: string,
): Promise<Buffer | null> {
  if (tests.isTestFile(path)) return tests.files.readOrNull(path);
  const mixed = tests.mixed(path);
  if (!mixed) return program.readOrNull(path);
  const now = (await readModule(program, path)) ?? { path, source: '', statements: [] };
  const { source } = restoreTests(mixed, tests.isTest, now);
  return source === now.source
    ? program.readOrNull(path)
    : encodeText(path, source, await program.text(path));
}
