import { createWriteStream, existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { messageOf, Refusal } from '@/lib/refusal';
import { formatBytes } from '@/lib/text';
import { whenWhole } from '@/server/1-core/whole-file';
import { storageFault } from '@/server/2-store/faults';
import type { Reporter } from '../../install/reporter';

/** The branch on which the Hub keeps a Parquet copy of a data set that has another format. */
const CONVERTED = 'refs/convert/parquet';
/** `data/test-00000-of-00002.parquet`, `test.parquet`, or the copy's `default/test/0000.parquet`. */
const SHARD = /(?:^|\/)([A-Za-z]\w*)(?:-\d+-of-\d+[^/]*|\/\d+)?\.parquet$/;
const DEFAULT_SPLITS = ['test', 'train'];
const INDEX_FILE = 'index.json';

export interface HubSettings {
  endpoint: string;
  token?: string;
}

const description = z.object({
  sha: z.string(),
  siblings: z.array(z.object({ rfilename: z.string() })),
});

/** A commit of a data set, and the paths of each split's files. */
interface Index {
  commit: string;
  splits: Record<string, string[]>;
}

/**
 * Downloads data sets from Hugging Face into a folder. What is there is used with no request, so it
 * works offline, and a comparison that is resumed sees the same rows.
 */
export class Hub {
  constructor(
    private readonly folder: string,
    private readonly settings: HubSettings,
  ) {}

  async cachedNames(): Promise<string[]> {
    const names = existsSync(this.folder) ? await readdir(this.folder) : [];
    return names
      .filter((name) => existsSync(join(this.folder, name, INDEX_FILE)))
      .map((name) => name.replace('+', '/'));
  }

  /** The split's Parquet files on this machine. Two calls for one name must not overlap. */
  async files(name: string, wanted: string | undefined, reporter: Partial<Reporter>) {
    const folder = join(this.folder, name.replace('/', '+'));
    const indexFile = join(folder, INDEX_FILE);
    const isKnown = existsSync(indexFile);
    const index = isKnown
      ? (JSON.parse(await readFile(indexFile, 'utf8')) as Index)
      : await this.fetchIndex(name, reporter);
    const splits = Object.keys(index.splits);
    const split = wanted ?? [...DEFAULT_SPLITS, ...splits].find((each) => splits.includes(each));
    if (split === undefined || !splits.includes(split))
      throw new Refusal(`${name} has no split "${split}". It has ${splits.join(', ')}.`);

    const files = [];
    const paths = index.splits[split] ?? [];
    for (const [at, path] of paths.entries()) {
      const file = join(folder, index.commit.replace(/\W/g, ''), `${split}-${at}.parquet`);
      const route = `datasets/${name}/resolve/${index.commit}/${encodeURI(path)}`;
      const label = paths.length > 1 ? `${name}, file ${at + 1} of ${paths.length}` : name;
      if (!existsSync(file))
        await download(await this.request(name, route, reporter), file, label, reporter);
      files.push(file);
    }
    if (!isKnown) await whenWhole(indexFile, (draft) => writeFile(draft, JSON.stringify(index)));
    return { files, otherSplits: splits.filter((each) => each !== split) };
  }

  private async fetchIndex(name: string, reporter: Partial<Reporter>): Promise<Index> {
    reporter.step?.(`Looking up ${name}`);
    for (const revision of ['', `/revision/${encodeURIComponent(CONVERTED)}`]) {
      const response = await this.request(name, `api/datasets/${name}${revision}`, reporter);
      const { data } = description.safeParse(await response.json().catch(() => undefined));
      if (!data) throw new Refusal(`${this.host} does not answer as the Hugging Face Hub does.`);
      const splits = new Map<string, string[]>();
      for (const path of data.siblings.map(({ rfilename }) => rfilename).sort()) {
        const split = SHARD.exec(path)?.[1];
        if (split) splits.set(split, [...(splits.get(split) ?? []), path]);
      }
      if (splits.size) return { commit: data.sha, splits: Object.fromEntries(splits) };
    }
    throw new Refusal(`${name} has no Parquet files. Download it, and give the file's path.`);
  }

  private async request(name: string, route: string, { signal }: Partial<Reporter>) {
    const { endpoint, token } = this.settings;
    // fetch drops the token when it is redirected to the host that stores the files.
    const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
    if (!URL.canParse(endpoint))
      throw new Refusal('HF_ENDPOINT must be an address such as https://mirror.example.org.');
    const url = `${endpoint.replace(/\/+$/, '')}/${route}`;
    const response = await fetch(url, { headers, signal }).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw new Refusal(
        `${name} has not been downloaded, and ${this.host} cannot be reached (${causeOf(error)}). HF_ENDPOINT can name a mirror, and a file's path works offline.`,
      );
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const access = token ? 'HF_TOKEN does not give access to it' : 'HF_TOKEN is not set';
    if (response.headers.get('X-Error-Code') === 'GatedRepo')
      throw new Refusal(`${name} is gated, and ${access}. Accept its terms at ${this.host}.`);
    if ([401, 403, 404].includes(response.status))
      throw new UnknownDataset(
        `${this.host} has no data set ${name}, or it is private and ${access}.`,
      );
    throw new Refusal(`${this.host} answered ${response.status} for ${name}. Try again later.`);
  }

  /** Without any password that the address holds. */
  private get host(): string {
    return new URL(this.settings.endpoint).host;
  }
}

export class UnknownDataset extends Refusal {}

async function download(
  response: Response,
  file: string,
  label: string,
  { step, signal }: Partial<Reporter>,
): Promise<void> {
  const size = Number(response.headers.get('Content-Length'));
  async function* counted(): AsyncGenerator<Uint8Array> {
    let done = 0;
    for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
      done += chunk.length;
      step?.(`Downloading ${label}: ${formatBytes(done)}${size ? ` of ${formatBytes(size)}` : ''}`);
      yield chunk;
    }
  }
  try {
    await whenWhole(file, (draft) => pipeline(counted, createWriteStream(draft)));
  } catch (error) {
    signal?.throwIfAborted();
    if (storageFault(error)) throw error;
    throw new Refusal(`The download of ${label} broke off (${causeOf(error)}). Try again.`);
  }
}

function causeOf(error: unknown): string {
  return messageOf((error as Error).cause ?? error) || messageOf(error);
}
