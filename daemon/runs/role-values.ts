// The variables of a TaskBook's roles, for `tend explain`, which sends a node no steps or files.
import { roleOf } from "../../apis/manifests/roles.ts";
import { decodeMap, decodeValue, encodeValue } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isMap, type Value } from "../../apis/values/value.ts";
import type { RoleFile } from "../../apis/variables/book-layers.ts";
import type { EngineThread } from "../agent/engine-thread.ts";
import type { Blobs } from "../store/blobs.ts";
import type { PinnedBook } from "./pins.ts";

export async function roleFilesOf(
  book: PinnedBook,
  blobs: Blobs,
  checker: EngineThread,
): Promise<RoleFile[]> {
  const files = Object.entries(book.files ?? {});
  if (files.every(([place]) => roleOf(place) === "")) return [];
  const contents = new Map<string, Uint8Array>();
  for (const [, digest] of files) contents.set(digest, await blobs.get(digest));
  const found = await checker.roleValues({ book, contents });
  return found.map(({ text, source, ...rest }) => ({
    ...rest,
    values: new Sourced(decodeValue(text), source),
  }));
}

/** A book without steps, in which the roles' values have the ranks that they would in a run. */
export function withRoleValues(book: PinnedBook, roles: readonly RoleFile[]): PinnedBook {
  if (roles.length === 0) return book;
  const spec = decodeMap(book.spec);
  const of = (part: RoleFile["part"]): Value[] =>
    roles.filter((it) => it.part === part).map(({ values }) => values.value);
  const merged = (maps: (Value | undefined)[]): Value =>
    new Map(maps.filter(isMap).flatMap((map) => [...map]));
  spec.set("vars", merged([...of("defaults"), spec.get("vars")]));
  spec.set("locals", merged([spec.get("locals"), ...of("vars")]));
  return { ...book, spec: encodeValue(spec), source: undefined };
}
