// The variables that a TaskBook and its roles give before any step has run.
import { sourcedSpec, type TendObject } from "../object.ts";
import type { Sourced } from "../values/source.ts";

/** A file of variables that a role shows to the whole TaskBook. */
export interface RoleFile {
  role: string;
  part: "defaults" | "vars";
  values: Sourced;
}

export interface Layer {
  owner: { kind: string; name: string };
  /** Whether it beats Variables or loses to them. */
  rank: "locals" | "defaults";
  /** The same in words. */
  strength: string;
  values: Sourced | undefined;
}

/** Strongest first. */
export function layersOf(book: { object: TendObject; roles: readonly RoleFile[] }): Layer[] {
  const { object, roles } = book;
  const owner = { kind: object.kind, name: object.metadata.name };
  const spec = sourcedSpec(object);
  const ofRoles = (part: RoleFile["part"], rank: Layer["rank"]): Layer[] =>
    roles
      .filter((file) => file.part === part)
      .map(({ role: name, values }) => {
        return { owner: { kind: "role", name }, rank, strength: `in its ${part}/`, values };
      })
      .reverse();
  return [
    ...ofRoles("vars", "locals"),
    { owner, rank: "locals", strength: "in its locals", values: spec.get("locals") },
    { owner, rank: "defaults", strength: "a default in its vars", values: spec.get("vars") },
    ...ofRoles("defaults", "defaults"),
  ];
}
