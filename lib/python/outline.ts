import { parser } from '@lezer/python';
import { countLeading } from '../bisect';

export interface PythonSymbol {
  name: string;
  kind: 'class' | 'function' | 'variable';
  line: number;
  column: number;
  lastLine: number;
  children: PythonSymbol[];
}

/** A module's classes and functions, and the names that it assigns at its top level. */
export function outlineOf(source: string): PythonSymbol[] {
  const starts = [0, ...Array.from(source.matchAll(/\n/g), ({ index }) => index + 1)];
  const lineAt = (offset: number): number =>
    countLeading(starts.length, (at) => (starts[at] ?? 0) <= offset);
  const top: PythonSymbol[] = [];
  const open: PythonSymbol[][] = [top];
  const assigned = new Set<string>();
  const KINDS: Record<string, PythonSymbol['kind']> = {
    ClassDefinition: 'class',
    FunctionDefinition: 'function',
  };
  parser.parse(source).iterate({
    enter({ name: type, node, to }) {
      const isAssignment = type === 'AssignStatement' && node.parent?.name === 'Script';
      const own = isAssignment ? node.firstChild : KINDS[type] && node.getChild('VariableName');
      const children: PythonSymbol[] = [];
      const name = own?.name === 'VariableName' && source.slice(own.from, own.to);
      if (own && name && !(isAssignment && assigned.has(name))) {
        if (isAssignment) assigned.add(name);
        const line = lineAt(own.from);
        const column = own.from - (starts[line - 1] ?? 0);
        open.at(-1)?.push({
          name,
          kind: KINDS[type] ?? 'variable',
          line,
          column,
          lastLine: lineAt(to - 1),
          children,
        });
      }
      if (KINDS[type]) open.push(children);
      // No definition stands inside an expression.
      return !type.endsWith('Expression');
    },
    leave: ({ name: type }) => void (KINDS[type] && open.pop()),
  });
  return top;
}
