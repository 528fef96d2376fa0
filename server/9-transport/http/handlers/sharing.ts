import type { Sharing } from '@/lib/contract/api';
import type { SHARING_ROUTES } from '@/lib/contract/routes/sharing';
import { Forbidden, NotFound } from '@/server/1-core/errors';
import { linkGrant } from '@/server/1-core/grants';
import { isInCharge } from '@/server/1-core/principal';
import type { AccessStore } from '@/server/2-store/store';
import type { Access } from '@/server/8-features/access/access';
import { guestAllowance, guestSpendingIn } from '@/server/8-features/access/guest-spending';
import type { Audit } from '@/server/8-features/accounts/audit';
import type { Funds } from '@/server/8-features/accounts/funds';
import type { Handlers, RouteRequest } from '../handler';
import type { Links } from '../links';

const roleOf = (link: string) => (link === 'control' ? 'controller' : 'viewer');

export function sharingHandlers(
  access: Access,
  store: AccessStore,
  { funds, audit }: { funds: Funds; audit: Audit },
  links: Links,
): Handlers<typeof SHARING_ROUTES> {
  const record = ({ principal, session }: RouteRequest<'GET /sessions/:id/links'>, text: string) =>
    audit.record(principal, `${text}, in session ${session.id}`);

  async function sharingOf(request: RouteRequest<'GET /sessions/:id/links'>): Promise<Sharing> {
    const { session, principal } = request;
    const given = await links.ofSession(session, request);
    const { through = principal.through } = (await store.findLink(given.token ?? '')) ?? {};
    const grants = [...through, linkGrant(session.id, 'controller')];
    const { catalog, allowance } = await funds.of(session.owner);
    const { whySpent } = guestAllowance(store, catalog, grants);
    const hasModels = catalog.hasProvider && !(await allowance?.whySpent());
    const isOffered = hasModels && catalog.options.guestsMaySpend && isInCharge(principal);
    return {
      ...given,
      closed: await store.isClosed(session.id),
      spendsHostKey: hasModels && !(await whySpent()),
      spending: isOffered ? await guestSpendingIn(store, session.id) : undefined,
    };
  }

  return {
    'POST /credentials': ({ token, body }) => access.admit(token, body.name),

    'PATCH /credentials': async ({ principal, body }) => ({
      actor: await access.rename(principal, body.name),
    }),

    'GET /sessions/:id/links': sharingOf,

    'PATCH /sessions/:id/links': async (request) => {
      const { session, principal, body } = request;
      if (body.spending && !isInCharge(principal))
        throw new Forbidden(
          'Only the host, or the account that owns this session, can say what guests may spend.',
        );
      if (body.spending) await store.limitSpending(session.id, body.spending);
      if (body.spending) await record(request, 'Changed what guests may spend');
      if (body.closed !== undefined) {
        await access.setClosed(session.id, body.closed);
        await record(request, body.closed ? 'Closed the links' : 'Opened the links');
      }
      return sharingOf(request);
    },

    'POST /sessions/:id/links/:link': async (request) => {
      const { session, principal, params } = request;
      await access.renewLink(session.id, roleOf(params.link), principal.through);
      await record(request, `Renewed the ${params.link} link`);
      return sharingOf(request);
    },

    'DELETE /sessions/:id/links/:link': async (request) => {
      await access.revokeLink(request.session.id, roleOf(request.params.link));
      await record(request, `Revoked the ${request.params.link} link`);
      return sharingOf(request);
    },

    'GET /sessions/:id/people': async ({ session }) => ({
      people: await access.members(session.id),
    }),

    'DELETE /sessions/:id/people/:person': async (request) => {
      const { session, params } = request;
      const member = (await access.members(session.id)).find(
        ({ actor }) => actor.id === params.person,
      );
      if (!member) throw new NotFound('Nobody with that id holds a credential for this session.');
      await access.remove(session.id, params.person);
      await record(request, `Removed ${member.actor.name}`);
    },
  };
}
