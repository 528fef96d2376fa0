import { expect, test } from 'vitest';
import { parseAdiCommand } from './grammar';
import { birthplaceAmong, findCommand, pathOf, searchablePiece } from './questions';

test.each([
  ['-sin(x)/2', '-sin(x)/2'],
  ["'wait... with x=1'", "'wait... with x=1'"],
  ['[]', '[]'],
  ['[0, 1, 2, ...96 more, 99]', '[0, 1, 2'],
  ["{...3 more, 'tea': 5, ...2 more} (1 more changed)", "'tea': 5"],
  ["'the quick brown fo'...'zy dog' (len 300)", 'the quick brown'],
  ["...'ick brown fox ju'... (len 300)", 'brown fox'],
  ['x**2 + 12.5*alph...ta + 1', 'x**2 + 12.5*'],
  ['<Cart 7> with total=5, items=[1]', '<Cart 7>'],
  ['Order(...)', 'Order('],
  ['1234567890123...', undefined],
])('%s is searched for as %s', (shown, piece) => {
  expect(searchablePiece(shown)).toBe(piece);
});

test.each(['55', '"it\'s"', '`a`', ' a ', '--in', 'a\nb'])('find is given %j as it is', (text) => {
  const frame = 'my file.py:f#2';
  expect(parseAdiCommand(findCommand(text, frame))).toEqual({ name: 'find', text, frame });
});

test('a value is looked for outside the calls that were given it, or may have been', () => {
  const calls = [
    { frame: 'a#1', args: { n: '1' } },
    { frame: 'b#1', args: {}, unread: true as const },
    { frame: 'c#1', args: { rows: '[55]' } },
  ];
  expect(birthplaceAmong(calls, '55')).toBe('a#1');
  expect(birthplaceAmong(calls, '7')).toBe('c#1');
  expect(birthplaceAmong(calls.slice(1), '55')).toBeUndefined();
});

test('rows are named by their fields, keys and places', () => {
  const path = (...rows: [string, string][]) =>
    pathOf(
      rows.map(([name, text], at) => ({
        name,
        text,
        children: rows.slice(at + 1, at + 2).map(([name, text]) => ({ name, text })),
      })),
    );
  expect(path(['self', 'Cart()'], ['rows', "[{'a': 1}]"], ['0', "{'a': 1}"], ["'a'", '1'])).toBe(
    "self.rows[0]['a']",
  );
  expect(path(['counts', '{0: 5}'], ['0', '5'])).toBe('counts[0]');
  expect(path(['seen', '{5}'], ['0', '5'])).toBeUndefined();
  expect(path(['powers', '{x: 2}'], ['x', '2'])).toBeUndefined();
});
