import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '@/server/1-core/package';
import { FIRST_AND_LAST_PYTHON, py } from '@/server/testing/environment';
import { withoutAnnotations } from './python-annotations';
import { loadRuntime } from './runtime-bundle';

const { bootSource, greeting } = loadRuntime();
const sent: Record<string, string> = {
  ...JSON.parse(greeting.toString().split('\n')[2] ?? ''),
  'boot.py': bootSource,
};
const written = (name: string) => readFileSync(packagePath('runtime', name), 'utf8');

/** Python's own parser judges: the same tree on the same lines, and no syntax that 3.6 lacks. */
const JUDGE = py`
  import ast, json, sys

  class Stripper(ast.NodeTransformer):
      def generic_visit(self, node):
          if isinstance(node, ast.AnnAssign):
              node.annotation = ast.Name("object", ast.Load())
          for field in ("returns", "annotation") if not isinstance(node, ast.AnnAssign) else ():
              if hasattr(node, field):
                  setattr(node, field, None)
          return super().generic_visit(node)

  def outline(tree):
      return ast.dump(tree), [each.lineno for each in ast.walk(tree) if isinstance(each, ast.stmt)]

  for name, source, lowered in json.loads(sys.stdin.buffer.read()):
      try:
          oldest = {"feature_version": (3, 6)} if sys.version_info >= (3, 8) else {}
          tree = ast.parse(lowered, **oldest)
          if outline(tree) != outline(Stripper().visit(ast.parse(source))):
              print(name, "differs")
      except SyntaxError as error:
          print(name, "is too new at line", error.lineno)
`;

function problemsIn(python: string, files: string[][]) {
  return execFileSync(python, ['-c', JUDGE], { input: JSON.stringify(files), encoding: 'utf8' });
}

test.each(FIRST_AND_LAST_PYTHON)(
  'the runtime is sent as it was written, without annotations, in the syntax of 3.6: %s',
  (python) => {
    const files = Object.entries(sent).map(([name, lowered]) => [name, written(name), lowered]);
    const samples = {
      unusual: py`
        def pick(key: Callable[[int], "a, b"] = lambda x, y=1: x[1:], *rest: int) -> dict[
            str,  # By name.
            int,
        ]:
            self.table: dict[
                str, int
            ] = {
                key: "->",
            }
            count: int  # Comes later: def f(x: int)
            try:
                pass
            finally:
                pass
      `,
      newer: 'x = 1\nif y := x:\n    pass\n',
    };
    for (const [name, source] of Object.entries(samples))
      files.push([name, source, withoutAnnotations(source)]);
    expect(problemsIn(python, files)).toBe('newer is too new at line 2\n');
  },
);

test('only one module of the runtime asks for the version', () => {
  const asking = Object.keys(sent).filter((name) => sent[name]?.includes('version_info'));
  expect(asking.filter((name) => !name.includes('/versions/')).sort()).toEqual([
    // These two turn an older Python away before that module could load.
    'boot.py',
    'startup/sitecustomize.py',
  ]);
});
