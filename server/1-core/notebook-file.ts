import { createHash } from 'node:crypto';
import { findNodeAtLocation, parseTree, type Node } from 'jsonc-parser';
import { z } from 'zod';
import { hunksBetween, linesWithEnds } from '@/lib/files/lines';
import { cellsOf, scriptOf, type ScriptCell } from '@/lib/notebooks';

const notebook = z.object({
  nbformat_minor: z.int().catch(0),
  cells: z.array(
    z.object({
      cell_type: z.string().regex(/^\w+$/),
      source: z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(''))]),
    }),
  ),
});

export const EMPTY_NOTEBOOK =
  '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n';
/** From this version of the format on, a cell has an id. */
const MINOR_WITH_IDS = 5;

type Cell = Omit<ScriptCell, 'line'>;

function parse(json: string): { cells: Cell[]; hasIds: boolean } | undefined {
  try {
    const { cells, nbformat_minor: minor } = notebook.parse(JSON.parse(json));
    return {
      cells: cells.map(({ cell_type: kind, source }) => ({ kind, source })),
      hasIds: minor >= MINOR_WITH_IDS,
    };
  } catch {
    return undefined;
  }
}

/** Undefined if the JSON is no notebook. */
export function scriptOfNotebook(json: string): string | undefined {
  const cells = parse(json)?.cells;
  return cells && scriptOf(cells);
}

/** The notebook with the script's cells. All else stays as it is written, outputs included. */
export function withScript(json: string, script: string): string {
  const { cells: before = [], hasIds = false } = parse(json) ?? {};
  const after = cellsOf(script);
  const root = parseTree(json);
  const list = root && findNodeAtLocation(root, ['cells']);
  if (!list) return json;
  const nodes = list.children ?? [];
  const indent = /^\s*\{\s*\n([ \t]*)/.exec(json)?.[1];
  const textOf = ({ offset, length }: Node): string => json.slice(offset, offset + length);

  const cells = nodes.map(textOf);
  const keysOf = (all: Cell[]): string[] => all.map((cell) => scriptOf([cell]));
  const hunks = hunksBetween(keysOf(before), keysOf(after));
  for (const hunk of hunks.toReversed()) {
    let next = hunk.before;
    const written = after.slice(hunk.after, hunk.after + hunk.added).map((cell, at) => {
      const old = before.findIndex(
        ({ kind }, index) =>
          index >= next && index < hunk.before + hunk.removed && kind === cell.kind,
      );
      const node = nodes[old];
      const source = node && findNodeAtLocation(node, ['source']);
      if (!node || !source)
        return newCell(cell, hasIds && `${json.length} ${hunk.after + at}`, indent);
      next = old + 1;
      return (
        json.slice(node.offset, source.offset) +
        sourceLike(source, cell.source, textOf, indent) +
        json.slice(source.offset + source.length, node.offset + node.length)
      );
    });
    cells.splice(hunk.before, hunk.removed, ...written);
  }
  if (!hunks.length) return json;
  const end = list.offset + list.length;
  return json.slice(0, list.offset) + listLike(list, cells, textOf, indent, 1) + json.slice(end);
}

/** A list with these items, laid out as `old` is, or else at this depth. */
function listLike(
  old: Node,
  items: string[],
  textOf: (node: Node) => string,
  indent: string | undefined,
  depth: number,
): string {
  if (!items.length) return '[]';
  const [first, second] = old.children ?? [];
  const [text, lineAt] = [
    textOf(old),
    (level: number) => (indent === undefined ? '' : `\n${indent.repeat(level)}`),
  ];
  const opening = first ? text.slice(1, first.offset - old.offset) : lineAt(depth + 1);
  const closing = first ? (/\s*(?=\]$)/.exec(text.slice(-200))?.[0] ?? '') : lineAt(depth);
  const between =
    first && second
      ? text.slice(first.offset + first.length - old.offset, second.offset - old.offset)
      : `,${opening}`;
  return `[${opening}${items.join(between)}${closing}]`;
}

/** A line that stays keeps its escapes. */
function sourceLike(
  old: Node,
  source: string,
  textOf: (node: Node) => string,
  indent?: string,
): string {
  if (old.type === 'string') return JSON.stringify(source);
  const written = new Map(old.children?.map((line) => [line.value as string, textOf(line)]));
  const lines = linesWithEnds(source).map((line) => written.get(line) ?? JSON.stringify(line));
  return listLike(old, lines, textOf, indent, 3);
}

function newCell({ kind, source }: Cell, seed: string | false, indent?: string): string {
  const isCode = kind === 'code';
  const cell = {
    cell_type: kind,
    execution_count: isCode ? null : undefined,
    id: seed
      ? createHash('sha256').update(`${seed} ${source}`).digest('hex').slice(0, 8)
      : undefined,
    metadata: {},
    outputs: isCode ? [] : undefined,
    source: linesWithEnds(source),
  };
  return JSON.stringify(cell, undefined, indent).replaceAll('\n', `\n${indent?.repeat(2)}`);
}
