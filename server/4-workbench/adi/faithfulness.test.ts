import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FIRST_AND_LAST_PYTHON, py } from '@/server/testing/environment';
import { isBefore } from '@/server/testing/python-version';
import { useServer } from '@/server/testing/test-server';

const REFERENCE = readFileSync(
  new URL('../../testing/reference_tracer.py', import.meta.url),
  'utf8',
);
const FUNCTIONS = 3;

const number = fc.constantFrom(
  'a',
  'b',
  '0',
  '1',
  '3',
  '-7',
  '2.5',
  'True',
  '1.0',
  '2 ** 40',
  'len(xs)',
  'a % 5 + 1',
  'box.n',
);
const anything = fc.oneof(number, fc.constantFrom('None', "'é'", 's', '(a, b)', '[b]', "{'k': a}"));
const indent = (lines) => lines.map((line) => `    ${line}`);

/** Statements that rebind, alias and mutate, in a function that may call the ones before it. */
function block(callable, depth) {
  const simple = fc.oneof(
    number.map((value) => `a = ${value}`),
    number.map((value) => `b += ${value}`),
    anything.map((value) => `xs.append(${value})`),
    anything.map((value) => `alias[0] = ${value}`),
    anything.map((value) => `d[s] = ${value}`),
    anything.map((value) => `box.items[-1] = ${value}`),
    number.map((value) => `box.n = ${value}`),
    fc.constantFrom(
      'a, b = b, a',
      'alias = xs',
      'alias = list(xs)',
      'box.items = xs',
      'xs.reverse()',
      'd.pop(s, None)',
      "s = (s + 'q')[-3:]",
      'del xs[4:]',
      't = a',
      'print(a, xs, d, box)',
      'a = 6 // int(b)',
    ),
    ...Array.from({ length: callable }, (_, n) => fc.constant(`b = f${n}(b, alias, box)`)),
  );
  const inner = () => block(callable, depth - 1).map(indent);
  const compound = () =>
    fc.oneof(
      fc
        .tuple(number, inner(), inner())
        .map(([value, yes, no]) => [`if ${value} > b:`, ...yes, 'else:', ...no]),
      fc.tuple(fc.nat(3), inner()).map(([turns, body]) => [`for i in range(${turns}):`, ...body]),
      inner().map((body) => ['try:', ...body, 'except ZeroDivisionError:', '    a = -1']),
    );
  const statement = fc.oneof(
    { weight: 3, arbitrary: simple.map((line) => [line]) },
    ...(depth ? [compound()] : []),
  );
  return fc
    .array(statement, { minLength: depth === 2 ? 4 : 1, maxLength: depth === 2 ? 8 : 3 })
    .map((statements) => statements.flat());
}

const BOX =
  'from dataclasses import dataclass\n@dataclass\nclass Box:\n    n: int\n    items: list\n';
// Python 3.6 has no dataclasses. This repr is no plain function, so the recorder shows the fields.
const OLD_BOX = py`
  from functools import partialmethod
  class Box:
      def __init__(self, n, items):
          self.n, self.items = n, items
      __repr__ = partialmethod(lambda self: f"Box(n={self.n!r}, items={self.items!r})")
`;

const program = fc
  .tuple(...Array.from({ length: FUNCTIONS }, (_, n) => block(n, 2)))
  .map((bodies) =>
    [
      ...bodies.flatMap((body, n) => [
        `def f${n}(a, xs, box):`,
        ...indent(["b, s, d, alias = 1, '', {}, xs", ...body, 'return a']),
      ]),
      ...bodies.flatMap((_, n) => [
        'try:',
        `    print(f${n}(2, [1, 2], Box(0, [0])))`,
        'except ZeroDivisionError:',
        '    print("raised")',
      ]),
      '',
    ].join('\n'),
  );

describe.each(FIRST_AND_LAST_PYTHON)('on %s', (python) => {
  const server = useServer({ python });

  test('a recorded run prints what a plain one does, and has the values that a deep-copying tracer sees', async () => {
    const session = await server.host.program(
      { 'main.py': '', 'reference.py': REFERENCE },
      { run: 'python main.py' },
    );
    let compared = 0;
    const property = fc.asyncProperty(program, async (body) => {
      const code = (isBefore(server, 7) ? OLD_BOX : BOX) + body;
      await session.act('rewrite', { path: 'main.py', code });
      const plain = (await session.act('eval')).data;
      const reference = JSON.parse(
        (
          await session.act('shell', {
            command: 'python reference.py && cat reference.json && rm reference.json',
          })
        ).data.output,
      );
      await session.adi('record');
      const { recording } = (await session.events('recorded')).at(-1);
      expect(recording.result).toEqual({ exitCode: 0, failed: [], output: plain.output });

      for (const [name, calls] of Object.entries(reference)) {
        expect((await session.adi(`frames ${name}`)).data.count).toBe(calls.length);
        for (const [at, steps] of [...calls.entries()].slice(-2)) {
          const { data } = await session.adi(`step-into ${name}#${at + 1} --all`);
          expect(data.steps.map(({ line }) => line)).toEqual(steps.map(([line]) => line));
          let [shown, before] = [data.args, undefined];
          for (const [index, [, variables]] of steps.entries()) {
            const { changes } = data.steps[index];
            if (before)
              expect(Object.keys(changes).sort()).toEqual(
                Object.keys(variables)
                  .filter((each) => variables[each] !== before[each])
                  .sort(),
              );
            [shown, before] = [{ ...shown, ...changes }, variables];
            // A longer value is cut to the part that changed, which other tests cover.
            const short = Object.entries(variables).filter(([, text]) => text.length <= 100);
            expect(shown).toMatchObject(Object.fromEntries(short));
            compared += short.length;
          }
        }
      }
    });
    await fc.assert(property, { seed: 20, numRuns: 20, endOnFailure: true });
    expect(compared).toBeGreaterThan(2000);
  });
});
