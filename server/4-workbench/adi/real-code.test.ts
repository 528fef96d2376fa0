import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runToEnd } from '@/server/testing/agent-server';
import { treatRunsAsLarge } from '@/server/testing/budget';
import { py } from '@/server/testing/environment';
import { filesIn, PROJECTS } from '@/server/testing/projects';
import { useServer } from '@/server/testing/test-server';

// Compiling SymPy and running a suite several times take a while on a busy machine.
describe.runIf(PROJECTS)('recording real projects', { timeout: 400_000 }, () => {
  const server = useServer({ python: join(PROJECTS ?? '', 'python') });

  async function withBug(project, run, path, right, wrong) {
    const files = await filesIn(join(PROJECTS, project));
    const source = Buffer.from(files[path].base64, 'base64').toString();
    expect(source.split(right)).toHaveLength(2);
    const session = await server.host.program(
      { ...files, [path]: source.replace(right, wrong) },
      { run },
    );
    return { session, line: source.split(right)[0].split('\n').length };
  }

  test("marshmallow's whole suite narrows to the failing test, and all tests rank the faulty line", async () => {
    const path = 'src/marshmallow/utils.py';
    const right =
      'ljust(6, "0")\n    kw = {k: int(v) for k, v in kw.items() if v is not None}\n    return dt.time(';
    const { session, line } = await withBug(
      'marshmallow',
      'PYTHONPATH=src python -m pytest',
      path,
      right,
      right.replace('6', '5'),
    );
    const { text } = await session.adi('call-tree');
    expect(text).toMatch(
      /holds only the test \S*time_field_deserialization.*The test failed, after \d+ others/,
    );
    const { data } = await session.adi('step-into from_iso_time#-1');
    expect(data.steps.map((step) => step.line)).toContain(line);
    expect(data.diverged).toBe(false);
    const ranking = (await session.adi('suspects')).data;
    expect(ranking).toMatchObject({ isPartial: false });
    expect(ranking.passing).toBeGreaterThan(1000);
    expect(JSON.stringify(ranking.suspects)).not.toContain('__repr__');
    expect(ranking.suspects.slice(0, 20)).toContainEqual(
      expect.objectContaining({ file: path, line }),
    );
  });

  test.runIf(process.env.SIDESTEP_TEST_SLOW)(
    'builtin starts from the failing test of SymPy, and fixes a wrong operator',
    async () => {
      const path = 'sympy/functions/elementary/hyperbolic.py';
      const run =
        'python -m pytest sympy/functions/elementary/tests/test_hyperbolic.py -k "test_derivs or test_sinh_expansion"';
      const right = 'return 1/sqrt(self.args[0]**2 + 1)';
      const { session } = await withBug('sympy', run, path, right, right.replace('+', '-'));
      expect((await runToEnd(session, {}, 300_000)).state).toBe('solved');
      expect(await session.read(path)).toContain(right);
    },
  );

  test("SymPy's own runner narrows to its failing test", async () => {
    const session = await server.host.program(
      {
        ...(await filesIn(join(PROJECTS, 'sympy'))),
        // The source archive leaves this script out.
        'bin/test':
          'import sys\nsys.path.insert(0, ".")\nimport sympy\nsys.exit(not sympy.test(*sys.argv[1:]))\n',
        'sympy/core/tests/test_planted.py':
          'from sympy.abc import x, y\ndef test_fine():\n    x * x\ndef test_product():\n    product = x * y\n    assert product == x\n',
      },
      { run: 'bin/test sympy/core/tests/test_planted.py' },
    );
    const { data, text } = await session.adi('call-tree');
    expect(text).toMatch(/holds only the test \S*test_product/);
    expect(data.roots).toContainEqual(
      expect.objectContaining({ label: 'test_product#1', failing: true }),
    );
    expect((await session.adi('step-into test_product')).data).toMatchObject({
      steps: [{ changes: { product: 'x*y' } }, {}],
      diverged: false,
    });
  });

  test.each(['small', 'large'])(
    'in a %s run, Django models spell themselves and a QuerySet stays lazy',
    async (size) => {
      if (size === 'large') treatRunsAsLarge();
      const session = await server.host.program(
        {
          'settings.py':
            'SECRET_KEY = "test"\nINSTALLED_APPS = ["shop"]\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}\n',
          'manage.py':
            'from django.core.management import execute_from_command_line\nexecute_from_command_line()\n',
          'shop/__init__.py': '',
          'shop/models.py': py`
          from django.db import models
          class Book(models.Model):
              title = models.TextField()
              def __str__(self):
                  return self.title
        `,
          'shop/tests.py': py`
          from django.test import TestCase
          from .models import Book
          class Shelf(TestCase):
              def test_count(self):
                  book = Book.objects.create(title="Emma")
                  with self.assertNumQueries(0):
                      books = Book.objects.all()
                  self.assertEqual(len(books), 2)
        `,
        },
        { run: 'python manage.py test --settings settings' },
      );
      const { data } = await session.adi('step-into test_count');
      expect(data).toMatchObject({ raised: "AssertionError('1 != 2')", diverged: false });
      expect(
        data.steps.flatMap(({ changes }) => [changes.book, changes.books]).filter(Boolean),
      ).toEqual(['<Book: Emma>', '<QuerySet of Book, not evaluated>', '<QuerySet [<Book: Emma>]>']);
    },
  );
});
