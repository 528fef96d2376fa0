import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readProject } from '@/server/8-features/uploads/folder';
import { FIRST_AND_LAST_PYTHON, py } from '@/server/testing/environment';
import { PROJECTS } from '@/server/testing/projects';
import { useServer } from '@/server/testing/test-server';

describe.each(FIRST_AND_LAST_PYTHON)('on %s', (python) => {
  const server = useServer({ python });

  test('python -c runs as in Python, and pdb and the recorder see its code', async () => {
    const code =
      'import sys, lib\nprint(sys.argv, repr(sys.path[0]), "__file__" in globals())\nlib.half(3)';
    const run = `python -c '${code}' x`;
    const session = await server.host.program(
      { 'lib.py': 'def half(n):\n    return n / 0\n' },
      { run },
    );
    const { output, crash } = (await session.act('eval')).data;
    expect(output).toContain("['-c', 'x'] '' False\n");
    expect(output.match(/File "[^"]*"/g)).toEqual(['File "<command>"', 'File "lib.py"']);
    expect(crash).toMatchObject({ file: 'lib.py', line: 2 });
    expect((await session.pdb('restart', 'next')).text).toMatch(/<command>\(2\).*\n-> print\(sys/);
    expect((await session.adi(`record ${run}`)).text).toMatch(/<module>[^]*half#1/);
  });

  test('pytest that a script starts is observed and narrowed, without the tests that a test runs', async () => {
    const tests = py`
      import unittest

      def test_a():
          assert False

      def test_a_runner():
          unittest.FunctionTestCase(lambda: 1 / 0).run(unittest.TestResult())
    `;
    const main = 'import sys, pytest\nsys.exit(pytest.main(["-q", *sys.argv[1:]]))\n';
    const session = await server.host.program(
      { 'test_x.py': tests, 'run.py': main },
      { run: 'python run.py' },
    );
    const first = { 'test_x.py::test_a': 'failed' };
    expect(await session.outcomes()).toEqual({ ...first, 'test_x.py::test_a_runner': 'passed' });
    expect(await session.outcomes({ test: 'test_x.py::test_a' })).toEqual(first);
  });
});

describe.runIf(PROJECTS)('on real projects', () => {
  const server = useServer({ python: join(PROJECTS ?? '', 'python') });

  const SHOP = {
    'settings.py': py`
      SECRET_KEY = "test"
      INSTALLED_APPS = ["shop"]
      DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
    `,
    'manage.py': py`
      from django.core.management import execute_from_command_line
      execute_from_command_line()
    `,
    'tests/runtests.py': py`
      import sys
      from django.core.management import execute_from_command_line
      sys.path.insert(0, ".")
      execute_from_command_line(["runtests", "test", *sys.argv[1:]])
    `,
    'shop/__init__.py': '',
    'shop/tests.py': py`
      from django.test import SimpleTestCase, TestCase

      class Stored(TestCase):
          def test_sum(self):
              self.assertEqual(1, 2)

          def test_sum_again(self):
              pass

      class Unready(SimpleTestCase):
          def _pre_setup(self):
              raise KeyError("fixture")

          def test_never(self):
              pass
    `,
  };

  test.each([
    'python manage.py test --settings settings --parallel 2',
    './tests/runtests.py --verbosity 2 --settings=settings --parallel 1 shop',
  ])('%s', async (run) => {
    const session = await server.host.program(SHOP, { run });
    const first = { 'shop.tests.Stored.test_sum': 'failed' };
    expect(await session.outcomes()).toEqual({
      ...first,
      'shop.tests.Stored.test_sum_again': 'passed',
      'shop.tests.Unready.test_never': 'error',
    });
    expect(await session.outcomes({ test: 'shop.tests.Stored.test_sum' })).toEqual(first);
    expect((await session.pdb('restart')).text).toContain('test_sum()');
  });

  test("SymPy's bin/test", async () => {
    const { files } = await readProject(join(PROJECTS, 'sympy'), true);
    const needed = [...files].filter(([path]) => /^sympy\/(?!.*\/tests\/).*\.py$/.test(path));
    const path = 'sympy/core/tests/test_planted.py';
    const session = await server.host.program(
      {
        ...Object.fromEntries(needed.map(([name, content]) => [name, content.toString()])),
        // The source archive leaves this script out.
        'bin/test': py`
          import sys
          sys.path.insert(0, ".")
          import sympy
          paths = [arg for arg in sys.argv[1:] if not arg.startswith("-")]
          sys.exit(not sympy.test(*paths))
        `,
        [path]: py`
          from sympy.abc import x
          from sympy.testing.pytest import XFAIL

          def test_sum():
              assert x + x == x

          def test_sum_again():
              assert x + x == 2 * x

          def test_raises():
              x.nothing

          @XFAIL
          def test_known():
              assert False
        `,
        'sympy/core/tests/test_unloadable.py': 'import nothing\n',
      },
      { run: "PYTHONWARNINGS='ignore::UserWarning' bin/test -C --verbose sympy/core" },
    );
    expect(await session.outcomes()).toEqual({
      [`${path}::test_sum`]: 'failed',
      [`${path}::test_sum_again`]: 'passed',
      [`${path}::test_raises`]: 'error',
      [`${path}::test_known`]: 'skipped',
      'sympy/core/tests/test_unloadable.py': 'error',
    });
    expect((await session.act('eval', { test: `${path}::test_sum` })).data.tests).toMatchObject([
      { outcome: 'failed', file: path, line: 5 },
    ]);
  });
});
