import { tokensOf } from '@/lib/agent/runs';
import type { SettingsChange, SettingsSave, SettingsView } from '@/lib/contract/settings';
import { formatCount } from '@/lib/text';
import type { Seal } from '@/server/1-core/seal';
import type { AccountStore, Owner } from '@/server/2-store/accounts';
import type { Cluster } from '@/server/2-store/cluster';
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
      cluster: Cluster;
      seal: Seal;
      quotas: Quotas;
      allowList: AllowList;
    },
  ) {}

  async of(owner: Owner): Promise<Fund> {
    const own = await this.settingsOf(owner);
    if (!owner || own.hasProvider) return { catalog: own };
    return { catalog: await this.settingsOf(null), allowance: this.allowanceOf(owner) };
  }

  /** What their settings page shows. */
  async settingsOf(owner: Owner): Promise<ModelCatalog> {
    const catalog = owner ? await this.catalogOf(owner) : this.parts.catalog;
    if (this.parts.cluster.isShared) await catalog.refresh();
    return catalog;
  }

  save(owner: Owner, change: SettingsSave): Promise<SettingsView> {
    this.checkAddresses(owner, change);
    return this.parts.cluster.exclusively(`models/${owner}`, async () => {
      const catalog = await this.settingsOf(owner);
      await catalog.save(change);
      return catalog.view();
    });
  }

  checkAddresses(owner: Owner, { providers = {} }: SettingsChange): void {
    for (const { url } of owner ? Object.values(providers) : [])
      if (url) this.parts.allowList.check('model', url);
  }

  forget(accountId: string): void {
    this.catalogs.delete(accountId);
  }

  private catalogOf(id: string): Promise<ModelCatalog> {
    const catalog = this.catalogs.get(id) ?? this.open(id);
    this.catalogs.set(id, catalog);
    catalog.catch(() => this.forget(id));
    return catalog;
  }

  private open(id: string): Promise<ModelCatalog> {
    const { store, seal, allowList } = this.parts;
    const purpose = `models of ${id}`;
    return ModelCatalog.ofAccount(
      {
        read: async () => seal.open(purpose, (await store.find({ id }))?.models ?? ''),
        write: (stored) => store.update(id, { models: seal.close(purpose, stored) }),
      },
      (url) => allowList.allows('model', url),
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
