import { tokensOf } from '@/lib/agent/runs';
import type { SettingsChange } from '@/lib/contract/settings';
import { formatCount } from '@/lib/text';
import type { Seal } from '@/server/1-core/seal';
import type { AccountStore, Owner } from '@/server/2-store/accounts';
import { ModelCatalog } from '@/server/6-agents/models/catalog';
import type { Allowance } from '@/server/6-agents/plan';
import type { AllowList } from './allow-list';
import { spentThisMonth, thisMonth, type Quotas } from './quotas';

/** The models that an owner's sessions use, and the cap that comes with them. */
export interface Fund {
  catalog: ModelCatalog;
  allowance?: Allowance;
}

/** Whose key pays. An account with one of its own uses that alone, and any other the host's. */
export class Funds {
  private readonly catalogs = new Map<string, Promise<ModelCatalog>>();

  constructor(
    private readonly parts: {
      catalog: ModelCatalog;
      store: AccountStore;
      seal: Seal;
      quotas: Quotas;
      allowList: AllowList;
    },
  ) {}

  async of(owner: Owner): Promise<Fund> {
    const own = await this.settingsOf(owner);
    if (!owner || own.hasProvider) return { catalog: own };
    return { catalog: this.parts.catalog, allowance: this.allowanceOf(owner) };
  }

  /** What their settings page shows. */
  settingsOf(owner: Owner): Promise<ModelCatalog> {
    if (!owner) return Promise.resolve(this.parts.catalog);
    const catalog = this.catalogs.get(owner) ?? this.open(owner);
    this.catalogs.set(owner, catalog);
    return catalog;
  }

  checkAddresses(owner: Owner, { providers = {} }: SettingsChange): void {
    for (const { url } of owner ? Object.values(providers) : [])
      if (url) this.parts.allowList.check('model', url);
  }

  forget(accountId: string): void {
    this.catalogs.delete(accountId);
  }

  private async open(id: string): Promise<ModelCatalog> {
    const { store, seal, allowList } = this.parts;
    const purpose = `models of ${id}`;
    const { models } = (await store.find({ id })) ?? {};
    return ModelCatalog.ofAccount(
      models ? seal.open(purpose, models) : undefined,
      (url) => allowList.allows('model', url),
      (stored) => store.update(id, { models: seal.close(purpose, stored) }),
    );
  }

  private allowanceOf(id: string): Allowance {
    const { store, quotas } = this.parts;
    return {
      async whySpent() {
        const account = await store.find({ id });
        const { tokens } = quotas.of(account);
        if (account && spentThisMonth(account).tokens < tokens) return undefined;
        const cause = tokens
          ? `has used this month's ${formatCount(tokens)} tokens of the host's models`
          : "has no share of the host's models";
        return `The account that owns this ${cause}. It can ask the host, or add a key under Models.`;
      },
      spend: (usage) => store.addSpending(id, thisMonth(), tokensOf(usage), usage.cost ?? 0),
    };
  }
}
