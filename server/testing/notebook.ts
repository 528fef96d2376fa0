/** A notebook as Jupyter saves it. A cell is its code, or `{markdown}`. */
export function notebookOf(...cells: (string | { markdown: string })[]) {
  const linesOf = (text: string) => text.replace(/\n$/, '').split(/(?<=\n)/);
  const saved = cells.map((cell, at) =>
    typeof cell === 'string'
      ? {
          cell_type: 'code',
          execution_count: at + 1,
          id: `cell-${at}`,
          metadata: { tags: ['kept'] },
          outputs: [{ name: 'stdout', output_type: 'stream', text: ['saved output\n'] }],
          source: linesOf(cell),
        }
      : { cell_type: 'markdown', id: `cell-${at}`, metadata: {}, source: linesOf(cell.markdown) },
  );
  const metadata = { kernelspec: { language: 'python', name: 'python3' } };
  return `${JSON.stringify({ cells: saved, metadata, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`;
}
