import { Problem } from "../apis/problem.ts";
import { flag } from "../apis/schema/fields.ts";
import { defineResource, details, presence, type Claim } from "../engine/module/index.ts";
import { accountId, accountName } from "./accounts/fields.ts";
import { GROUP, GROUP_FACET, type GroupWish } from "./accounts/group-kind.ts";
import { findId, localAccount, notLocal, outsideEntry, usersWithGroup } from "./accounts/lookup.ts";
import { freeId, refuseTakenId } from "./accounts/policy.ts";

export const group = defineResource({
  name: "group",
  summary: "A local group.",
  example: `
    - group: { name: deploy }
    - group: { name: web, system: true, gid: 480 }
  `,
  notes: [
    "Its members are set with the `groups` of each `user`. Changing `gid` changes no files.",
    "Repair gives a deleted group its old id again. Revert and prune do not remove a group " +
      "that still has users in it.",
    "A group from a directory service such as LDAP counts as present, and is never changed.",
  ],
  result: { gid: "With `details`: its id." },
  ...GROUP_FACET,
  subject: ["name"],
  shorthand: "name",
  parameters: {
    name: accountName.describe("The group's name."),
    state: presence(),
    gid: accountId.optional().describe("Its id. A new group gets the next free one."),
    system: flag().default(false).describe("A new group gets an id from the system's range."),
    details: details(),
  },
  reach: ({ name }) => (name === undefined ? [] : [{ kind: GROUP, id: name }]),

  async claims({ name, state, gid, system }, host): Promise<Claim<GroupWish>[]> {
    const current = localAccount("group", name, host);
    const outside = current ? undefined : await outsideEntry("group", name, host);
    if (outside) {
      if (state === "present" && (gid === undefined || gid === Number(outside[2]))) return [];
      throw notLocal("group", name);
    }
    if (state === "absent") {
      const [user] = current ? usersWithGroup(current, host) : [];
      if (user !== undefined) throw stillPrimary(name, user);
      return [{ id: name, part: "existence", wish: null }];
    }

    if (gid !== undefined) refuseTakenId("group", name, gid, host);
    const initial = {
      gid: gid ?? current?.id ?? (await freeId("group", { isSystem: system }, host)),
    };
    const existence = { id: name, part: "existence", wish: { initial } };
    return gid === undefined ? [existence] : [existence, { id: name, part: "gid", wish: { gid } }];
  },

  details: {
    moment: "after",
    async read({ name, state }, host) {
      if (state === "absent") return { values: new Map() };
      if (host.overlay(GROUP).get(name)) {
        return { values: new Map(), unforeseen: `depends on changes to the group ${name}` };
      }
      return { values: new Map([["gid", BigInt(await findId("group", name, host))]]) };
    },
  },
});

function stillPrimary(name: string, user: string): Problem {
  return new Problem({
    code: "Refused",
    message: `"${name}" is the primary group of the user "${user}"`,
    remedy: "Remove that user first, or give it another group.",
  });
}
