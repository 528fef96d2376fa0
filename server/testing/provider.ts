import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const CLIENT = { client_id: 'sidestep', client_secret: 'the-client-secret' };

function newKey() {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { ...privateKey.export({ format: 'jwk' }), kid: 'only' };
}

/** A real OpenID provider on loopback. `people` has each one's claims, by the login that its form takes. */
export async function startProvider(people) {
  const http = createServer();
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${http.address().port}`;
  const rig = {
    env: {
      SIDESTEP_OIDC_ISSUER: issuer,
      SIDESTEP_OIDC_CLIENT_ID: CLIENT.client_id,
      SIDESTEP_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    },
    /** It then lists a key that its tokens are not signed with. */
    hasWrongKey: false,
    close: () => http.close().closeAllConnections(),

    /** Call it with the server's address, once that is known. */
    register(url) {
      const provider = new Provider(issuer, {
        clients: [{ ...CLIENT, redirect_uris: [`${url}/signed-in`] }],
        jwks: { keys: [newKey()] },
        cookies: { keys: ['for-tests'] },
        pkce: { required: () => true },
        claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
        features: { devInteractions: { enabled: false } },
        ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
        findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
      });
      const serve = provider.callback();
      http.on('request', async (request, response) => {
        if (rig.hasWrongKey && request.url === '/jwks') {
          const { kty, kid, n, e } = newKey();
          response.setHeader('Content-Type', 'application/json');
          return response.end(JSON.stringify({ keys: [{ kty, kid, n, e }] }));
        }
        if (!request.url.startsWith('/interaction/')) return serve(request, response);
        if (request.method === 'GET') {
          response.setHeader('Content-Type', 'text/html');
          return response.end('<form method="post"><input name="login" aria-label="Login"></form>');
        }
        const accountId = new URLSearchParams(await text(request)).get('login');
        if (!people[accountId])
          return provider.interactionFinished(request, response, { error: 'access_denied' });
        const { params } = await provider.interactionDetails(request, response);
        const grant = new provider.Grant({ accountId, clientId: params.client_id });
        grant.addOIDCScope(params.scope);
        const result = { login: { accountId }, consent: { grantId: await grant.save() } };
        await provider.interactionFinished(request, response, result);
      });
    },

    /** Goes through the provider as a browser would, and gives the query that it comes back with. */
    async answerFor(login, address) {
      const cookies = new Map();
      let url = new URL(address);
      while (url.origin === issuer) {
        const response = await fetch(url, {
          redirect: 'manual',
          headers: { Cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
          ...(url.pathname.startsWith('/interaction/') && {
            method: 'POST',
            body: new URLSearchParams({ login }),
          }),
        });
        for (const cookie of response.headers.getSetCookie())
          cookies.set(...cookie.split(';')[0].split('='));
        url = new URL(response.headers.get('Location'), url);
      }
      return url.search;
    },
  };
  return rig;
}
