import { asItems } from "../runtime/expect.ts";
import { type Item, Namespace } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import type { Scope } from "../runtime/scope.ts";
import type { Target } from "../syntax/tree.ts";

export function assign(scope: Scope, target: Target, item: Item): void {
  if (target.kind === "name") {
    scope.names.set(target.name, item);
  } else if (target.kind === "attribute") {
    const owner = scope.get(target.name);
    if (!(owner instanceof Namespace)) {
      const remedy = `Make it one first: {% set ${target.name} = namespace() %}.`;
      throw fault(`"${target.name}" is not a namespace, so its attributes cannot be set`, remedy);
    }
    owner.attributes.set(target.attribute, item);
  } else {
    const parts = asItems(item);
    if (parts.length !== target.items.length) {
      throw fault(
        `cannot unpack ${parts.length} values into ${target.items.length} names`,
        "Give one name for each value. For a map's keys and values, use .items().",
      );
    }
    target.items.forEach((part, index) => assign(scope, part, parts[index] ?? null));
  }
}
