import type { SIGN_IN_ROUTES } from '@/lib/contract/routes/accounts';
import { Refusal } from '@/lib/refusal';
import { Forbidden } from '@/server/1-core/errors';
import type { Accounts } from '@/server/8-features/accounts/accounts';
import type { Audit } from '@/server/8-features/accounts/audit';
import type { Provider } from '@/server/8-features/accounts/provider';
import { NO_PROVIDER } from '@/server/8-features/accounts/provider-settings';
import type { Classes } from '@/server/8-features/classroom/classes';
import type { Handlers } from '../handler';
import type { Links } from '../links';

export function signInHandlers(
  provider: Provider | undefined,
  {
    accounts,
    classes,
    audit,
    links,
  }: { accounts: Accounts; classes: Classes; audit: Audit; links: Links },
): Handlers<typeof SIGN_IN_ROUTES> {
  function required(): Provider {
    if (provider) return provider;
    throw new Refusal(NO_PROVIDER);
  }

  return {
    'GET /sign-in': () => ({ provider: provider?.settings.issuer.host }),

    'POST /sign-in/start': ({ body, context }) =>
      required().start(`${links.base(context)}/signed-in`, body),

    'POST /sign-in/finish': async ({ body }) => {
      const { person, mayHaveAccount, classCode } = await required().finish(
        body.ticket,
        body.answer,
      );
      if (classCode) {
        const { code } = await classes.get(classCode);
        return { classCode: code, token: (await classes.joinSignedIn(code, person)).token };
      }
      if (mayHaveAccount) return { membership: await accounts.signIn(person) };
      await audit.record(person, 'Was refused, since they are not on the allow-list');
      throw new Forbidden(
        `You signed in as ${person.email ?? `${person.name}, with no verified email`}, and the host has not let you have an account here. To join a class, open its link.`,
      );
    },

    'POST /sign-in/invitation': ({ body }) => accounts.redeem(body.token),
  };
}
