import type { Turn } from '../../models/ask';
import type { Answer } from '../../models/call';
import type { Run } from '../run';
import { canEdit } from '../strategies';
import { investigate } from './investigate';

export const BUILTIN_METHOD = `builtin is no model, and reads no prompt. It runs the tests, ranks the lines by which tests ran them, reads the failing calls, in a large run follows the wrong value to its origin, and tries small edits of the top lines in a scratch copy. It offers a patch only if all tests pass.

It works from the tools' data, not their text. So editing a prompt or a result changes nothing for it, while editing a tool call does.`;

/** Replays the method over the results so far. It keeps no state, so it can be rewound as a model can. */
export async function answerWithoutModel(run: Run, { messages }: Turn): Promise<Answer> {
  const begin = () => investigate(run.session.workspace, canEdit(run.plan.strategy));
  let method = begin();
  let next = await method.next();
  for (const message of messages) {
    if (message.role !== 'assistant') continue;
    const result = run.results.get(message.calls[0]?.id ?? '');
    if (next.done) next = await (method = begin()).next();
    // A move that was interrupted, or edited into another tool's, is made again.
    else if (result?.tool === next.value.tool) next = await method.next(result);
  }
  const free = { inputTokens: 0, outputTokens: 0 };
  if (next.done) return { text: next.value, calls: [], ...free };
  const { text, tool, args } = next.value;
  return { text, calls: [{ id: '', tool, args }], ...free };
}
