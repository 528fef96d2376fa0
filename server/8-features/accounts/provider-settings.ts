import { Refusal } from '@/lib/refusal';

export interface ProviderSettings {
  issuer: URL;
  clientId: string;
  clientSecret?: string;
  /** Who may have an account. With neither, anyone whom the provider signs in. */
  domains: string[];
  groups: string[];
  groupsClaim: string;
}

export const NO_PROVIDER =
  'This server has no single sign-on. Its host can set SIDESTEP_OIDC_ISSUER.';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export function readProviderSettings(
  variable: (name: string) => string | undefined,
): ProviderSettings | undefined {
  const [address, clientId] = ['ISSUER', 'CLIENT_ID'].map((name) =>
    variable(`SIDESTEP_OIDC_${name}`),
  );
  if (!address && !clientId) return undefined;
  if (!address || !clientId)
    throw new Refusal(
      'Single sign-on needs both SIDESTEP_OIDC_ISSUER and SIDESTEP_OIDC_CLIENT_ID.',
    );
  const issuer = URL.canParse(address) ? new URL(address) : undefined;
  const isSafe =
    issuer?.protocol === 'https:' ||
    (issuer?.protocol === 'http:' && LOOPBACK.test(issuer.hostname));
  if (!issuer || !isSafe)
    throw new Refusal(
      `SIDESTEP_OIDC_ISSUER must be like https://login.example.org; not "${address}".`,
    );
  // A group's name may have spaces.
  const listIn = (name: string): string[] =>
    (variable(name) ?? '').split(',').flatMap((each) => each.trim() || []);
  return {
    issuer,
    clientId,
    clientSecret: variable('SIDESTEP_OIDC_CLIENT_SECRET'),
    domains: listIn('SIDESTEP_OIDC_DOMAINS').map((each) => each.replace(/^@/, '').toLowerCase()),
    groups: listIn('SIDESTEP_OIDC_GROUPS'),
    groupsClaim: variable('SIDESTEP_OIDC_GROUPS_CLAIM') ?? 'groups',
  };
}
