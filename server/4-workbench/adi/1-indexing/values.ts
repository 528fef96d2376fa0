import { inflateSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { showChange } from '@/lib/values/change';
import { decodeSnapshot } from '@/lib/values/decode';
import { show } from '@/lib/values/show';
import { atom, type Value } from '@/lib/values/value';
import { Column } from './column';
import { CHUNK_BYTES } from './journal';

const OPEN_CHUNKS = 8;
const DECODED_VALUES = 200;

/** No value. Every real reference is odd (a small integer) or not negative. */
export const NO_VALUE = -2;

/** A recording's values. They stay compressed, and only the ones that are shown are ever decoded. */
export class Values {
  /** Called when an object is shown by its fields because its repr has not been fetched yet. */
  onMissingRepr?: (value: number, object: number) => void;
  /** Keyed by value and object number. Null if the object has no usable repr. */
  private readonly reprs = new Map<string, string | null>();
  private readonly chunkOf = new Column();
  private readonly start = new Column();
  private readonly size = new Column();
  private readonly inflated = new LRUCache<number, Buffer>({ max: OPEN_CHUNKS });
  private readonly decoded = new LRUCache<number, Value>({ max: DECODED_VALUES });

  constructor(private readonly chunks: Buffer[]) {}

  get count(): number {
    return this.size.length;
  }

  /** Registers a value that lies in the newest chunk. */
  add(number: number, start: number, size: number): void {
    this.chunkOf.set(number, this.chunks.length - 1);
    this.start.set(number, start);
    this.size.set(number, size);
  }

  setRepr(value: number, object: number, text: string | null): void {
    this.reprs.set(`${value} ${object}`, text);
  }

  /** The numbers of the values that have reprs. */
  withReprs(): number[] {
    return [...new Set([...this.reprs.keys()].map((key) => parseInt(key)))];
  }

  /** Undefined if it has not been fetched. */
  reprOf(value: number, object: number): string | null | undefined {
    return this.reprs.get(`${value} ${object}`);
  }

  get(reference: number): Value {
    if (reference & 1) return atom(String(reference >> 1));
    const cached = this.decoded.get(reference);
    if (cached) return cached;
    const value = decodeSnapshot(this.snapshot(reference), (object) => {
      const text = this.reprOf(reference >> 1, object);
      if (text === undefined) this.onMissingRepr?.(reference >> 1, object);
      return text ?? undefined;
    });
    this.decoded.set(reference, value);
    return value;
  }

  show(reference: number, room?: number): string {
    return show(this.get(reference), room);
  }

  showChange(before: number, after: number, room?: number): string {
    return showChange(before === NO_VALUE ? undefined : this.get(before), this.get(after), room);
  }

  /** In bytes, of a value that is no small integer. */
  sizeOf(reference: number): number {
    return this.size.get(reference >> 1);
  }

  snapshot(reference: number): Buffer {
    const number = reference >> 1;
    const index = this.chunkOf.get(number);
    const compressed = this.chunks[index];
    if (!compressed) return Buffer.alloc(0);
    let chunk = this.inflated.get(index);
    if (!chunk)
      this.inflated.set(index, (chunk = inflateSync(compressed, { chunkSize: CHUNK_BYTES })));
    return chunk.subarray(this.start.get(number), this.start.get(number) + this.size.get(number));
  }
}
