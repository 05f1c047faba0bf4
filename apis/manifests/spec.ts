import type { Kind } from "../kinds/kind.ts";
import { sourcedSpec, type TendObject } from "../object.ts";
import { parseWith } from "../schema/validate.ts";

/** An object's spec as typed data, with defaults filled in. */
export function specOf<Spec>(kind: Kind<Spec>, object: TendObject): Spec {
  return parseWith(kind.spec, sourcedSpec(object), `${kind.name} spec`);
}
