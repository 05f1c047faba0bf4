import type { JSONWebKeySet, JWTPayload, JWTVerifyGetKey } from "jose";
import type { Settings } from "../../apis/kinds/config.ts";
import { askProvider, discover } from "../../apis/openid.ts";
import { messageOf, Problem } from "../../apis/problem.ts";

/** A key that the provider has withdrawn is trusted for at most this long. */
const KEYS_KEPT_MS = 600_000;
/** A token with an unknown key has the keys fetched again, but not more often than this. */
const COOLDOWN_MS = 5000;
const CLOCK_TOLERANCE_SECONDS = 30;

type OidcSettings = NonNullable<Settings["oidc"]>;

export interface Login {
  subject: string;
  issuer: string;
  issuedAt: number;
  expiresAt: number;
}

/** Checks the ID tokens of the provider that the Config names. */
export class OidcVerifier {
  private known: { provider: string; at: number; keys: Promise<JWTVerifyGetKey> } | undefined;

  async verify(token: string, settings: OidcSettings): Promise<Login> {
    const { issuer, claim } = settings;
    const claims = await this.claimsOf(token, settings);
    const subject = claims[claim];
    if (typeof subject !== "string") throw rejection(`it has no claim "${claim}"`);
    // Where anyone may sign up, anyone may claim an address.
    if (claim === "email" && claims["email_verified"] !== true) {
      throw rejection("the provider has not verified its email address");
    }
    const { iat = 0, exp = 0 } = claims;
    return { subject, issuer, issuedAt: iat * 1000, expiresAt: exp * 1000 };
  }

  private async claimsOf(token: string, settings: OidcSettings): Promise<JWTPayload> {
    const { errors, jwtVerify } = await import("jose");
    const keyOf: JWTVerifyGetKey = async (...given) => {
      try {
        return await (
          await this.keys(settings, KEYS_KEPT_MS)
        )(...given);
      } catch {
        return (await this.keys(settings, COOLDOWN_MS))(...given);
      }
    };
    try {
      const { payload } = await jwtVerify(token, keyOf, {
        issuer: settings.issuer,
        audience: settings.clientId,
        requiredClaims: ["exp", "iat"],
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      return payload;
    } catch (error) {
      if (error instanceof Problem) throw error;
      throw rejection(error instanceof errors.JWTExpired ? "it has expired" : messageOf(error));
    }
  }

  private keys(settings: OidcSettings, maxAgeMs: number): Promise<JWTVerifyGetKey> {
    const provider = `${settings.issuer} ${settings.ca ?? ""}`;
    if (this.known?.provider !== provider || performance.now() - this.known.at > maxAgeMs) {
      this.known = { provider, at: performance.now(), keys: fetchKeys(settings) };
    }
    return this.known.keys;
  }
}

async function fetchKeys(settings: OidcSettings): Promise<JWTVerifyGetKey> {
  const { createLocalJWKSet } = await import("jose");
  const { jwks_uri: url } = await discover(settings);
  return createLocalJWKSet((await askProvider(settings, url)) as unknown as JSONWebKeySet);
}

function rejection(reason: string): Problem {
  const message = `that token is refused: ${reason}`;
  return new Problem({ code: "Unauthenticated", message, remedy: 'Run "tend login".' });
}
