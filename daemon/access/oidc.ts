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

interface Fetch<Keys> {
  provider: string;
  at: number;
  keys: Keys;
}

/** Checks the ID tokens of the provider that the Config names. */
export class OidcVerifier {
  private good: Fetch<JWTVerifyGetKey> | undefined;
  private latest: Fetch<Promise<JWTVerifyGetKey>> | undefined;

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
      const { good } = this;
      const isFresh = good?.provider === providerOf(settings) && ageOf(good) < KEYS_KEPT_MS;
      try {
        if (isFresh) return await good.keys(...given);
      } catch {
        // The provider may have a new key.
      }
      const keys = await this.refetch(settings);
      return keys(...given);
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

  /** Anyone can set this off with a made-up key, so its failure must not cost the good ones. */
  private refetch(settings: OidcSettings): Promise<JWTVerifyGetKey> {
    const provider = providerOf(settings);
    if (this.latest?.provider !== provider || ageOf(this.latest) > COOLDOWN_MS) {
      const at = performance.now();
      const keys = fetchKeys(settings).then((fetched) => {
        this.good = { provider, at, keys: fetched };
        return fetched;
      });
      this.latest = { provider, at, keys };
    }
    return this.latest.keys;
  }
}

function providerOf({ issuer, ca = "" }: OidcSettings): string {
  return `${issuer} ${ca}`;
}

function ageOf({ at }: Fetch<unknown>): number {
  return performance.now() - at;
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
