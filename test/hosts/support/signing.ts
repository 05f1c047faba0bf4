// The key that signs a host's test repositories.
import { join } from "node:path";
import { EXCHANGE, type TestHost } from "./host.ts";

export const GNUPG_HOME = "/run/gnupg";
export const GPG = `gpg --homedir ${GNUPG_HOME} --batch --quiet`;
export const KEY = join(EXCHANGE, "key.asc");

/** The first one made is the one that signs. Gives its fingerprint. */
export async function makeKey(host: TestHost, name = "key", algorithm = "ed25519") {
  const listing = await host.sh(`mkdir -p -m 700 ${GNUPG_HOME}
    ${GPG} --passphrase '' --quick-generate-key ${name} ${algorithm} sign never
    ${GPG} --armor --export =${name} > ${EXCHANGE}/${name}.asc
    ${GPG} --with-colons --list-keys =${name}`);
  return /^fpr:+(\w+):/m.exec(listing)![1]!;
}
