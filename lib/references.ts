type Reference = { start: number; end: number } & (
  { path: string; line: number } | { frame: string }
);

const PATH = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_./-]{0,200}\.(?:py|ipynb)`;
const NAME = String.raw`[\p{L}_<][\p{L}\p{N}_.<>]{0,200}`;
const LIBRARY_PATH = String.raw`/[^\s"]{0,200}(?:/lib/python[\d.]*|-packages)/${PATH}`;
// Any other absolute path is outside the workspace, so it is left alone.
const REFERENCE = new RegExp(
  [
    String.raw`"(?<quoted>[^"/<\n][^"\n]{0,300}|${LIBRARY_PATH})", line (?<quotedLine>\d+)`,
    String.raw`(?<![\p{L}\p{N}_./-])(?<frame>(?:${PATH}:)?${NAME}#-?\d+)`,
    String.raw`(?<![\p{L}\p{N}_./-])(?<path>${PATH}|${LIBRARY_PATH})(?::(?<line>\d+)|\((?<pdbLine>\d+)\))`,
  ].join('|'),
  'gu',
);

/** Finds frame ids, and source locations as a traceback, pdb or a tool writes them. */
export function findReferences(text: string): Reference[] {
  return [...text.matchAll(REFERENCE)].map(({ 0: whole, index: start, groups = {} }) => {
    const range = { start, end: start + whole.length };
    if (groups.frame) return { ...range, frame: groups.frame };
    return {
      ...range,
      path: groups.quoted ?? groups.path ?? '',
      line: Number(groups.quotedLine ?? groups.line ?? groups.pdbLine),
    };
  });
}
