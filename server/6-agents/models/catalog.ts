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
import { Conflict, parseOrThrow, Unavailable } from '@/server/1-core/errors';
import { MODELS_FILE, type Documents } from '@/server/2-store/documents';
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

interface Source<Saved = Stored> {
  read(): Promise<Saved>;
  write(stored: Stored): Promise<void>;
}

/**
 * The models that the host or an account can reach, and the agent's settings. They are kept in a
 * file of their own or sealed, so that no copy of the database holds a key in the clear.
 */
export class ModelCatalog {
  private readonly lock = new Mutex();
  private quirks: KnownQuirks = new Map();

  static async open(secrets: Documents, variables: AgentVariables): Promise<ModelCatalog> {
    const source: Source = {
      read: () => readStored(secrets),
      write: (stored) =>
        secrets.write(MODELS_FILE, Buffer.from(JSON.stringify(stored, undefined, 2))),
    };
    const catalog = new ModelCatalog(source, await source.read(), variables);
    // Only a default from a flag or variable is checked at start-up. A stored one can be fixed on
    // the settings page, which needs the server running.
    const { defaultModel = BUILTIN } = variables.options;
    if (defaultModel !== BUILTIN) catalog.connect(defaultModel);
    return catalog;
  }

  /** None of the server's variables apply. A provider at an address that is no longer allowed is left out. */
  static async ofAccount(
    saved: Source<unknown>,
    isAllowed: (url: string) => boolean,
  ): Promise<ModelCatalog> {
    const read = async (): Promise<Stored> => {
      const stored = settingsFile.parse((await saved.read()) ?? { format: SETTINGS_FORMAT });
      const providers = Object.entries(stored.providers).filter(
        ([, { url }]) => !url || isAllowed(url),
      );
      return { ...stored, providers: Object.fromEntries(providers) };
    };
    const none = readAgentVariables(undefined, () => undefined);
    return new ModelCatalog({ ...saved, read }, await read(), none);
  }

  private constructor(
    private readonly source: Source,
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
    return new ModelCatalog(this.source, { ...this.stored, ...options, providers }, this.variables);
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
      await this.source.write(next.stored);
      this.adopt(next.stored);
    });
  }

  /** Takes up what another server has saved. */
  async refresh(): Promise<void> {
    const stored = await this.source.read();
    if ((stored.savedAt ?? 0) > (this.stored.savedAt ?? 0)) this.adopt(stored);
  }

  private adopt(stored: Stored): void {
    this.stored = stored;
    // Replace the map, so that a run that still uses the old URL cannot add to it.
    this.quirks = new Map();
  }

  private account(provider: Provider): Account {
    return { ...this.stored.providers[provider], ...this.variables.accounts[provider] };
  }
}

async function readStored(secrets: Documents): Promise<Stored> {
  try {
    const content = await secrets.read(MODELS_FILE);
    if (!content) return { format: SETTINGS_FORMAT, providers: {} };
    return parseOrThrow(settingsFile, JSON.parse(content.toString()), 'it is wrong');
  } catch (error) {
    if (Unavailable.within(error)) throw error;
    // JSON.parse quotes the text around the error, which may be a key.
    const cause = error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error);
    throw new Refusal(
      `${secrets.placeOf(MODELS_FILE)} cannot be read (${cause}). Mend it, or delete it to start afresh.`,
    );
  }
}
