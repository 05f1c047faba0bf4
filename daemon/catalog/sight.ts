import { Domain } from "../../apis/kinds/domain.ts";
import type { Reference } from "../../apis/object.ts";
import { toRead } from "../access/object-needs.ts";
import { isMet } from "../access/roles.ts";
import type { World } from "../state/world.ts";

/** Whether a user could `get` an object. */
export type Sight = (reference: Reference) => boolean;

export function sightOf(world: World, user: string): Sight {
  const known = new Map<string, boolean>();
  return (reference) => {
    const { kind, namespace, name } = reference;
    // Who may read a Domain depends on which one it is.
    const key = `${kind}/${kind === Domain.name ? name : namespace}`;
    const maySee = known.get(key) ?? toRead(reference, world).every((it) => isMet(world, user, it));
    known.set(key, maySee);
    return maySee;
  };
}
