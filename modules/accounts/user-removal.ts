// What a `user` step with `state: absent` asks of the user, of its own group and of its home.
import { join } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Claims, Host } from "../../engine/module/index.ts";
import { locateToChange } from "../paths/locate.ts";
import { localEntries, NO_HOME } from "./database.ts";
import { usersIn } from "./group-kind.ts";
import { localAccount, notLocal, outsideEntry, userOf } from "./lookup.ts";
import type { UserWish } from "./user-kind.ts";
import type { UserSpec } from "./user-parameters.ts";

export async function claimNoUser(spec: UserSpec, host: Host): Promise<Claims<UserWish>> {
  const { name } = spec;
  const current = userOf(name, host);
  const options = spec.force ? { isForced: true } : undefined;
  const claims: Claims<UserWish> = [
    { id: name, part: "existence", wish: { type: "absence" }, options },
  ];
  if (!current) {
    if (await outsideEntry("passwd", name, host)) throw notLocal("passwd", name);
    return claims;
  }
  if (name === "root") throw refusal("the host cannot do without root", "Correct the name.");

  const gid = current.group === name ? localAccount("group", name, host)?.id : undefined;
  if (gid !== undefined && usersIn(name, { gid }, host).every((user) => user === name)) {
    claims.push({ facet: "group", id: name, part: "existence", wish: null, isImplied: true });
  }
  if (spec.removeHome) {
    const { id } = locateToChange(current.home, host, { follow: false });
    refuseSharedHome(name, current.home);
    const wish = { uid: current.uid };
    claims.push({ facet: "oldHome", id, part: "whole", wish, isImplied: true });
  }
  return claims;
}

function refuseSharedHome(name: string, home: string): void {
  const [other] =
    localEntries("passwd").find(
      (entry) => entry[0] !== name && join(entry[5] ?? "", "/").startsWith(join(home, "/")),
    ) ?? [];
  if (other === undefined || home === NO_HOME) return;
  throw refusal(`${home} holds the home of "${other}" too`, 'Leave out "removeHome".');
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
