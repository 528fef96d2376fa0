import { z } from 'zod';
import { suspects, type Suspects } from '@/lib/contract/adi';
import { Refusal } from '@/lib/refusal';
import type { Revision } from '@/server/2-store/revision';
import { encodeFrame, FrameDecoder, type Frame } from '@/server/3-sandbox/framing';
import { StreamIndex } from '../1-indexing/stream-index';
import { TraceIndex } from '../1-indexing/trace-index';
import type { ObjectRepr } from './details';
import { excerptFacts, type ExcerptFacts } from './excerpt';
import { Recording, recordingFacts } from './recording';

const SIGNATURE = Buffer.from('sidestep-recording\n');

/** The header of each frame after the first. A chunk of the journal has an empty one. */
const part = z.discriminatedUnion('part', [
  z.object({ part: z.undefined().optional() }),
  z.object({ part: z.literal('calls') }),
  z.object({ part: z.literal('excerpt'), facts: excerptFacts, sizes: z.array(z.int().min(0)) }),
  z.object({
    part: z.literal('reprs'),
    excerpt: z.int(),
    spellings: z.array(z.tuple([z.int(), z.int(), z.string().nullable()])),
  }),
  z.object({ part: z.literal('suspects'), suspects }),
  z.object({ part: z.literal('look'), key: z.string() }),
  z.object({ part: z.literal('opened'), frame: z.string() }),
]);

/** The signature, a frame with the facts, then a frame for each compressed chunk. */
export function encodeRecording({ facts, index, stream }: Recording): Buffer {
  return Buffer.concat([
    SIGNATURE,
    encodeFrame(facts),
    ...index.chunks.map((chunk) => encodeFrame({}, chunk)),
    ...(stream?.stream ?? []).map((chunk) => encodeFrame({ part: 'calls' }, chunk)),
  ]);
}

/** Encodes the frames that are appended to the file as second runs fetch more detail. */
export const encodeAddition = {
  excerpt: (facts: ExcerptFacts, chunks: Buffer[]): Buffer =>
    encodeFrame(
      { part: 'excerpt', facts, sizes: chunks.map(({ length }) => length) },
      Buffer.concat(chunks),
    ),
  reprs: (excerpt: number, spellings: ObjectRepr[]): Buffer =>
    encodeFrame({ part: 'reprs', excerpt, spellings }),
  look: (key: string, answers: Buffer): Buffer => encodeFrame({ part: 'look', key }, answers),
  opened: (frame: string): Buffer => encodeFrame({ part: 'opened', frame }),
  suspects: (ranking: Suspects): Buffer => encodeFrame({ part: 'suspects', suspects: ranking }),
};

export async function decodeRecording(
  file: Buffer,
  revisionOf: (id: string) => Promise<Revision>,
): Promise<Recording> {
  try {
    const [first, ...frames]: Frame[] = [...new FrameDecoder(SIGNATURE, file.length).feed(file)];
    const facts = recordingFacts.parse(first?.header);
    const parts = frames.map(({ header, body }) => ({ ...part.parse(header), body }));
    const index = facts.callsFirst
      ? new StreamIndex(facts.extent.kind !== 'all')
      : new TraceIndex();
    const unlessKnown = (error: unknown): void => {
      if (facts.stopped !== 'damaged') throw error;
    };
    for (const { part: kind, body } of parts) {
      if (kind === undefined) await index.add(body).catch(unlessKnown);
      else if (kind === 'calls' && index instanceof StreamIndex)
        await index.addCalls(body).catch(unlessKnown);
    }
    const recording = new Recording(facts, index, await revisionOf(facts.revision));
    const { details } = recording;
    for (const each of parts) {
      if (each.part === 'reprs') details.addReprs(each.excerpt, each.spellings);
      else if (each.part === 'suspects') details.suspects = each.suspects;
      else if (each.part === 'look') details.addLook(each.key, Buffer.from(each.body));
      else if (each.part === 'opened') details.opened.add(each.frame);
      else if (each.part === 'excerpt') {
        let end = 0;
        const chunks = each.sizes.map((size) => each.body.subarray(end, (end += size)));
        await details.add(each.facts, chunks);
      }
    }
    return recording;
  } catch (cause) {
    if (cause instanceof Refusal) throw cause;
    throw new Refusal('That recording is damaged. Record again to replace it.', { cause });
  }
}
