import { z } from 'zod';
import { breakpoint, STOP_REASONS, type Stop, type ValueTree } from '@/lib/contract/debugger';
import { objectGraph } from '@/lib/contract/objects';
import { decodeSnapshot } from '@/lib/values/decode';
import { buildTrees } from '@/lib/values/tree';
import { figureReport } from '../outputs/collect';

// Each stop is stored, so this bounds the history as well as the pane.
const MAX_NODES = 400;
const MAX_CHILDREN = 50;

const name = z.string().max(2000);
const variable = z.object({
  name,
  value: z.string(),
  reprs: z.record(z.string(), z.string().max(5000)),
  failed: z.boolean().optional(),
});
const variables = z.array(variable).max(200);

function toTrees(list: z.infer<typeof variables>): ValueTree[] {
  const values = list.map((each) => ({
    ...each,
    value: decodeSnapshot(Buffer.from(each.value, 'base64'), (object) => each.reprs[object]),
  }));
  return buildTrees(values, MAX_NODES, MAX_CHILDREN).map((tree, at) =>
    list[at]?.failed ? { ...tree, failed: true } : tree,
  );
}

export const reportedValue = variable.transform((each) => toTrees([each])[0]);

export const reportedStop = z.object({
  reason: z.enum(STOP_REASONS),
  stack: z
    .array(
      z.object({
        file: name,
        line: z.int(),
        function: name,
        frame: name.nullable(),
        narrowed: name.nullable(),
        folded: z.int().optional(),
      }),
    )
    .max(200),
  test: name.nullable(),
  selected: z.int(),
  isSubprocess: z.boolean(),
  parameters: z.array(name).max(1000),
  locals: variables.transform(toTrees),
  globals: variables.transform(toTrees),
  watches: variables.transform(toTrees),
  objects: objectGraph.optional().catch(undefined),
}) satisfies z.ZodType<Stop>;

/** The messages that the runtime's debugger sends on its side channel. */
export const debuggerReport = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('prompt'),
    prompt: name,
    failed: z.boolean(),
    isNewCall: z.boolean(),
    stop: reportedStop,
    breakpoints: z.array(breakpoint).max(1000).nullable(),
  }),
  z.object({ type: z.literal('input'), waiting: z.boolean(), prompt: name }),
  z.object({ type: z.literal('pausing') }),
  z.object({ type: z.literal('listening'), host: name, port: z.int().min(1).max(65_535) }),
  figureReport,
  z.object({ type: z.literal('typed'), text: z.string() }),
  z.looseObject({ type: z.literal('answer'), question: z.int() }),
]);
