import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request, type Server } from "node:https";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT, type CryptoKey } from "jose";
import Provider from "oidc-provider";
import { loopbackAddress } from "../support/cluster.ts";
import { selfSigned } from "../support/self-signed.ts";

export const CLIENT_ID = "tend-cli";
const PORT = 8443;

/** A real OpenID provider, at which any name logs in as NAME@example.com. */
export class TestProvider {
  readonly host = loopbackAddress();
  readonly issuer = `https://${this.host}:${PORT}`;
  ca = "";
  private key!: { id: string; secret: CryptoKey };
  private handle!: ReturnType<Provider["callback"]>;
  private server: Server | undefined;

  async start(folder: string) {
    const files = selfSigned(folder, this.host);
    this.ca = readFileSync(files.cert, "utf8");
    await this.rotateKey("first");
    const tls = { cert: this.ca, key: readFileSync(files.key) };
    this.server = createServer(tls, (incoming, response) => void this.handle(incoming, response));
    await once(this.server.listen(PORT, this.host), "listening");
  }

  stop() {
    this.server?.close().closeAllConnections();
  }

  async rotateKey(id: string) {
    const { privateKey: secret } = await generateKeyPair("RS256", { extractable: true });
    this.key = { id, secret };
    const client = {
      client_id: CLIENT_ID,
      token_endpoint_auth_method: "none" as const,
      grant_types: ["urn:ietf:params:oauth:grant-type:device_code"],
      response_types: [],
      redirect_uris: [],
    };
    this.handle = new Provider(this.issuer, {
      clients: [client],
      jwks: { keys: [{ ...(await exportJWK(secret)), kid: id }] },
      cookies: { keys: ["of-the-tests"] },
      features: { deviceFlow: { enabled: true } },
      claims: { openid: ["sub"], email: ["email", "email_verified"] },
      conformIdTokenClaims: false,
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true }),
      }),
    }).callback();
  }

  /** An ID token such as it issues, but for these claims. */
  sign(claims: object, secret = this.key.secret) {
    const now = Math.floor(Date.now() / 1000);
    const usual = {
      iss: this.issuer,
      aud: CLIENT_ID,
      iat: now,
      exp: now + 600,
      email_verified: true,
    };
    return new SignJWT({ ...usual, ...claims })
      .setProtectedHeader({ alg: "RS256", kid: this.key.id })
      .sign(secret);
  }

  /** Goes through its pages as a person would, sending each form until there is none. */
  async approve(url: string, typed: Record<string, string>) {
    const cookies = new Map<string, string>();
    let page = await this.visit(url, cookies);
    for (let forms = 0; forms < 8 && page.includes("<form"); forms++) {
      const action = /<form[^>]*action="([^"]+)"/.exec(page)![1]!;
      const inputs = [...page.matchAll(/<input[^>]*\bname="(\w+)"[^>]*>/g)];
      const fields = inputs.map(([tag, name = ""]) => [
        name,
        typed[name] ?? /value="([^"]*)"/.exec(tag)?.[1] ?? "",
      ]);
      page = await this.visit(action, cookies, new URLSearchParams(fields).toString());
    }
    return page;
  }

  private async visit(url: string, cookies: Map<string, string>, form?: string): Promise<string> {
    const headers = {
      cookie: [...cookies].map((pair) => pair.join("=")).join("; "),
      "content-type": "application/x-www-form-urlencoded",
    };
    const options = { ca: this.ca, method: form === undefined ? "GET" : "POST", headers };
    const [response] = await once(
      request(new URL(url, this.issuer), options).end(form),
      "response",
    );
    for (const cookie of response.headers["set-cookie"] ?? []) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(cookie)!;
      cookies.set(name!, value!);
    }
    const page = await text(response);
    return response.headers.location ? this.visit(response.headers.location, cookies) : page;
  }
}
