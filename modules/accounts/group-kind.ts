import type { Change, Facet, Host, ResourceKind } from "../../engine/module/index.ts";
import { runTool } from "../system/tools.ts";
import { GROUPS, localEntry, membersOf, type GroupState } from "./database.ts";
import { userOf, usersWithGroup } from "./lookup.ts";
import { refuseTakenId } from "./policy.ts";

/** `initial` is what it starts from if it has to be made. */
export type GroupWish = { initial: GroupState } | GroupState | null;

/** Who is in a group is part of each user's state. */
export const GROUP: ResourceKind<GroupState> = {
  ...GROUPS,
  write,
  view({ id, before, after }) {
    if (!before || !after) return { lines: [`${after ? "new" : "remove"} group ${id}`] };
    return { lines: [`gid of group ${id}: ${before.gid} -> ${after.gid}`] };
  },
  watched: () => ["/etc/group"],
  undo: {
    obstacle: ({ id, after }) =>
      !after && membersOf(localEntry("group", id)).length > 0 ? "it has members" : undefined,
    objection({ id, before, after }, host) {
      const [user] = before && !after ? usersIn(id, before, host) : [];
      return user === undefined ? undefined : `the user ${user} is in it`;
    },
  },
};

export const GROUP_FACET: Facet<GroupState, GroupWish> = {
  kind: GROUP,
  want(wish, current) {
    if (!wish) return null;
    return "initial" in wish ? (current ?? wish.initial) : current && wish;
  },
};

/** Its members, and those whose primary group it is. */
export function usersIn(name: string, { gid }: GroupState, host: Host): string[] {
  const members = membersOf(localEntry("group", name)).filter(
    (user) => userOf(user, host)?.groups.includes(name) ?? !localEntry("passwd", user),
  );
  return [...usersWithGroup({ name, id: gid }, host), ...members];
}

async function write({ id, before, after }: Change<GroupState>, host: Host): Promise<void> {
  if (!after) {
    await runTool(["groupdel", "--", id], host);
    return;
  }
  refuseTakenId("group", id, after.gid, host);
  await runTool([before ? "groupmod" : "groupadd", "--gid", String(after.gid), "--", id], host);
}
