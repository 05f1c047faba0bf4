import type { Home } from "../home/home.ts";
import { enrolHere } from "./enrolment.ts";
import { holderOf } from "./holder.ts";
import { RootKeyFiles } from "./root-key-files.ts";

/** Enough to form a quorum, after which the peer renews in the usual way. */
const STOPGAP_MS = 86_400_000;

/**
 * A control peer whose certificates have expired can ask nobody, as there may be no quorum without
 * it. It certifies itself from its copy of the keyring. Returns whether it has.
 */
export async function renewAloneIfExpired(home: Home): Promise<boolean> {
  const holder = holderOf(home.credentials.cert);
  const keyring =
    home.isControl && holder.expiresAt <= Date.now() && new RootKeyFiles(home).keyring;
  if (!keyring) return false;
  const issuer = { keyring, rootKey: "", lifeMs: STOPGAP_MS };
  home.renew(await enrolHere(issuer, home.settings, holder.id));
  return true;
}
