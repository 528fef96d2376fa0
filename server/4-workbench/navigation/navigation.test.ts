import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { py, SANDBOXES } from '@/server/testing/environment';
import { filesIn, PROJECTS } from '@/server/testing/projects';
import { useServer } from '@/server/testing/test-server';

const FILES = {
  'shop/__init__.py': 'from .cart import *\n',
  'shop/base.py': py`
    class Base:
        def total(self):
            return 0
  `,
  'shop/cart.py': py`
    from . import base as parent

    class Cart(parent.Base):
        def __init__(self):
            self.items = []

        def total(self):
            return super().total() + len(self.items)
  `,
  'main.py': py`
    import json
    from shop import Cart

    def show(anything, total):
        cart = Cart()
        print(cart.total(), anything.total(), total, "total")  # total
        return json.dumps([total for total in cart.items])

    show(Cart(), 1)
  `,
  'notes.md': 'The Total (net) is totally right.\n',
};

const placesIn = ({ files }) =>
  files.flatMap(({ path, matches }) =>
    matches.map(({ line, isByName }) => `${path}:${line}${isByName ? '?' : ''}`),
  );

async function navigator(session) {
  const { newest: revision } = await session.get('/head');
  const viewer = session.as(session.links.viewToken);
  const get = async (route, query) =>
    placesIn(await viewer.get(`/revisions/${revision}/${route}?${new URLSearchParams(query)}`));
  /** `^` in `marked` is where the cursor is. */
  const at = async (route, path, marked) => {
    const lines = (await session.read(path)).split('\n');
    const line = lines.findIndex((each) => each.includes(marked.replace('^', '')));
    const column = lines[line].indexOf(marked.replace('^', '')) + marked.indexOf('^');
    return get(route, { path, line: line + 1, column });
  };
  return { at, search: (query) => get('search', query) };
}

describe('navigation', () => {
  const server = useServer();

  test('a definition is found through scopes, imports, instances and base classes', async () => {
    const { at } = await navigator(await server.host.program(FILES));
    for (const [path, marked, places] of [
      ['main.py', 'cart = ^Cart', ['shop/cart.py:3']],
      ['main.py', 'cart.^total', ['shop/cart.py:7']],
      ['main.py', 'cart.^items', ['shop/cart.py:5']],
      ['main.py', ', ^total, "', ['main.py:4']],
      ['main.py', '[^total for', ['main.py:7']],
      ['main.py', 'from ^shop', ['shop/__init__.py:1']],
      ['main.py', 'anything.^total', ['shop/base.py:2?', 'shop/cart.py:7?']],
      ['main.py', '^print', []],
      ['shop/cart.py', 'super().^total', ['shop/base.py:2']],
      ['main.py', 'json.^dumps', [expect.stringMatching(/^\/.*json\/__init__.py:\d+$/)]],
    ])
      expect(await at('definitions', path, marked), marked).toEqual(places);
  });

  test('references leave out namesakes, strings and comments, and mark guesses', async () => {
    const { at } = await navigator(await server.host.program(FILES));
    expect(await at('references', 'shop/cart.py', 'def ^total')).toEqual([
      'shop/cart.py:7',
      'main.py:6',
      'main.py:6?',
    ]);
    expect(await at('references', 'main.py', ', ^total):')).toEqual(['main.py:4', 'main.py:6']);
  });

  test('search takes text as text, and has case, words, patterns and folders', async () => {
    const { search } = await navigator(await server.host.program(FILES));
    expect(await search({ text: 'total (NET)' })).toEqual(['notes.md:1']);
    expect(await search({ text: 'Total', case: true })).toEqual(['notes.md:1']);
    expect(await search({ text: 'tota', word: true })).toEqual([]);
    expect(await search({ text: 'total', within: 'shop, !cart.py' })).toEqual(['shop/base.py:2']);
    expect(await search({ text: '^class \\w+:', regex: true })).toEqual(['shop/base.py:1']);
    await expect(search({ text: 'total(', regex: true })).rejects.toThrow(/^4\d\d: .*regular/);
  });

  test('a puzzle’s hidden files are in no answer', async () => {
    const { puzzles } = await server.host.call('GET', '/puzzles');
    const session = await server.host.createSession({ puzzle: puzzles[0].id });
    const { search } = await navigator(session);
    const { files } = await session.get(`/revisions/${(await session.get('/head')).newest}`);
    const found = new Set((await search({ text: 'def ' })).map((each) => each.split(':')[0]));
    expect(found.size).toBeGreaterThan(1);
    expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining([...found]));
  });

  test.runIf(PROJECTS)('in marshmallow, a re-exported name leads to its class', async () => {
    const session = await server.host.program(await filesIn(join(PROJECTS, 'marshmallow')));
    const { at } = await navigator(session);
    const [place, ...others] = await at('definitions', 'tests/base.py', 'fields.^Email');
    const [path, line] = place.split(':');
    expect([path, others]).toEqual(['src/marshmallow/fields.py', []]);
    expect((await session.read(path)).split('\n')[line - 1]).toBe('class Email(String):');
    const uses = await at('references', path, 'class ^Email');
    expect(uses).toContainEqual(expect.stringMatching(/^tests\/base.py:\d+$/));
    // It has a class of the same name.
    expect(uses.join()).not.toContain('validate.py');
  });
});

describe.each(SANDBOXES)('library source on %s', (_, flags) => {
  const server = useServer(flags);

  test('opens read-only and takes a breakpoint, and no other file opens', async () => {
    const session = await server.host.program('import json\nprint(json.dumps([1]))\n');
    const read = (path) =>
      session.api.request('GET', `${session.path}/library?${new URLSearchParams({ path })}`);
    const { path, text: content } = (await read('json/__init__.py')).body;
    const line = content.split('\n').findLastIndex((each) => each.includes('if (not skipkeys'));
    await session.act('breakpoint', { path, line: line + 1 });
    expect((await session.resume()).data).toMatchObject({ state: 'paused', file: path });
    expect((await session.pdb('p obj')).text).toContain('[1]');
    expect((await session.act('rewrite', { path, code: '' })).ok).toBe(false);

    const { text } = await session.pdb('p __import__("os").path.abspath("main.py")');
    for (const other of [/'(.*)'/.exec(text)[1], 'main.py', '../../../etc/hostname', 'json'])
      expect((await read(other)).status, other).toBe(404);
  });
});
