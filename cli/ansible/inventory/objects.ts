// The NodeGroups and Variables of `inventory.yaml`.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import { isMap, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { INVENTORY_MARK } from "../../local/inventory.ts";
import { objectOf } from "../output/output.ts";
import { comment, setRemark, type Remark } from "../remarks.ts";
import { AS_LISTED } from "../templates/groups.ts";
import { withoutPasswords } from "./connection.ts";
import { Names } from "./names.ts";
import { ALL, familyOf, type Group, type Layer, type Roster } from "./roster.ts";

/** Leaves room for a Variable between any two. */
const PRIORITY_STEP = 10;
/** The other Variables of the output have these. */
const TAKEN = ["other-hosts", "lookups", AS_LISTED];

export interface Converted extends Layer {
  values: ValueMap;
}

export interface Naming {
  groups: Names;
  nodes: Names;
}

export function nodeGroupOf(group: Group, roster: Roster, naming: Naming): ValueMap {
  const hosts = [...roster.hostsOf(group.name)];
  const nodes: Value[] = hosts.map((host) => naming.nodes.of(host));
  for (const [index, host] of hosts.entries()) {
    setRemark(nodes, index, withoutPasswords(group.hosts.get(host)));
  }
  const spec = new Map([["nodes", nodes]]);
  const below = [...familyOf(group)].slice(1).map(({ name }) => naming.groups.of(name));
  const about =
    group.name === ALL
      ? "A cluster's nodes need these names."
      : `With those of ${below.join(", ")}.`;
  if (below.length > 0) setRemark(spec, "nodes", { before: comment(about) });

  const object = objectOf("NodeGroup", naming.groups.of(group.name), spec);
  const metadata = object.get("metadata");
  if (group.name === ALL && isMap(metadata)) {
    metadata.set("annotations", mapFromPlain({ [INVENTORY_MARK]: "true" }));
    const before = comment("With this, --local stands in for one of these nodes.");
    setRemark(metadata, "annotations", { before });
  }
  return headed(object, [group.remark]);
}

/** Each has a higher priority than all before it that it could meet, so there is never a tie. */
export function variablesOf(
  layers: Converted[],
  targetOf: (layer: Layer) => ValueMap | undefined,
): ValueMap[] {
  const names = new Names(TAKEN);
  const highestOn = new Map<string, number>();
  let count = 0;
  return layers.map((layer) => {
    const target = targetOf(layer);
    const nodes = "hosts" in layer.owner && target?.has("nodes") ? layer.owner.hosts : undefined;
    const rank = nodes
      ? nodes.reduce((most, host) => Math.max(most, (highestOn.get(host) ?? -1) + 1), 0)
      : count++;
    for (const host of nodes ?? []) highestOn.set(host, rank);

    const spec = { target, priority: rank * PRIORITY_STEP || undefined, values: layer.values };
    const origin = layer.variables.at && { before: comment(`From ${layer.variables.at.file}`) };
    return headed(objectOf("Variable", names.fresh(layer.label), spec), [origin, layer.remark]);
  });
}

function headed(object: ValueMap, remarks: (Remark | undefined)[]): ValueMap {
  const lines = remarks.map(withoutPasswords).flatMap((it) => [it?.before, it?.beside]);
  const before = lines.filter(Boolean).join("\n");
  setRemark(object, "apiVersion", before === "" ? undefined : { before });
  return object;
}
