import { describe, expect, test } from 'vitest';
import { OLDEST_AND_NEWEST, py } from '@/server/testing/environment';
import { notebookOf } from '@/server/testing/notebook';
import { useServer } from '@/server/testing/test-server';

const PATH = 'marks.ipynb';
const NOTEBOOK = notebookOf(
  { markdown: '# Marks\nThe mean of a class.' },
  '%matplotlib inline\n!pip install nothing\nmarks = [4, 6, 8]',
  'def mean(values):\n    return (sum(values)\n            % 100) / (len(values) - 1)',
  '%%bash\necho never',
  '%time result = mean(marks)\nresult',
  'assert result == 6',
);
const FIX = { path: PATH, start: 11, end: 11, code: '            % 100) / len(values)' };

describe.each(OLDEST_AND_NEWEST)('a notebook on %s', (_, flags) => {
  const server = useServer(flags);

  test('runs from top to bottom, and notes what it skips', async () => {
    const session = await server.host.program({ [PATH]: NOTEBOOK });
    const { output, crash } = (await session.act('eval')).data;
    expect(output.match(/marks.ipynb:\d+: skipped this \w+/g)).toEqual([
      'marks.ipynb:5: skipped this line',
      'marks.ipynb:6: skipped this line',
      'marks.ipynb:13: skipped this cell',
    ]);
    expect(output).toMatch(/^9\.0$/m);
    expect(output).toContain('    assert result == 6');
    expect(crash).toMatchObject({ file: PATH, line: 19 });
  });

  test('stops at a breakpoint in a cell, and is recorded', async () => {
    const session = await server.host.program({ [PATH]: NOTEBOOK });
    expect((await session.act('breakpoint', { path: PATH, line: 16 })).ok).toBe(true);
    expect((await session.resume()).data).toMatchObject({ file: PATH, line: 16 });
    expect((await session.pdb('step')).text).toContain('def mean(values):');
    expect((await session.pdb('p values')).text).toContain('[4, 6, 8]');
    expect((await session.pdb('list')).text).toMatch(/10\s+return \(sum\(values\)/);
    const { text } = await session.adi('record', 'step-into mean#1');
    expect(text).toContain('return (sum(values)');
    expect(text).toContain('9.0');
  });
});

describe('a notebook', () => {
  const server = useServer();
  const FIXED = NOTEBOOK.replace('(len(values) - 1)', 'len(values)');

  test('exports with a fix in that cell alone', async () => {
    const session = await server.host.program({ [PATH]: NOTEBOOK });
    expect(await session.read(PATH)).toMatch(/^# %% \[markdown\]\n# # Marks\n/);
    expect((await session.act('rewrite', FIX)).ok).toBe(true);
    expect((await session.act('eval')).data.solved).toBe(true);
    expect((await session.export('ipynb')).toString()).toBe(FIXED);
    const patch = (await session.export('patch')).toString();
    expect(patch.match(/^[-+] .*/gm)).toEqual([
      '-    "            % 100) / (len(values) - 1)"',
      '+    "            % 100) / len(values)"',
    ]);
  });

  test('is uploaded as it is, saved on Windows too', async () => {
    const saved = `\uFEFF${NOTEBOOK.replaceAll('\n', '\r\n')}`;
    const session = await server.host.program({ [PATH]: saved });
    await session.act('rewrite', FIX);
    expect((await session.act('eval')).data.solved).toBe(true);
    expect((await session.export('ipynb')).toString()).toBe(
      `\uFEFF${FIXED.replaceAll('\n', '\r\n')}`,
    );
  });

  test('is fixed by the built-in agent', async () => {
    const session = await server.host.program({
      [PATH]: notebookOf('def double(n):\n    return n + 2', 'assert double(5) == 10'),
    });
    const { run } = await session.post('/runs', { agent: 'builtin' });
    await expect
      .poll(async () => (await session.get(`/runs/${run}`)).state, { timeout: 120_000 })
      .not.toBe('running');
    expect(await session.read(PATH)).toContain('return n * 2');
  });

  test('stays JSON to the tools where it is only data', async () => {
    const session = await server.host.program({ [PATH]: NOTEBOOK, 'main.py': 'print(1)\n' });
    expect(await session.read(PATH)).toBe(NOTEBOOK);
  });

  test.each([
    [NOTEBOOK.replace('"language": "python"', '"language": "R"'), 'its language is R'],
    [notebookOf('x = 1', 'def broken(:'), 'line 4'],
  ])('that cannot run says why (%#)', async (json, cause) => {
    const session = await server.host.program({ [PATH]: json });
    expect((await session.act('eval')).text).toContain(cause);
  });

  test.each([NOTEBOOK.slice(0, 200), '{"worksheets": [], "nbformat": 3}', '<!DOCTYPE html>'])(
    'that is none is refused (%#)',
    async (json) => {
      await expect(server.host.program({ [PATH]: json })).rejects.toThrow(
        'marks.ipynb is no notebook of version 4',
      );
    },
  );

  test('imports its neighbours, and may await', async () => {
    const session = await server.host.program(
      {
        'work/helper.py': 'ANSWER = 42\n',
        'work/a.ipynb': notebookOf(py`
          import asyncio, helper
          await asyncio.sleep(0, helper.ANSWER)
        `),
      },
      { run: 'python work/a.ipynb' },
    );
    expect((await session.act('eval')).data).toMatchObject({ exitCode: 0, output: '42\n' });
  });
});
