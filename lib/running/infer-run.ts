import { join } from 'shlex';
import { importsOf, modulesIn, topImportsOf } from '../files/imports';
import { baseName, parentsOf } from '../files/paths';
import { isNotebook } from '../notebooks';
import { Refusal } from '../refusal';
import { findsOwnTests, pytestConfigs, type PytestConfig } from './pytest-config';

const TEST_FILE = /^(test.*|.*_test)\.py$/;
const PYTEST_FINDS = /^(test_.*|.*_test)\.py$/;
const TEST_FUNCTION = /^(async )?def test\w*\(/m;
const TEST_CLASS = /^class \w+\(.*TestCase.*\):/m;
const PLAIN_TEST_CLASS = /^class Test\w*(\(\))?:/m;
const PYTEST_DJANGO = /DJANGO_SETTINGS_MODULE|--ds\b|django_db|pytest_django/;
const MAIN_GUARD = /^if __name__ == ['"]__main__['"]/m;
const MAIN_NAMES = ['main.py', '__main__.py', 'app.py', 'run.py'];

type Sources = ReadonlyMap<string, string>;

export const DEBUG_GYM_RUN = 'python -m pytest -s test.py';

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(baseName(path)) || baseName(path) === 'conftest.py';
}

/**
 * Picks a run command from the Python sources and pytest's configuration files, by path: their
 * tests, else their main script, else a notebook, whose text is not needed.
 */
export function inferRun(texts: Sources, hasPytest: boolean): string {
  const paths = [...texts.keys()]
    .filter((path) => path.endsWith('.py'))
    .map((path) => ({ path, depth: depthOf(path) }))
    .sort((a, b) => a.depth - b.depth || a.path.localeCompare(b.path))
    .map(({ path }) => path);
  const sources = new Map(paths.map((path) => [path, texts.get(path) ?? '']));
  const configs = pytestConfigs(texts);
  const tests = paths.filter(
    (path) =>
      (TEST_FILE.test(baseName(path)) || paths.length === 1) &&
      (needsPytest(sources.get(path)) || TEST_CLASS.test(sources.get(path) ?? '')),
  );
  const config = configs.find(({ folder }) => !folder) ?? configAround(tests, configs);
  const django = djangoCommand(sources, tests, hasPytest ? config : undefined);
  const command =
    django ??
    (hasPytest ? pytestCommand(sources, tests, config) : undefined) ??
    unittestCommand(sources, tests) ??
    scriptCommand(sources, [...texts.keys()].filter(isNotebook));
  const roots = importRoots(sources, django ? undefined : config);
  return (
    (roots.length ? `PYTHONPATH=${join([roots.join(':')])} ` : '') + join(['python', ...command])
  );
}

function depthOf(path: string): number {
  return path.split('/').length;
}

function needsPytest(source = ''): boolean {
  return [TEST_FUNCTION, PLAIN_TEST_CLASS, /^import pytest/m].some((sign) => sign.test(source));
}

/** pytest reads a configuration in a subfolder only if it is told to run that folder. */
function configAround(tests: string[], configs: PytestConfig[]): PytestConfig | undefined {
  return configs
    .filter(({ folder }) => tests.every((path) => path.startsWith(folder)))
    .sort((a, b) => a.folder.length - b.folder.length)[0];
}

/** The project is not installed, so the folders that its imports start from must be named. */
function importRoots(sources: Sources, config?: PytestConfig): string[] {
  const paths = [...sources.keys()];
  const atTop = modulesIn('', paths);
  const isImported = (folder: string): boolean => {
    const inside = [...modulesIn(`${folder}/`, paths)].filter((name) => !atTop.has(name));
    const mayImport = (source: string): boolean => inside.some((name) => source.includes(name));
    // Python already puts a script's or a test's own folder on the path.
    return [...sources].some(([path, source]) => {
      if (!mayImport(source) || parentsOf(path).at(-1) === folder) return false;
      const imported = topImportsOf([source]);
      return inside.some((name) => imported.has(name));
    });
  };
  const isSourceFolder = (folder: string): boolean =>
    !sources.has(`${folder}/__init__.py`) &&
    ([...modulesIn(`${folder}/`, paths)].some((name) =>
      sources.has(`${folder}/${name}/__init__.py`),
    ) ||
      isImported(folder));

  const project = config?.folder.slice(0, -1);
  const isOwnProject = project && !sources.has(`${project}/__init__.py`) && isImported(project);
  return [
    ...(isOwnProject ? [project] : []),
    ...['src', ...(project ? [`${project}/src`] : [])].filter(isSourceFolder),
  ];
}

function djangoCommand(
  sources: Sources,
  tests: string[],
  config?: PytestConfig,
): string[] | undefined {
  const usesDjango = (path: string): boolean => /\bdjango\b/.test(sources.get(path) ?? '');
  if (sources.has('django/__init__.py') && sources.has('tests/runtests.py'))
    return ['tests/runtests.py'];

  const isForPytest = config && (PYTEST_DJANGO.test(config.settings) || findsOwnTests(config));
  const hasFixtures = [...sources].some(
    ([path, text]) => isTestFile(path) && /\bdjango_db\b|pytest_django/.test(text),
  );
  if (isForPytest || hasFixtures) return undefined;
  const runner = ['tests/runtests.py', 'runtests.py'].find(usesDjango);
  if (runner) return [runner];

  const manage = [...sources.keys()].find(
    (path) => baseName(path) === 'manage.py' && usesDjango(path),
  );
  if (!manage) return undefined;
  // A library's example site has a manage.py too, and the library's tests are elsewhere.
  const folder = parentsOf(manage).at(-1);
  const isInside = (path: string): boolean => !folder || path.startsWith(`${folder}/`);
  const cases = tests.filter((path) => TEST_CLASS.test(sources.get(path) ?? ''));
  if (tests.length && !cases.some(isInside)) return undefined;
  // Django looks for tests in the current folder, which is the session's top.
  return [manage, 'test', ...(folder ? [folder] : [])];
}

function pytestCommand(
  sources: Sources,
  tests: string[],
  config?: PytestConfig,
): string[] | undefined {
  const isPlain =
    config &&
    (findsOwnTests(config) || (tests.length > 0 && /^\s*testpaths\s*[=:]/m.test(config.settings)));
  const isSimple = tests.every((path) => depthOf(path) === 1 && !needsPytest(sources.get(path)));
  if (!isPlain && isSimple) return undefined;
  const isDiscovered =
    isPlain || (tests.length > 3 && tests.some((path) => PYTEST_FINDS.test(baseName(path))));
  const folder = config?.folder ? [config.folder.slice(0, -1)] : [];
  // pytest would import these tests as part of a package named after the sandbox's folder.
  const isInTopPackage = (path: string): boolean =>
    sources.has('__init__.py') &&
    parentsOf(path).every((each) => sources.has(`${each}/__init__.py`));
  const options = tests.some(isInTopPackage) ? ['--import-mode=importlib'] : [];
  return ['-m', 'pytest', ...options, ...(isDiscovered ? folder : tests)];
}

function unittestCommand(sources: Sources, tests: string[]): string[] | undefined {
  const cases = tests.filter((path) => TEST_CLASS.test(sources.get(path) ?? ''));
  return cases.length ? ['-m', 'unittest', ...cases] : undefined;
}

function scriptCommand(sources: Sources, notebooks: string[]): string[] {
  const paths = [...sources.keys()];
  const matches = (pattern: RegExp) => (path: string) => pattern.test(sources.get(path) ?? '');
  const imported = (path: string): boolean => {
    const name = baseName(path).slice(0, -3).replace(/\W/g, '.');
    return paths.some(matches(new RegExp(`^\\s*(from|import) [\\w.]*\\b${name}\\b`, 'm')));
  };
  const candidates = paths.filter((path) => baseName(path) !== '__init__.py');
  const script =
    paths.find((path) => MAIN_NAMES.includes(path)) ??
    paths.find(matches(MAIN_GUARD)) ??
    paths.find(
      (path) => depthOf(path) === depthOf(paths[0] ?? '') && MAIN_NAMES.includes(baseName(path)),
    ) ??
    notebooks
      .filter((path) => !path.includes('.ipynb_checkpoints/'))
      .sort((a, b) => depthOf(a) - depthOf(b) || a.localeCompare(b))[0] ??
    candidates.slice(0, 50).find((path) => !imported(path)) ??
    candidates[0] ??
    paths[0];
  if (!script)
    throw new Refusal('There is no Python file to run. Add one whose name ends in ".py".');

  // Run by its path, a module of a package could import nothing from that package.
  const [top] = parentsOf(script);
  const isInPackage =
    top !== undefined && sources.has(`${top}/__init__.py`) && /^[\w/]+\.py$/.test(script);
  const usesPackage = importsOf(sources.get(script) ?? '').some((module) =>
    ['', top].includes(module.split('.')[0]),
  );
  return isInPackage && usesPackage ? ['-m', script.slice(0, -3).replaceAll('/', '.')] : [script];
}
