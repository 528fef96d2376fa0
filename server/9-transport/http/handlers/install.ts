import type { INSTALL_ROUTES } from '@/lib/contract/routes/opening';
import { ownerOf } from '@/server/1-core/principal';
import type { Environments } from '@/server/3-sandbox/environments/environments';
import type { Quotas } from '@/server/8-features/accounts/quotas';
import type { Installer } from '@/server/8-features/install/installer';
import { pruneCache } from '@/server/8-features/install/prune';
import { installInSession } from '@/server/8-features/install/session-install';
import type { Handlers } from '../handler';
import type { ProgressBoard } from '../progress-board';

export function installHandlers(
  installer: Installer,
  environments: Pick<Environments, 'list' | 'prune'>,
  board: ProgressBoard,
  quotas: Quotas,
): Handlers<typeof INSTALL_ROUTES> {
  return {
    'POST /sessions/:id/packages': async ({ session, principal, query, body }) => {
      await quotas.checkMayInstall(ownerOf(principal));
      const requirements = await board.during(principal, query.progress, (reporter) =>
        installInSession(installer, session.workbench, principal.actor, body, reporter),
      );
      return { requirements };
    },

    'POST /prune': ({ body }) => pruneCache(environments, body),
  };
}
