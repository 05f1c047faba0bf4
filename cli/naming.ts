/** Takes `KIND NAME` or, as `tend apply` prints them, `KIND/NAME`. */
export function kindAndName(
  first: string,
  second: string | undefined,
): [string, string | undefined] {
  const slash = first.indexOf("/");
  if (slash < 0 || second !== undefined) return [first, second];
  return [first.slice(0, slash), first.slice(slash + 1)];
}
