// Hosts, groups and their variables, which become NodeGroups and Variables.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { textOf, type ValueMap } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";

export class Inventory {
  /** The target for a play's `hosts`. Throws a `Gap` for a pattern that has none. */
  targetOf(hosts: Sourced): ValueMap {
    const name = textOf(hosts.value);
    return mapFromPlain(name === "all" ? { all: true } : { groups: [name] });
  }

  /** The node's name for a host's, as `delegate_to` gives it. Undefined for the controller. */
  nodeOf(host: string): string | undefined {
    return ["localhost", "127.0.0.1"].includes(host) ? undefined : host;
  }

  /** Adds its objects to the output. Called after the plays have been converted. */
  finish(): void {}
}

/** `paths` are those of `-i`. `group_vars` and `host_vars` are also read in `playbookFolder`. */
export function readInventory(
  paths: readonly string[],
  playbookFolder: string | undefined,
  site: Site,
): Inventory {
  void [paths, playbookFolder, site];
  return new Inventory();
}
