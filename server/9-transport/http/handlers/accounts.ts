import { ReadableStream } from 'node:stream/web';
import type { Context } from 'hono';
import type { AccountView } from '@/lib/contract/accounts';
import type { ACCOUNTS_ROUTES, OWN_ACCOUNT_ROUTES } from '@/lib/contract/routes/accounts';
import { Refusal } from '@/lib/refusal';
import { NotFound } from '@/server/1-core/errors';
import type { Principal } from '@/server/1-core/principal';
import type { Account } from '@/server/2-store/accounts';
import type { Accounts } from '@/server/8-features/accounts/accounts';
import { describePerson, type Audit } from '@/server/8-features/accounts/audit';
import { exportAccount } from '@/server/8-features/accounts/export';
import { removeAccount, type LeavingParts } from '@/server/8-features/accounts/leaving';
import type { Quotas } from '@/server/8-features/accounts/quotas';
import type { Handlers } from '../handler';
import type { Links } from '../links';

interface AccountParts extends LeavingParts {
  accounts: Accounts;
  quotas: Quotas;
  audit: Audit;
  links: Links;
}

export function answerZip(
  context: Context,
  name: string,
  zip: AsyncIterable<Uint8Array>,
): Response {
  return context.body(ReadableStream.from(zip) as globalThis.ReadableStream, 200, {
    'Content-Type': 'application/zip',
    'Content-Disposition': `attachment; filename="${name}.zip"`,
  });
}

/** `warnings` tell the host what this server's settings leave open. */
export function accountHandlers(
  parts: AccountParts,
  warnings: string[],
): Handlers<typeof ACCOUNTS_ROUTES & typeof OWN_ACCOUNT_ROUTES> {
  const { store, access, accounts, quotas, funds, audit, links } = parts;

  async function viewOf(account: Account): Promise<AccountView> {
    const { id, name, email, createdAt, isBlocked, identity } = account;
    return {
      ...{ id, name, email, createdAt, isBlocked },
      usesProvider: identity !== null,
      hasOwnModels: (await funds.settingsOf(id)).hasProvider,
      quota: quotas.of(account),
      usage: await quotas.usageOf(account),
    };
  }

  async function aboutOwn(account: Account) {
    const tokens = await accounts.tokensOf(account.id, 'api');
    return {
      account: await viewOf(account),
      tokens: tokens.map(({ id, label, createdAt }) => ({ id, label, createdAt })),
    };
  }

  async function create(principal: Principal, name: string): Promise<Account> {
    const account = await accounts.create({ name });
    await audit.record(principal, `Created the account of ${describePerson(account)}`);
    return account;
  }

  const invite = async (account: Account, context: Context): Promise<{ url: string }> => ({
    url: `${links.base(context)}/#invitation=${await accounts.invite(account)}`,
  });

  return {
    'GET /accounts': async () => {
      const views = [];
      for (const account of await store.accounts.list()) views.push(await viewOf(account));
      return { accounts: views, warnings };
    },

    'POST /accounts': async ({ principal, body, context }) => {
      const account = await create(principal, body.name);
      const { token } = await accounts.issue(account, 'api', 'Made by the host');
      return { id: account.id, token, ...(await invite(account, context)) };
    },

    'POST /accounts/invitations': async ({ principal, body, context }) =>
      invite(await create(principal, body.name), context),

    'PATCH /accounts/:account': async ({ principal, params, body }) => {
      const account = await accounts.get(params.account);
      const quota = { ...account.quota, ...body };
      await store.accounts.update(account.id, { quota });
      const changes = Object.entries(body).map((pair) => pair.join(' '));
      await audit.record(principal, `Set for ${describePerson(account)}: ${changes.join(', ')}`);
      return viewOf({ ...account, quota });
    },

    'POST /accounts/:account/invitations': async ({ principal, params, context }) => {
      const account = await accounts.get(params.account);
      const link = await invite(account, context);
      await audit.record(principal, `Made a sign-in link for ${describePerson(account)}`);
      return link;
    },

    'DELETE /accounts/:account': async ({ principal, params, query }) => {
      const account = await store.accounts.find({ id: params.account });
      if (!account) throw new NotFound('There is no such account.');
      if (query.heir === account.id) throw new Refusal('An account cannot be its own heir.');
      const heir = /^(host|nobody)$/.test(query.heir) ? undefined : await accounts.get(query.heir);
      // Someone from the provider would otherwise just sign in again.
      const staysBlocked = account.identity !== null && !account.isBlocked;
      const owner = query.heir === 'nobody' ? undefined : (heir?.id ?? null);
      await removeAccount(parts, account, owner, staysBlocked);
      const fate =
        owner === undefined ? 'was deleted' : `went to ${heir ? describePerson(heir) : 'the host'}`;
      await audit.record(
        principal,
        account.isBlocked
          ? `Let ${describePerson(account)} sign in again`
          : `Removed ${describePerson(account)}. What they owned ${fate}`,
      );
    },

    'GET /audit': ({ query }) => audit.page(query.before),

    'GET /account': async ({ principal }) =>
      principal.accountId ? aboutOwn(await accounts.of(principal)) : { tokens: [] },

    'POST /account/tokens': async ({ principal, body: { label } }) => {
      const made = await accounts.issue(await accounts.of(principal), 'api', label);
      await audit.record(principal, `Made the API token "${label}"`);
      return made;
    },

    'DELETE /account/tokens/:token': async ({ principal, params }) => {
      const own = await accounts.tokensOf((await accounts.of(principal)).id, 'api');
      const token = own.find(({ id }) => id === params.token);
      if (!token) throw new NotFound('You have no API token with that id.');
      await access.endToken(token);
      await audit.record(principal, `Revoked the API token "${token.label}"`);
    },

    'POST /account/invitations': async ({ principal, context }) => {
      const link = await invite(await accounts.of(principal), context);
      await audit.record(principal, 'Made a sign-in link for another browser');
      return link;
    },

    'POST /account/shared': async ({ principal, body }) => {
      const { role, actor, sessionId, isNew } = await access.admitAccount(
        body.token,
        await accounts.of(principal),
      );
      if (isNew) await audit.record(principal, `Joined session ${sessionId} as ${role}`);
      return { role, actor };
    },

    'POST /account/sign-out': async ({ principal, query }) => {
      const everywhere = query.everywhere !== undefined;
      for (const token of await store.accounts.listTokens((await accounts.of(principal)).id))
        if (token.hash === principal.hash || (everywhere && token.kind !== 'api'))
          await access.endToken(token);
      await audit.record(principal, everywhere ? 'Signed out everywhere' : 'Signed out');
    },

    'GET /account/export': async ({ principal, context }) => {
      const account = await accounts.of(principal);
      const models = (await funds.settingsOf(account.id)).view();
      const zip = exportAccount(parts, account.id, { ...(await aboutOwn(account)), models });
      return answerZip(context, 'sidestep-account', zip);
    },

    'DELETE /account': async ({ principal }) => {
      const account = await accounts.of(principal);
      await removeAccount(parts, account, undefined, false);
      await audit.record(account, 'Deleted their account, and what it owned');
    },
  };
}
