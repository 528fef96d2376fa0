import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import type {
  BenchmarkRequest,
  DatasetSummary,
  InstanceDetails,
  InstanceListing,
} from '@/lib/contract/benchmarks';
import { didYouMean } from '@/lib/did-you-mean';
import { Refusal } from '@/lib/refusal';
import { shorten } from '@/lib/text';
import { exclusively } from '@/server/1-core/async';
import type { Reporter } from '../../install/reporter';
import { readAiderCheckout } from './aider-checkout';
import { Dataset, summaryOf, type Search } from './dataset';
import { Hub, UnknownDataset, type HubSettings } from './hub';
import { readJsonFile } from './json-file';
import type { SourceRow } from './source';
import { WELL_KNOWN } from './well-known';

const HUB_NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?::(\w+))?$/;
const DATA_FILE = /\.(json|jsonl|parquet)$/i;
const KEPT_IN_MEMORY = 3;

/** Finds a data set by its name on Hugging Face, or by its path. */
export class Datasets {
  private readonly hub: Hub;
  private readonly loaded = new LRUCache<string, Dataset>({ max: KEPT_IN_MEMORY });
  private readonly locks = new Map<string, Mutex>();

  constructor(dataDir: string, hub: HubSettings) {
    this.hub = new Hub(join(dataDir, 'datasets'), hub);
  }

  async suggestions(): Promise<DatasetSummary[]> {
    const cached = await this.hub.cachedNames();
    return [...new Set([...WELL_KNOWN.keys(), ...cached])].map((name) => ({
      name,
      title: WELL_KNOWN.get(name) ?? name,
      isCached: cached.includes(name),
    }));
  }

  async list(
    { dataset, ...search }: { dataset: string } & Search,
    reporter: Partial<Reporter> = {},
  ): Promise<InstanceListing> {
    return (await this.open(dataset, reporter)).list(search);
  }

  async details(
    { dataset, id }: BenchmarkRequest,
    reporter: Partial<Reporter> = {},
  ): Promise<InstanceDetails> {
    const entry = (await this.open(dataset, reporter)).find(id);
    const { kind, issue, image } = entry;
    const other = kind.defaultTests === 'hidden' ? 'shown' : 'hidden';
    return {
      ...summaryOf(entry),
      kind: kind.name,
      issue,
      image,
      tests: [kind.defaultTests, other],
    };
  }

  async open(given: string, reporter: Partial<Reporter>): Promise<Dataset> {
    const path = resolve(given.replace(/^~(?=\/|$)/, homedir));
    const status = await stat(path).catch(() => undefined);
    if (status?.isDirectory()) return Dataset.read(basename(path), readAiderCheckout(path));
    if (status?.isFile() && DATA_FILE.test(path)) {
      const rows = /\.parquet$/i.test(path) ? parquetRows([path]) : readJsonFile(path);
      const version = [path, status.size, status.mtimeMs, status.ctimeMs].join();
      return this.once(path, version, reporter, () => Dataset.read(basename(path), rows));
    }
    if (status) throw new Refusal(`${path} is not a .json, .jsonl or .parquet file.`);

    const [, name, split] = (!DATA_FILE.test(given) && HUB_NAME.exec(given)) || [];
    if (name) return this.once(name, given, reporter, () => this.fromHub(name, split, reporter));
    throw new Refusal(
      `The server has no file or folder ${shorten(path, 300)}, and a name on Hugging Face is like OWNER/NAME.${await this.nearest(given)}`,
    );
  }

  private async fromHub(name: string, split: string | undefined, reporter: Partial<Reporter>) {
    try {
      const { files, otherSplits } = await this.hub.files(name, split, reporter);
      const advice = otherSplits.length
        ? ` For another of its splits (${shorten(otherSplits.join(', '), 200)}), give ${name}:${otherSplits[0]}.`
        : '';
      reporter.step?.(`Reading ${name}`);
      return await Dataset.read(split ? `${name}:${split}` : name, parquetRows(files), advice);
    } catch (error) {
      if (!(error instanceof UnknownDataset)) throw error;
      throw new Refusal(error.message + (await this.nearest(name)));
    }
  }

  private async nearest(given: string): Promise<string> {
    const names = (await this.suggestions()).map(({ name }) => name);
    return didYouMean(
      given,
      names.filter((name) => name !== given),
      (name) => [name, basename(name)],
    );
  }

  /** Callers who come for the same source at once wait for the first, and can each give up. */
  private once(
    source: string,
    version: string,
    { signal }: Partial<Reporter>,
    read: () => Promise<Dataset>,
  ): Promise<Dataset> {
    const lock = this.locks.get(source) ?? new Mutex();
    this.locks.set(source, lock);
    const load = async (): Promise<Dataset> => {
      const dataset = this.loaded.get(version) ?? (await read());
      this.loaded.set(version, dataset);
      return dataset;
    };
    return exclusively(lock, load, signal);
  }
}

async function* parquetRows(files: string[]): AsyncGenerator<SourceRow> {
  // Its decompressors compile WebAssembly as they load, which would slow every start.
  const { readParquetFile } = await import('./parquet-file');
  for (const file of files) yield* readParquetFile(file);
}
