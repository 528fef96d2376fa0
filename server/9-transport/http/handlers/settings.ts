import type { SETTINGS_ROUTES } from '@/lib/contract/routes/server';
import { ownerOf } from '@/server/1-core/principal';
import { testConnection } from '@/server/6-agents/models/connection-test';
import { choicesAllowedBy } from '@/server/6-agents/plan';
import type { Funds } from '@/server/8-features/accounts/funds';
import type { Policies } from '@/server/8-features/classroom/policy';
import type { Handlers } from '../handler';

/** The host's settings, or for an account its own. */
export function settingsHandlers(
  funds: Funds,
  policies: Policies,
): Handlers<typeof SETTINGS_ROUTES> {
  return {
    'GET /agents': async ({ principal }) => choicesAllowedBy(await policies.forAgent(principal)),
    'GET /settings': async ({ principal }) => (await funds.settingsOf(ownerOf(principal))).view(),
    'PATCH /settings': ({ principal, body }) => funds.save(ownerOf(principal), body),
    'POST /settings/test': async ({ principal, body: { model, ...unsaved } }) => {
      funds.checkAddresses(ownerOf(principal), unsaved);
      const catalog = await funds.settingsOf(ownerOf(principal));
      return testConnection(() => catalog.with(unsaved).connect(model));
    },
  };
}
