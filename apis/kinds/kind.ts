import type { Schema } from "../schema/fields.ts";

/** A kind of object. `Spec` is its spec once validated, with defaults filled in. */
export interface Kind<Spec = unknown> {
  name: string;
  scope: "global" | "namespaced";
  summary: string;
  spec: Schema<Spec>;
}

export type SpecOf<K> = K extends Kind<infer Spec> ? Spec : never;

export function defineKind<Spec>(kind: Kind<Spec>): Kind<Spec> {
  return kind;
}
