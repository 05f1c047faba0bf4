import type { Documented } from "../schema/documented.ts";
import type { Schema } from "../schema/fields.ts";

/** A kind of object. `Spec` is its spec once validated, with defaults filled in. */
export interface Kind<Spec = unknown> extends Documented {
  name: string;
  scope: "global" | "namespaced";
  spec: Schema<Spec>;
  /** Whether its spec may hold `steps`, which are checked, and whose files travel with it. */
  hasSteps?: boolean;
  /** The field of its spec that holds those `steps`, if the spec does not itself. */
  stepsIn?: string;
  /** The field of its spec that lists the files and folders which travel with it. */
  filesIn?: string;
  /** The paths among those files that stay behind. */
  leavesOut?: RegExp;
  /** Describes each field of the status that daemons give it. */
  status?: Record<string, string>;
}

export type SpecOf<K> = K extends Kind<infer Spec> ? Spec : never;

export function defineKind<Spec>(kind: Kind<Spec>): Kind<Spec> {
  return kind;
}
