import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { z } from 'zod';
import { BUILTIN } from '@/lib/agent/runs';
import { PROVIDERS, type Provider } from '@/lib/contract/providers';
import {
  agentOptions,
  settingsChange,
  type AgentOptions,
  type SettingsChange,
  type SettingsSave,
  type SettingsView,
} from '@/lib/contract/settings';
import { messageOf, Refusal } from '@/lib/refusal';
import { Conflict, parseOrThrow } from '@/server/1-core/errors';
import { mergeSettings } from './merge-settings';
import {
  addressOf,
  connectModel,
  type KnownQuirks,
  type LanguageModel,
  type Upstreams,
} from './providers';
import { readAgentVariables, type Account, type AgentVariables } from './variables';

const SETTINGS_FORMAT = 1;

const DEFAULTS: AgentOptions = {
  defaultModel: BUILTIN,
  models: [],
  guestsMaySpend: true,
  steps: 50,
  rewrites: 10,
  tokens: 1_000_000,
  unlockAfter: 5,
};

const settingsFile = agentOptions.partial().extend({
  format: z.literal(SETTINGS_FORMAT),
  savedAt: z.number().optional(),
  providers: z
    .partialRecord(z.enum(PROVIDERS), z.object({ url: z.string(), key: z.string() }).partial())
    .default({}),
});
type Stored = z.infer<typeof settingsFile>;

/**
 * The models that the host or an account can reach, and the agent's settings. The host's are kept in
 * a file of their own, so that no copy of the database holds a key in the clear.
 */
export class ModelCatalog {
  private readonly lock = new Mutex();
  private quirks: KnownQuirks = new Map();

  static async open(dataDir: string, variables: AgentVariables): Promise<ModelCatalog> {
    const file = join(dataDir, 'models.json');
    const write = async (stored: Stored): Promise<void> => {
      await writeFile(`${file}.new`, JSON.stringify(stored, undefined, 2), { mode: 0o600 });
      await rename(`${file}.new`, file);
    };
    const catalog = new ModelCatalog(write, await readStored(file), variables);
    // Only a default from a flag or variable is checked at start-up. A stored one can be fixed on
    // the settings page, which needs the server running.
    const { defaultModel = BUILTIN } = variables.options;
    if (defaultModel !== BUILTIN) catalog.connect(defaultModel);
    return catalog;
  }

  /** None of the server's variables apply. A provider at an address that is no longer allowed is left out. */
  static ofAccount(
    saved: unknown,
    isAllowed: (url: string) => boolean,
    write: (stored: object) => Promise<void>,
  ): ModelCatalog {
    const stored = settingsFile.parse(saved ?? { format: SETTINGS_FORMAT });
    const providers = Object.entries(stored.providers).filter(
      ([, { url }]) => !url || isAllowed(url),
    );
    const none = readAgentVariables(undefined, () => undefined);
    return new ModelCatalog(write, { ...stored, providers: Object.fromEntries(providers) }, none);
  }

  private constructor(
    private readonly write: (stored: Stored) => Promise<void>,
    private stored: Stored,
    private readonly variables: AgentVariables,
  ) {}

  get options(): AgentOptions {
    return agentOptions.parse({ ...DEFAULTS, ...this.stored, ...this.variables.options });
  }

  get hasProvider(): boolean {
    return PROVIDERS.map((provider) => this.account(provider)).some(({ url, key }) => url ?? key);
  }

  /** The models that the page lists. A configured provider's others can be used by name. */
  get modelIds(): string[] {
    const { defaultModel, models } = this.options;
    return [...new Set([defaultModel, ...models.map(({ id }) => id), BUILTIN])];
  }

  view(): SettingsView {
    const providers = PROVIDERS.map((provider) => {
      const { url, key } = this.account(provider);
      return [provider, { url, hasKey: key !== undefined }];
    });
    return {
      ...this.options,
      providers: Object.fromEntries(providers),
      fixedBy: this.variables.fixedBy,
      savedAt: this.stored.savedAt,
    };
  }

  connect(id: string): LanguageModel {
    const { models, defaultModel } = this.options;
    const entry = {
      ...models.find((each) => each.id === id),
      ...(id === defaultModel && this.variables.modelOptions),
      id,
    };
    return connectModel(entry, (provider) => this.account(provider), this.quirks);
  }

  /**
   * Where attached agents' model calls are forwarded. With no OpenAI account, OpenAI calls go to
   * the compatible server.
   */
  upstreams(): Upstreams {
    const [openai, compatible] = [this.account('openai'), this.account('compatible')];
    const openaiUrl = openai.url ?? (openai.key ? undefined : compatible.url);
    return {
      openai: addressOf('openai', openaiUrl).replace(/\/+$/, ''),
      anthropic: addressOf('anthropic', this.account('anthropic').url),
    };
  }

  /** The catalog as it would be after a change, for trying one before it is saved. */
  with({ providers: changes = {}, ...options }: SettingsChange): ModelCatalog {
    const providers = { ...this.stored.providers };
    for (const provider of PROVIDERS) {
      const { url, key } = { ...providers[provider], ...changes[provider] };
      providers[provider] = { url: url ?? undefined, key: key ?? undefined };
    }
    return new ModelCatalog(this.write, { ...this.stored, ...options, providers }, this.variables);
  }

  save({ seen, replaces, ...given }: SettingsSave): Promise<void> {
    return this.lock.runExclusive(async () => {
      const { change, conflicts } = seen
        ? mergeSettings(seen, given, this.view())
        : { change: given, conflicts: [] };
      if (conflicts.length && !replaces) {
        throw new Conflict(
          `Nothing was saved, because another tab has also changed ${new Intl.ListFormat('en').format(conflicts)}. Reload to see that, or save anyway to replace it.`,
        );
      }
      // Validate again: the merged list of models may exceed the maximum length.
      const next = this.with(
        parseOrThrow(settingsChange, change, 'These settings cannot be saved'),
      );
      next.stored.savedAt = Math.max(Date.now(), (this.stored.savedAt ?? 0) + 1);
      if (next.options.defaultModel !== BUILTIN) next.connect(next.options.defaultModel);
      await this.write(next.stored);
      this.stored = next.stored;
      // Replace the map, so that a run that still uses the old URL cannot add to it.
      this.quirks = new Map();
    });
  }

  private account(provider: Provider): Account {
    return { ...this.stored.providers[provider], ...this.variables.accounts[provider] };
  }
}

async function readStored(file: string): Promise<Stored> {
  try {
    return parseOrThrow(settingsFile, JSON.parse(await readFile(file, 'utf8')), 'it is wrong');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT')
      return { format: SETTINGS_FORMAT, providers: {} };
    // JSON.parse quotes the text around the error, which may be a key.
    const cause = error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error);
    throw new Refusal(`${file} cannot be read (${cause}). Mend it, or delete it to start afresh.`);
  }
}
