import { changedPaths } from '@/lib/files/changes';
import { baseName, isWithin, parentsOf } from '@/lib/files/paths';
import { isPython } from '@/lib/notebooks';
import type { Revision } from '@/server/2-store/revision';
import { reach } from '../../collections';
import { asserts, isCollectable, isDoctest, isFixture, isHook, startsRunner } from './classify';
import { NameGraph } from './graph';
import { findHelpers, findScriptAssertions, type Fix } from './helpers';
import { locateTests, type TestLocations, type TestRun } from './locate';
import { moduleLevel, Modules, readModule, type Module } from './modules';
import type { Statement } from './statement';

const MAX_PARSED_CHANGES = 200;
const TEST_FOLDER = /(^|\/)(\w+_)?test(s|ing)?$/;

/** The parts of a revision that are its tests, with their helpers and their data. */
export class Tests {
  constructor(
    readonly files: Revision,
    private readonly modules: Modules,
    private readonly marked: ReadonlySet<Statement>,
    /** Whether a file holds only tests, their helpers or their data. */
    readonly isTestFile: (path: string) => boolean,
  ) {}

  readonly isTest = (statement: Statement): boolean => this.marked.has(statement);

  /** The parsed file, if it holds both tests and program code. */
  mixed(path: string): Module | undefined {
    const module = this.isTestFile(path) ? undefined : this.modules.byPath.get(path);
    return module?.statements.some(({ all }) => all.some(this.isTest)) ? module : undefined;
  }

  isTestLine(path: string, line: number): boolean {
    const { source = '', statements = [] } = this.mixed(path) ?? {};
    const lineAt = (offset: number): number => source.slice(0, offset).split('\n').length;
    const spans = statements.flatMap(({ all }) => all.filter(this.isTest));
    return (
      this.isTestFile(path) ||
      spans.some(({ from, to }) => lineAt(from) <= line && line <= lineAt(to))
    );
  }
}

interface Hints {
  /** Files that may hold tests which did not run, such as one that has since been emptied. */
  changed?: string[];
  /** The files before the reference solution. Whatever the solution changes is program code. */
  beforeFix?: Revision;
}

/** Starts from the tests that ran, and follows the names in them. */
export async function findTests(
  files: Revision,
  run: TestRun,
  { beforeFix, changed = beforeFix ? changedPaths(beforeFix, files) : [] }: Hints = {},
): Promise<Tests> {
  const modules = new Modules(files);
  const ran = locateTests(run, files, modules);
  const changedModules = changed.filter((path) => isPython(path)).slice(0, MAX_PARSED_CHANGES);
  const isConftest = (path: string): boolean => ran.usesPytest && baseName(path) === 'conftest.py';
  await modules.load(
    [...changedModules, ...(ran.script ? [ran.script] : [])],
    [...ran.names.keys(), ...ran.doctests, ...[...files.files.keys()].filter(isConftest)],
  );
  // A script that crashes before its runner starts reports no test.
  const entry = moduleLevel(modules.byPath.get(ran.script ?? '')?.statements ?? []);
  if (ran.script && !ran.names.has(ran.script) && entry.some(startsRunner))
    ran.names.set(ran.script, new Set());
  for (const path of ran.hasRunner ? changedModules : []) {
    const statements = modules.byPath.get(path)?.statements ?? [];
    const isUnrunTest = (each: Statement): boolean =>
      isCollectable(each) && asserts(each) && !statements.some(isUsing(each));
    if (!ran.names.has(path) && statements.some(isUnrunTest)) ran.names.set(path, new Set());
  }

  const graph = new NameGraph(modules);
  const seeds = seedsIn(modules, ran, isConftest);
  const mark = (fix?: Fix): Set<Statement> => {
    const all = new Set([...seeds, ...findScriptAssertions(modules, ran, seeds, run, fix)]);
    return findHelpers({ graph, modules, ran, run, seeds: all, fix });
  };
  const fix = beforeFix && (await findFix(graph, beforeFix, files, mark()));
  const marked = mark(fix);

  const isProgram = (unit: Statement): boolean =>
    !marked.has(unit) && (unit.defines.length > 0 || !unit.children.length) && !isInert(unit);
  const filesWith = (isWanted: (unit: Statement) => boolean): Set<string> =>
    new Set([...graph.units].flatMap(([unit, path]) => (isWanted(unit) ? path : [])));
  const programFiles = filesWith(isProgram);
  const testFiles = filesWith((unit) => marked.has(unit));
  /** Whether a file with unclassified code is a test file, because the program lives elsewhere. */
  const isSeparateTestFile = (path: string): boolean => {
    const testsOthers = [...marked].some(
      (unit) =>
        graph.fileOf(unit) === path &&
        graph.usedBy(unit).some((used) => graph.fileOf(used) !== path && !marked.has(used)),
    );
    const importsProgram = [...modules.importedBy(path)].some((each) => programFiles.has(each));
    return (
      (importsProgram && /(^|[_/])(test|check|spec)s?[_./]/.test(path)) ||
      (fix !== undefined && testsOthers && ran.names.has(path))
    );
  };
  const folders = new Set(
    [...ran.names.keys()].flatMap(parentsOf).filter((at) => TEST_FOLDER.test(at)),
  );
  const isMentioned = mentionsIn([...marked]);
  const programMentions = mentionsIn([...graph.units.keys()].filter(isProgram));

  return new Tests(files, modules, marked, (path) => {
    if (isConftest(path)) return true;
    if (testFiles.has(path) && !programFiles.has(path)) return true;
    if (fix?.paths.has(path)) return false;
    if ([...folders].some((folder) => isWithin(path, folder)) || ran.data.includes(path))
      return true;
    if (!isPython(path)) return isMentioned(path) && !programMentions(path);
    return testFiles.has(path)
      ? isSeparateTestFile(path)
      : ran.names.has(path) && !modules.byPath.has(path);
  });
}

