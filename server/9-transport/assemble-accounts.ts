import { Seal } from '@/server/1-core/seal';
import type { Store } from '@/server/2-store/store';
import type { SandboxPool } from '@/server/3-sandbox/pool';
import type { ModelCatalog } from '@/server/6-agents/models/catalog';
import type { Access } from '@/server/8-features/access/access';
import { Accounts } from '@/server/8-features/accounts/accounts';
import { Audit } from '@/server/8-features/accounts/audit';
import { Funds } from '@/server/8-features/accounts/funds';
import { OwnPuzzles } from '@/server/8-features/accounts/own-puzzles';
import { Provider } from '@/server/8-features/accounts/provider';
import { Quotas } from '@/server/8-features/accounts/quotas';
import type { PuzzleLibrary } from '@/server/8-features/puzzles/library';
import type { Settings } from './settings';

interface Given {
  store: Store;
  access: Access;
  sandboxes: SandboxPool;
  catalog: ModelCatalog;
  library: PuzzleLibrary;
  hostKey: string;
}

/** The parts that tell one owner's things from another's. */
export function assembleAccounts(settings: Settings, given: Given) {
  const { access, sandboxes, catalog, library, hostKey } = given;
  const { accounts: store, cluster } = given.store;
  const { allowList, limits, signIn } = settings;
  const seal = new Seal(hostKey);
  const audit = new Audit(store);
  const quotas = new Quotas(store, sandboxes, limits);
  const isOpenToAll = signIn && !signIn.domains.length && !signIn.groups.length;
  return {
    audit,
    quotas,
    allowList,
    accounts: new Accounts(store, access, audit),
    funds: new Funds({ catalog, store, cluster, seal, quotas, allowList }),
    ownPuzzles: new OwnPuzzles(library, store, allowList, quotas),
    provider: signIn && new Provider(signIn, seal),
    warnings: [
      sandboxes.backend.isolation === 'none' &&
        'The "process" sandbox has no isolation, so an account can do all that you can on this machine.',
      isOpenToAll &&
        `Anyone who can sign in at ${signIn.issuer.host} gets an account. Narrow that with SIDESTEP_OIDC_DOMAINS or SIDESTEP_OIDC_GROUPS.`,
    ].filter((warning) => typeof warning === 'string'),
  };
}
