// `groups`. tend sorts a group's nodes by name, and Ansible has them as the inventory does.
import type { Expr } from "../../../engine/template/syntax/tree.ts";
import { type Code, entry, filtered, tight } from "./code.ts";
import { guesserOf } from "./guesses.ts";
import type { Rewriter } from "./rewriter.ts";

/** The variable that has the groups which tend names or orders otherwise, as Ansible does. */
export const AS_LISTED = "groups_as_listed";

/** For `groups.NAME`, or `groups[key]`. */
export function groupOf(
  name: string | undefined,
  key: Expr | undefined,
  rewriter: Rewriter,
): Code | undefined {
  const { knowledge, setting } = rewriter;
  const { alteredGroups: altered } = knowledge;
  if (name === undefined ? key && altered.size > 0 : altered.has(name)) {
    knowledge.mention(AS_LISTED);
    if (name !== undefined) return entry(AS_LISTED, name);
    return key && tight(`(groups | combine(${AS_LISTED}))[${rewriter.text(key)}]`);
  }

  // An inventory brings its own group "all".
  if (knowledge.hosts.size > 0) return undefined;
  if (name === "all") return filtered("nodes | list");
  const guesses = key ? guesserOf(setting.site.importing).of(key) : [];
  if (!key || !guesses.some(({ sample }) => sample === "all")) return undefined;
  return tight(`dict(groups, all=nodes | list)[${rewriter.text(key)}]`);
}
