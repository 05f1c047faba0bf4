import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Finding, Host } from "../../engine/module/index.ts";
import { USERS } from "./database.ts";
import { detailsOfKey } from "./key-pair.ts";
import { findUser, userOf } from "./lookup.ts";
import { keyPathOf } from "./user-claims.ts";
import type { UserSpec } from "./user-parameters.ts";

export async function detailsOfUser(spec: UserSpec, host: Host): Promise<Finding> {
  const { name } = spec;
  if (spec.state === "absent") return { values: mapFromPlain({ name }) };
  const { uid, gid, home } = await findUser(name, host);
  const { shell, comment } = userOf(name, host) ?? {};
  const key = spec.generateKey ? detailsOfKey(keyPathOf(spec, home), "ssh_", host) : undefined;
  const values = new Map([...mapFromPlain({ name, home, shell, comment }), ...(key?.values ?? [])]);
  // A package that a plan does not install may take the ids first.
  if (host.overlay(USERS).get(name) && !USERS.read(name)) {
    return { values, unforeseen: `depends on the user ${name}, which a plan does not make` };
  }
  return { ...key, values: values.set("uid", BigInt(uid)).set("gid", BigInt(gid)) };
}
