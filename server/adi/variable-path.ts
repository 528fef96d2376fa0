import { didYouMean } from '@/lib/nearest';
import { Refusal } from '@/lib/refusal';
import { shorten } from '@/lib/text';
import { show } from '@/lib/values/show';
import { unwrap } from '@/lib/values/tree';
import type { Value } from '@/lib/values/value';
import { setsVariable, type FrameSteps } from './frame-steps';

const LINK = /\.[\p{L}\p{N}_]+|\[(?:-?\d+(?:\.\d+)?|None|True|False|'[^'\\]*'|"[^"\\]*")\]/gu;

/**
 * Splits `self.rows[0]` into a variable of a frame and the links from it. `known` is the name that
 * the frame has for it, which for a class attribute includes the first link.
 */
export function parseVariable(
  steps: FrameSteps,
  text: string,
): { variable: string; links: string[]; known: string } {
  const { names } = steps.index;
  const all = new Set<string>();
  for (const { tag, b } of steps.entries(-1, steps.count))
    if (setsVariable(tag)) all.add(names[b] ?? '');
  const [known] = [...all]
    .filter((each) => text.startsWith(each) && /^($|[.[])/.test(text.slice(each.length)))
    .sort((a, b) => b.length - a.length);
  if (!known) {
    const hint =
      didYouMean(text, all) || (all.size ? ` It has ${[...all].slice(0, 20).join(', ')}.` : '');
    const caveat = steps.isComplete ? '' : ' in the part of it that is on record';
    throw new Refusal(
      `${steps.recording.names.id(steps.frame)} has no variable "${shorten(text, 80)}"${caveat}.${hint}`,
    );
  }
  const [variable = ''] = known.split('.');
  const links = text.slice(variable.length).match(LINK) ?? [];
  if (variable + links.join('') !== text)
    throw new Refusal(
      `"${shorten(text, 80)}" is not a variable with fields and items, such as self.total, rows[0] or stock['tea'].`,
    );
  return { variable, links, known };
}

export function select(value: Value | undefined, links: string[]): Value | undefined {
  return links.reduce<Value | undefined>((holder, link) => {
    if (holder?.kind !== 'group') return undefined;
    const isField = link.startsWith('.');
    const wanted = isField ? link.slice(1) : link.slice(1, -1).replace(/^"([^']*)"$/, "'$1'");
    const { entries } = isField ? holder : unwrap(holder);
    const isKeyed = entries.some((entry) => 'key' in entry && entry.key !== undefined);
    const entry = isKeyed
      ? entries.find(
          (each) =>
            'key' in each &&
            (typeof each.key === 'object'
              ? !isField && show(each.key, 400)
              : isField && each.key) === wanted,
        )
      : !isField && !entries.some((each) => 'more' in each) && entries.at(Number(wanted));
    return entry && 'value' in entry ? entry.value : undefined;
  }, value);
}
