import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

export const CLIENT = { id: "holdfast", secret: "planted-client-secret" };

export interface Person {
  sub: string;
  email: string;
  email_verified?: boolean;
}

/** A real OpenID provider on loopback. Whoever `person` is signs in there without being asked. */
export class OpenIdProvider {
  issuer = "";
  person: Person = { sub: "nobody", email: "nobody@example.com" };
  readonly #server = createServer();
  #redirectUri = "";

  static async start(holdfastUrl: string): Promise<OpenIdProvider> {
    const provider = new OpenIdProvider();
    await once(provider.#server.listen(0, "127.0.0.1"), "listening");
    provider.issuer = `http://127.0.0.1:${(provider.#server.address() as AddressInfo).port}`;
    provider.#redirectUri = `${holdfastUrl}/login/callback`;
    provider.rotateKeys({ emailInIdToken: true });
    return provider;
  }

  /** Google puts the email into the ID token. By the standard, it may come from the userinfo endpoint alone. */
  rotateKeys({ emailInIdToken }: { emailInIdToken: boolean }) {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    const provider = new Provider(this.issuer, {
      clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [this.#redirectUri] }],
      jwks: { keys: [{ ...key, kid: randomUUID() }] },
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      conformIdTokenClaims: !emailInIdToken,
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      cookies: { keys: [randomUUID()] },
      ttl: { AccessToken: 300, IdToken: 300, Grant: 300, Interaction: 300, Session: 300 },
      findAccount: (_, accountId) => ({ accountId, claims: () => ({ email_verified: true, ...this.person }) }),
    });
    const serve = provider.callback();
    this.#server.removeAllListeners("request").on("request", (request, response) => {
      // Without its session, the provider takes each visit for a new person.
      request.headers.cookie = request.headers.cookie?.replace(/_session[^;]*;?/g, "");
      if (!request.url?.startsWith("/interaction/")) return void serve(request, response);
      const accountId = this.person.sub;
      const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
      grant.addOIDCScope("openid email profile");
      void grant
        .save()
        .then((grantId) =>
          provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId } }),
        );
    });
  }

  async stop() {
    this.#server.closeAllConnections();
    await once(this.#server.close(), "close");
  }
}
