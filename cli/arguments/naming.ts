import { Problem } from "../../apis/problem.ts";

/** Takes `KIND NAME` or, as `tend apply` prints them, `KIND/NAME`. */
export function kindAndName(
  first: string,
  second: string | undefined,
): [string, string | undefined] {
  const slash = first.indexOf("/");
  if (slash < 0 || second !== undefined) return [first, second];
  return [first.slice(0, slash), first.slice(slash + 1)];
}

/** What `pause` and `resume` are given. A node and a TaskBook may have the same name. */
export function pausable(
  first: string,
  second: string | undefined,
): { kind: string; name: string } {
  const [kind, name] = kindAndName(first, second);
  if (name !== undefined) return { kind, name };
  const message = "a kind and a name are needed";
  throw new Problem({
    code: "Usage",
    message,
    remedy: "Write taskbook, node, cronjob or trigger, and then its name.",
  });
}
