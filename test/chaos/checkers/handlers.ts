import { entriesOf } from "../history.ts";
import type { Checker } from "./checker.ts";

/** `verify` comes after the handlers. By then each has run with what its file now holds. */
export const handlers: Checker = (history) => {
  const restartedWith = new Map<string, string | undefined>();
  const changes = new Set<string>();
  const violations = new Set<string>();
  for (const { node, word, details } of entriesOf(history, "diary")) {
    const [file, content] = details;
    const place = `${file} on ${node}`;
    if (word === "restarted") restartedWith.set(place, content);
    if (word !== "verified") continue;
    const change = `${place} became ${content}`;
    changes.add(change);
    if (restartedWith.get(place) !== content) violations.add(`${change}, and no handler followed`);
  }
  return { observations: changes.size, of: "changed files", violations: [...violations] };
};
