import { z } from 'zod';
import type { ObjectGraph } from '@/lib/contract/objects';
import { renderObjects } from '@/lib/objects/render';
import { Refusal } from '@/lib/refusal';
import { keepEnds } from '@/lib/text';
import { defineTool } from './tool';

const MAX_TEXT_CHARS = 8000;

export const objectsTool = defineTool({
  name: 'objects',
  group: 'stepping',
  isReadOnly: true,
  description:
    "At pdb's stop: the variables and the objects that they lead to. One object has one id, " +
    'which shows what is shared and how things are linked.',
  args: z.object({
    expression: z
      .string()
      .min(1)
      .max(8000)
      .optional()
      .describe('Start from this, such as tree.left'),
  }),
  uses: ['debugger'],
  activity: () => 'Reading the objects',
  async run({ expression }, { workbench }) {
    const process = workbench.debugger.program.alive;
    const state = process?.describe();
    if (!process || state?.state !== 'paused')
      throw new Refusal('pdb is not paused. Set a breakpoint and continue to it first.');
    const { objects: graph, refusal = 'The objects could not be read at this stop.' } = expression
      ? await process.look({ kind: 'objects', expression, row: 0, column: 0 })
      : { objects: state.stop.objects };
    if (!graph) throw new Refusal(refusal);
    return {
      ok: true,
      text: keepEnds(renderObjects(graph), MAX_TEXT_CHARS),
      data: { variables: variablesInSight(graph), ...graph },
      // The stop's own step has the graph.
      logged: {},
    };
  },
});

/** The globals, and over them the innermost frame's own. */
function variablesInSight({ frames }: ObjectGraph): Record<string, string> {
  const inSight = frames.filter(({ depth }, at) => depth === 0 || at === frames.length - 1);
  return Object.fromEntries(
    inSight.flatMap(({ variables }) => variables.map(({ key, id }) => [key, id])),
  );
}
