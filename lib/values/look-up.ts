import type { ValueTree } from '../contract/debugger';

const STEP = /\.([\p{L}\p{N}_]+)|\[([^[\]]*)\]/uy;

/** The row of some variables that an expression such as `grid[r][0].name` means, if they have it. */
export function lookUp(expression: string, variables: ValueTree[]): ValueTree | undefined {
  // A recording has a class's attribute as a variable with a dotted name.
  let found = variables
    .filter(
      ({ name }) => expression.startsWith(name) && /^($|[.[])/.test(expression.slice(name.length)),
    )
    .sort((a, b) => b.name.length - a.name.length)[0];
  for (let at = found?.name.length ?? 0; found && at < expression.length;) {
    STEP.lastIndex = at;
    const [step, field, index = ''] = STEP.exec(expression) ?? [];
    if (!step) return undefined;
    const rows: ValueTree[] = found.children ?? [];
    const isSequence = /^[[(]/.test(found.text);
    const key = field ?? keyOf(index.trim(), variables);
    const fromEnd = isSequence && /^-\d+$/.test(key) ? rows.slice(Number(key)) : [];
    found =
      rows.find(({ name }) => name === key || (key.startsWith('__') && name.endsWith(key))) ??
      (fromEnd.length === -Number(key) && fromEnd.every(({ name }) => name)
        ? fromEnd[0]
        : undefined);
    at += step.length;
  }
  return found;
}

/** As a row is named: a literal as Python prints it, or a variable's value. */
function keyOf(index: string, variables: ValueTree[]): string {
  const [, name = index, sign, amount] = /^(.+?)\s*([-+])\s*(\d+)$/.exec(index) ?? [];
  const text = lookUp(name, variables)?.text;
  if (text === undefined) return index.replace(/^"([^'"\\]*)"$/, "'$1'");
  return sign ? String(Number(text) + Number(sign + amount)) : text;
}
