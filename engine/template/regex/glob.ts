import { escapePattern, replaceEach } from "../python/text.ts";

/** A name with the wildcards `*`, `?` and `[...]`, as a regular expression. */
export function globPattern(name: string): string {
  return replaceEach(name, /\[(!?)(\]?[^\]/]{0,255})\]|[^]/g, ([whole, not, set]) => {
    if (set) return `[${not ? "^" : ""}${set.replace(/[\\^[]/g, "\\$&")}]`;
    return whole === "*" ? ".*" : whole === "?" ? "." : escapePattern(whole);
  });
}
