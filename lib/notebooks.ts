/** A notebook is shown, edited and numbered as a script in which this line starts each cell. */
export const CELL_MARKER = /^# %%(?: \[(\w+)\])?$/;

export function isNotebook(path: string): boolean {
  return path.endsWith('.ipynb');
}

/** Whether its text, as Sidestep shows it, is Python. */
export function isPython(path: string): boolean {
  return path.endsWith('.py') || isNotebook(path);
}

export interface ScriptCell {
  kind: string;
  /** Of its marker, from 1. It is 0 for lines that come before the first marker. */
  line: number;
  source: string;
}

// A line of a cell that looks like a marker gets one more space.
const LIKE_A_MARKER = /^# %%(?: \[\w+\])? *$/;

/** `runtime/sidestep_runtime/notebook/cells.py` counts the same lines. */
export function scriptOf(cells: Omit<ScriptCell, 'line'>[]): string {
  const lines = cells.flatMap(({ kind, source }) => [
    kind === 'code' ? '# %%' : `# %% [${kind}]`,
    ...source
      .split(/\r\n?|\n/)
      .map((line) => (kind === 'code' ? line : line ? `# ${line}` : '#'))
      .map((line) => (LIKE_A_MARKER.test(line) ? `${line} ` : line)),
  ]);
  return lines.map((line) => `${line}\n`).join('');
}

export function cellsOf(script: string): ScriptCell[] {
  const cells: { kind: string; line: number; lines: string[] }[] = [];
  const all = script ? script.replace(/\n$/, '').split('\n') : [];
  for (const [at, line] of all.entries()) {
    const marker = CELL_MARKER.exec(line);
    if (marker || !cells.length)
      cells.push({ kind: marker?.[1] ?? 'code', line: marker ? at + 1 : 0, lines: [] });
    if (!marker) cells.at(-1)?.lines.push(LIKE_A_MARKER.test(line) ? line.slice(0, -1) : line);
  }
  return cells.map(({ kind, line, lines }) => ({
    kind,
    line,
    source: lines.map((each) => (kind === 'code' ? each : each.replace(/^# ?/, ''))).join('\n'),
  }));
}