function isUsing({ defines }: Statement): (other: Statement) => boolean {
  return ({ uses, isDefinition }) => isDefinition && defines.some((name) => uses.has(name));
}

function isInert({ kind, isDocstring }: Statement): boolean {
  return kind === 'PassStatement' || isDocstring;
}

function seedsIn(
  modules: Modules,
  ran: TestLocations,
  isConftest: (path: string) => boolean,
): Set<Statement> {
  const seeds = new Set<Statement>();
  for (const { path, statements } of modules.byPath.values()) {
    const names = ran.names.get(path);
    const units = moduleLevel(statements);
    for (const unit of units) {
      // A skipped or deleted test reports no result, but is still a test.
      const wouldRun =
        isCollectable(unit) &&
        (unit.kind === 'ClassDefinition' || ran.usesPytest) &&
        !units.some(isUsing(unit));
      const isTest =
        names &&
        (unit.defines.some((name) => names.has(name)) ||
          wouldRun ||
          isHook(unit) ||
          isFixture(unit));
      if (isTest || isConftest(path) || startsRunner(unit)) seeds.add(unit);
    }
    const hasDoctests =
      ran.doctests.has(path) || units.some(({ header }) => /\btestmod\b/.test(header));
    if (hasDoctests)
      for (const each of statements.flatMap(({ all }) => all))
        if (isDoctest(each) || each.defines[0] === '__test__') seeds.add(each);
  }
  return seeds;
}

/** Tests added along with the solution are not part of the fix, unless nothing else changed. */
async function findFix(
  graph: NameGraph,
  before: Revision,
  after: Revision,
  looksLikeTest: Set<Statement>,
): Promise<Fix> {
  const paths = changedPaths(before, after).filter((path) => after.files.has(path));
  const [added, withNewNames] = [new Set<Statement>(), new Set<Statement>()];
  for (const path of paths.filter((each) => isPython(each)).slice(0, MAX_PARSED_CHANGES)) {
    const { statements: old = [], source = '' } = (await readModule(before, path)) ?? {};
    const known = new Set(old.flatMap(({ all }) => all.map(({ canonical }) => canonical)));
    const words = new Set(source.match(/[\p{L}\d_]+/gu));
    for (const [unit, file] of graph.units) {
      if (file !== path) continue;
      for (const each of unit.all) if (!known.has(each.canonical)) added.add(each);
      if (unit.defines.length && unit.defines.every((name) => !words.has(name)))
        withNewNames.add(unit);
    }
  }
  const changed = [...added].filter(
    (unit) =>
      graph.units.has(unit) &&
      (unit.isDefinition || !unit.children.some((each) => added.has(each))),
  );
  const testFiles = new Set([...looksLikeTest].map((unit) => graph.fileOf(unit)));
  const programChanges = changed.filter(
    (unit) =>
      !looksLikeTest.has(unit) && !(withNewNames.has(unit) && testFiles.has(graph.fileOf(unit))),
  );
  const data = paths.filter((path) => !isPython(path));
  const units = new Set(programChanges.length ? programChanges : changed);
  const isOldData = (path: string): boolean => before.files.has(path) && !programChanges.length;
  return {
    units,
    added,
    related: new Set([...reach(units, graph.usedBy), ...reach(units, graph.usersOf)]),
    paths: new Set([...[...units].map((unit) => graph.fileOf(unit)), ...data.filter(isOldData)]),
  };
}

/** Whether a string in the statements may refer to a file, by its name, folder or extension. */
function mentionsIn(statements: Statement[]): (path: string) => boolean {
  const words = new Set(
    statements.flatMap(({ strings }) => strings).flatMap((text) => text.split(/["'/\\{}]/)),
  );
  return (path) => {
    const extension = /\.\w+$/.exec(path)?.[0] ?? '.';
    return [...path.split('/'), extension, `*${extension}`].some(
      (word) => word !== '.' && words.has(word),
    );
  };
}
