// What a node can owe. These are kept on disk between runs. A TaskBook's own handler goes by its
// name as written, and all else by its JSON text after a character that no name has.

export type Owed =
  | { kind: "own"; name: string }
  /** One inclusion's copy of a handler. */
  | { kind: "included"; path: string; name: string; lineage: string }
  /** All that listen to a topic. */
  | { kind: "topic"; name: string }
  /** Those, and all of that name, in files that may not have been included yet. */
  | { kind: "any"; name: string };

const PREFIX = "\0";

export function idOf(owed: Owed): string {
  return owed.kind === "own" ? owed.name : PREFIX + JSON.stringify(owed);
}

export function parseId(id: string): Owed {
  return id.startsWith(PREFIX) ? (JSON.parse(id.slice(1)) as Owed) : { kind: "own", name: id };
}
