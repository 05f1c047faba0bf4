// Vault's address is kept with its credentials, so a Secret that names them cannot send them
// elsewhere. Nothing comes from the daemon's environment.
import type { VaultSource } from "../../../apis/kinds/secret.ts";
import { Problem } from "../../../apis/problem.ts";

export interface Login {
  address: URL;
  /** PEM certificates to trust instead of the usual ones. */
  ca: string | undefined;
  /** Vault's own sort of namespace. */
  namespace: string | undefined;
  method: { token: string } | { mount: string; roleId: string; secretId: string | undefined };
}

const HEADER_TEXT = /^[!-~]*$/;

/** `values` are those of the Secret with this name. No problem quotes one. */
export function loginIn(values: ReadonlyMap<string, string>, name: string): Login {
  const get = (key: string): string | undefined => values.get(key)?.trim() || undefined;
  const refusal = (what: string, remedy: string): Problem =>
    new Problem({ code: "Environment", message: `Secret "${name}" ${what}`, remedy });

  const address = URL.parse(get("address") ?? "");
  if (!address || !["https:", "http:"].includes(address.protocol)) {
    throw refusal('has no URL as its "address"', "Give one like https://vault.example.com:8200.");
  }
  const odd = ["token", "namespace"].find((key) => !HEADER_TEXT.test(get(key) ?? ""));
  if (odd) throw refusal(`has a space or an odd character in its "${odd}"`, "Copy it again.");

  const [token, roleId] = [get("token"), get("roleId")];
  const place = { address, ca: get("ca"), namespace: get("namespace") };
  if (token !== undefined && roleId === undefined) return { ...place, method: { token } };
  if (roleId !== undefined && token === undefined) {
    const mount = get("authMount") ?? "approle";
    return { ...place, method: { mount, roleId, secretId: get("secretId") } };
  }
  throw refusal("must have one way to log in", 'Give it "token", or else "roleId" and "secretId".');
}

export function missingCredentials({ secret }: VaultSource): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no Secret "${secret}" in its namespace to say how Vault is reached`,
    remedy: 'Apply one with "address", and with "token" or else "roleId" and "secretId".',
  });
}

export function credentialsInVault({ secret }: VaultSource): Problem {
  return new Problem({
    code: "InvalidValue",
    message: `its credentials are in Secret "${secret}", which comes from Vault itself`,
    remedy: 'Give them as "values" or "sealed", in a Secret of their own.',
  });
}
