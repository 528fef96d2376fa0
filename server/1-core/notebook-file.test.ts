import fc from 'fast-check';
import { expect, test } from 'vitest';
import { notebookOf } from '@/server/testing/notebook';
import { scriptOfNotebook, withScript } from './notebook-file';

const line = fc.constantFrom('x = 1', '', '# %%', '# %% [markdown]', '# %% ', '# é "q" \\', '#');
const source = fc.array(line, { maxLength: 4 }).map((lines) => lines.join('\n'));
const cells = fc.array(fc.oneof(source, fc.record({ markdown: source })), { maxLength: 5 });

test('a notebook stays as it is for its own script, and takes any other’s', () => {
  fc.assert(
    fc.property(cells, cells, (some, others) => {
      const [json, script] = [notebookOf(...some), scriptOfNotebook(notebookOf(...others))];
      expect(withScript(json, scriptOfNotebook(json))).toBe(json);
      const changed = withScript(json, script);
      expect(scriptOfNotebook(changed)).toBe(script);
      const ids = JSON.parse(changed).cells.map(({ id }) => id);
      expect(new Set(ids).size).toBe(others.length);
    }),
    { seed: 16, numRuns: 300 },
  );
});

test.each([
  ['as Jupyter saves it', (json) => json],
  ['with two spaces', (json) => JSON.stringify(JSON.parse(json), null, 2)],
  ['on one line', (json) => JSON.stringify(JSON.parse(json))],
  ['with escapes', (json) => json.replaceAll('é', '\\u00e9').replace('"nbformat"', '"x": 1.0, $&')],
])('a fix changes its own line alone, in a notebook %s', (_, save) => {
  const json = save(notebookOf({ markdown: '# Café' }, 'name = "é"\ntotal = 1\n', 'total'));
  const fixed = scriptOfNotebook(json).replace('total = 1', 'total = 2');
  expect(withScript(json, fixed)).toBe(json.replace('total = 1', 'total = 2'));
});
