import { LRUCache } from 'lru-cache';
import * as openid from 'openid-client';
import { z } from 'zod';
import { MAX_NAME_CHARS } from '@/lib/contract/constants';
import { messageOf, Refusal } from '@/lib/refusal';
import { shorten } from '@/lib/text';
import { logger } from '@/server/1-core/log';
import type { Seal } from '@/server/1-core/seal';
import { Unauthorized } from '../access/authenticator';
import type { ProviderSettings } from './provider-settings';

const TICKET_MS = 10 * 60_000;
const PURPOSE = 'sign-in';
const TIMEOUT_SECONDS = 10;

/** Whom the provider vouches for. */
export interface Identity {
  /** The issuer and the subject, which never change. */
  identity: string;
  name: string;
  /** Only if the provider has verified it. */
  email: string | null;
}

/** The browser keeps it, sealed, while it is at the provider. So starting costs the server no memory. */
const ticket = z.object({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  redirectUri: z.string(),
  classCode: z.string().optional(),
  expiresAt: z.number(),
});

const optionalText = z.string().optional().catch(undefined);
const profile = z.object({
  name: optionalText,
  preferred_username: optionalText,
  email: optionalText,
  email_verified: z.unknown(),
});

interface SignedIn {
  person: Identity;
  /** By the allow-list. A student needs only a class's code. */
  mayHaveAccount: boolean;
  classCode?: string;
}

/** Sign-in by OpenID Connect: the code flow, with PKCE. */
export class Provider {
  private configuration?: Promise<openid.Configuration>;
  private readonly usedStates = new LRUCache<string, true>({ max: 100_000, ttl: TICKET_MS });

  constructor(
    readonly settings: ProviderSettings,
    private readonly seal: Seal,
  ) {}

  /** `asksAgain` is for a browser in which someone has signed out, and may still be known there. */
  async start(
    redirectUri: string,
    { classCode, asksAgain }: { classCode?: string; asksAgain?: boolean },
  ): Promise<{ url: string; ticket: string }> {
    const configuration = await this.discover();
    const [state, nonce] = [openid.randomState(), openid.randomNonce()];
    const verifier = openid.randomPKCECodeVerifier();
    const hasGroupsScope = configuration.serverMetadata().scopes_supported?.includes('groups');
    const wantsGroups = hasGroupsScope && this.settings.groups.length > 0;
    const url = openid.buildAuthorizationUrl(configuration, {
      redirect_uri: redirectUri,
      scope: `openid email profile${wantsGroups ? ' groups' : ''}`,
      state,
      nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
      ...(asksAgain && { prompt: 'login' }),
    });
    const expiresAt = Date.now() + TICKET_MS;
    const kept = { state, nonce, verifier, redirectUri, classCode, expiresAt };
    return { url: url.href, ticket: this.seal.close(PURPOSE, kept) };
  }

  /** `answer` is the query with which the provider sent the browser back. */
  async finish(sealed: string, answer: string): Promise<SignedIn> {
    const { data: kept } = ticket.safeParse(this.seal.open(PURPOSE, sealed));
    const query = new URLSearchParams(answer);
    if (!kept || kept.state !== query.get('state'))
      throw new Unauthorized('This sign-in was not started in this tab. Sign in again.');
    if (kept.expiresAt < Date.now())
      throw new Unauthorized('This sign-in took over ten minutes. Sign in again.');
    if (this.usedStates.has(kept.state))
      throw new Unauthorized('This sign-in has been used already. Sign in again.');
    this.usedStates.set(kept.state, true);

    const configuration = await this.discover();
    const claims = await this.claimsOf(configuration, kept, query).catch((error: unknown) => {
      // Only the message: the error itself may hold the provider's tokens.
      logger.warn({ cause: messageOf(error), code: Object(error).code }, 'a sign-in failed');
      throw new Unauthorized(explain(error));
    });
    const person = identityOf(claims);
    return { person, mayHaveAccount: this.allows(person, claims), classCode: kept.classCode };
  }

  private async claimsOf(
    configuration: openid.Configuration,
    { redirectUri, verifier, state, nonce }: z.infer<typeof ticket>,
    query: URLSearchParams,
  ): Promise<openid.IDToken> {
    const tokens = await openid.authorizationCodeGrant(
      configuration,
      new URL(`${redirectUri}?${query}`),
      { pkceCodeVerifier: verifier, expectedState: state, expectedNonce: nonce },
    );
    // With a nonce expected, an answer that has no ID token was refused above.
    const signed = tokens.claims() as openid.IDToken;
    if (!configuration.serverMetadata().userinfo_endpoint) return signed;
    const more = await openid.fetchUserInfo(configuration, tokens.access_token, signed.sub);
    // An address and the word that it is verified must come from the same answer.
    const { email, email_verified } = 'email_verified' in signed || !more.email ? signed : more;
    return { ...more, ...signed, email, email_verified } as openid.IDToken;
  }

  private allows({ email }: Identity, claims: openid.IDToken): boolean {
    const { domains, groups, groupsClaim } = this.settings;
    if (!domains.length && !groups.length) return true;
    const domain = email?.slice(email.lastIndexOf('@') + 1).toLowerCase() ?? '';
    const own: unknown[] = [claims[groupsClaim]].flat();
    return domains.includes(domain) || groups.some((group) => own.includes(group));
  }

  /** Not at start-up, so that the server runs while the provider is down. */
  private discover(): Promise<openid.Configuration> {
    const { issuer, clientId, clientSecret } = this.settings;
    const execute = [openid.enableNonRepudiationChecks];
    // The settings allow this on loopback alone.
    if (issuer.protocol === 'http:') execute.push(openid.allowInsecureRequests);
    const authenticate: openid.ClientAuth = (server, ...request) => {
      const takesBasic =
        server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
      const method = takesBasic ? openid.ClientSecretBasic : openid.ClientSecretPost;
      return (clientSecret ? method(clientSecret) : openid.None())(server, ...request);
    };
    return (this.configuration ??= openid
      .discovery(issuer, clientId, undefined, authenticate, { execute, timeout: TIMEOUT_SECONDS })
      .catch((error: unknown) => {
        this.configuration = undefined;
        throw new Refusal(
          `${issuer.host} does not answer as a sign-in provider (${messageOf(error)}). Try again, or ask the host to check SIDESTEP_OIDC_ISSUER.`,
        );
      }));
  }
}

function identityOf(claims: openid.IDToken): Identity {
  const {
    name,
    preferred_username: login,
    email,
    email_verified: verified,
  } = profile.parse(claims);
  const shown = [name, login, email, claims.sub]
    .map((each = '') =>
      each
        .toWellFormed()
        .replace(/[\p{Cc}\s]+/gu, ' ')
        .trim(),
    )
    .find(Boolean);
  return {
    identity: `${claims.iss} ${claims.sub}`,
    name: shorten(shown ?? '?', MAX_NAME_CHARS),
    email: (String(verified) === 'true' && email) || null,
  };
}

function explain(error: unknown): string {
  if (error instanceof openid.AuthorizationResponseError)
    return error.error === 'access_denied'
      ? 'The sign-in was cancelled, or the provider did not allow it.'
      : `The provider refused the sign-in (${shorten(error.error, 60)}).`;
  const isOurFault =
    error instanceof openid.WWWAuthenticateChallengeError ||
    (error instanceof openid.ResponseBodyError && error.error === 'invalid_client');
  return isOurFault
    ? 'The provider does not accept this server. Ask the host to check SIDESTEP_OIDC_CLIENT_SECRET.'
    : "The provider's answer was not valid, or has expired. Sign in again.";
}
