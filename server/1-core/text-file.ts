import { isUtf8 } from 'node:buffer';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import iconv from 'iconv-lite';
import { hunksBetween } from '@/lib/files/lines';
import { CELL_MARKER, isNotebook } from '@/lib/notebooks';
import { Refusal } from '@/lib/refusal';
import { EMPTY_NOTEBOOK, scriptOfNotebook, withScript } from './notebook-file';

const CODING_LINE = /^(?:[ \t\f]*(?:#.*)?(?:\r\n?|\n))?[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)/;
const LINE_END = /\r\n?|\n/g;

/** A file as it is shown and edited, and what it takes to write it back the way it was saved. */
export interface TextFile {
  /** With "\n" line ends and no BOM. */
  text: string;
  encoding: string;
  bom?: Buffer;
  lineEnds: string[];
  /** Set if `text` is the script of a notebook's cells. */
  notebookJson?: string;
}

/** As `decodeText`, but a notebook is the script of its cells. */
export function decodeFile(path: string, bytes: Buffer): TextFile | undefined {
  const file = decodeText(bytes);
  const text = file && isNotebook(path) ? scriptOfNotebook(file.text) : undefined;
  return file && text !== undefined ? { ...file, text, notebookJson: file.text } : file;
}

/** By Python's rule: a BOM, else a coding line, else UTF-8. Undefined for a binary file. */
export function decodeText(bytes: Buffer): TextFile | undefined {
  const marked = getBOMEncoding(bytes);
  const bom = marked ? iconv.encode('\uFEFF', marked) : undefined;
  const content = bytes.subarray(bom?.length);
  const encoding = marked ?? declaredEncoding(content.toString('latin1', 0, 1000)) ?? 'utf8';
  const raw = iconv.decode(content, encoding, { stripBOM: false });
  const faithful = isUtf8Name(encoding)
    ? isUtf8(content)
    : iconv.encode(raw, encoding).equals(content);
  // A file that breaks the rule is shown a byte at a time, so that it can be mended with no loss.
  const decoded = faithful ? raw : content.toString('latin1');
  if (decoded.includes('\0')) return undefined;
  return {
    text: normalizeLineEnds(decoded),
    encoding: faithful ? encoding : 'latin1',
    bom,
    lineEnds: decoded.match(LINE_END) ?? [],
  };
}

/** The bytes for `text`, in the encoding and with the line ends of the file that it replaces. */
export function encodeText(path: string, text: string, replaces?: TextFile): Buffer {
  const json = replaces?.notebookJson;
  // A notebook may also be given whole, as JSON.
  if (replaces && json !== undefined) {
    const whole =
      scriptOfNotebook(text) === undefined ? withScript(json, normalizeLineEnds(text)) : text;
    return encodeText(path, whole, { ...replaces, text: json, notebookJson: undefined });
  }
  if (isNotebook(path) && CELL_MARKER.test(text.split('\n', 1)[0] ?? ''))
    return Buffer.from(withScript(EMPTY_NOTEBOOK, text));
  const declared = replaces?.bom ? undefined : declaredEncoding(text.slice(0, 1000));
  const wasDeclared = replaces && declaredEncoding(replaces.text.slice(0, 1000));
  // Python reads a file by its coding line, so a change to that line changes the encoding.
  const encoding =
    replaces && (replaces.bom || declared === wasDeclared)
      ? replaces.encoding
      : (declared ?? 'utf8');
  const raw = (replaces ? withLineEnds(normalizeLineEnds(text), replaces) : text).toWellFormed();
  const bytes = iconv.encode(raw, encoding);
  if (!isUtf8Name(encoding) && iconv.decode(bytes, encoding, { stripBOM: false }) !== raw) {
    const character = [...raw].find(
      (each) => iconv.decode(iconv.encode(each, encoding), encoding) !== each,
    );
    throw new Refusal(
      `${path} is saved as ${encoding}, which has no "${character}". Remove that character, or make the first line "# coding: utf-8".`,
    );
  }
  return replaces?.bom ? Buffer.concat([replaces.bom, bytes]) : bytes;
}

export function normalizeLineEnds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

function isUtf8Name(encoding: string): boolean {
  return /^utf[-_]?8$/i.test(encoding);
}

function declaredEncoding(start: string): string | undefined {
  const name = CODING_LINE.exec(start)?.[1];
  // The last test rules out hex and base64, which iconv-lite also counts as encodings.
  const usable =
    name && iconv.encodingExists(name) && iconv.encode('#\n', name).toString() === '#\n';
  return usable ? name : undefined;
}

/** Lines that stay keep their own ending; new ones get that of the line before. */
function withLineEnds(text: string, { text: before, lineEnds }: TextFile): string {
  const [first = '\n'] = lineEnds;
  if (lineEnds.every((end) => end === first)) return text.replaceAll('\n', first);
  const lines = text.split('\n');
  let ends = lineEnds;
  for (const { after, removed, added } of hunksBetween(before.split('\n'), lines)) {
    const end = ends[removed ? after : after - 1] ?? first;
    ends = [
      ...ends.slice(0, after),
      ...Array<string>(added).fill(end),
      ...ends.slice(after + removed),
    ];
  }
  return lines
    .map((line, at) => (at < lines.length - 1 ? line + (ends[at] ?? first) : line))
    .join('');
}
