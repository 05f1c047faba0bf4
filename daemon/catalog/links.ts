// What each kind of object needs, as its spec says. What a template happens to read is not here.
import type { GraphEdge } from "../../apis/graph.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import { DEFAULT_NAMESPACE, referenceTo, type Reference } from "../../apis/object.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { textsAt } from "./picking.ts";

/** Stands for a kind in the ids of things outside tend. */
export const EXTERNAL = "External";
export const CONTAINS = "contains";
export const TARGETS = "targets";

/** With `isNeeded` it is the other that needs this one. */
type Mention = [path: string, kind: string, relation: string, isNeeded?: boolean];

const TARGETING: Mention[] = [
  ["target.groups", "NodeGroup", TARGETS],
  ["target.nodes", "Node", TARGETS],
];
const WORKING: Mention[] = [
  ...TARGETING,
  ["taskBooks", "TaskBook", "runs"],
  ["function", "Function", "calls"],
];
const SERVING: Mention[] = [
  ["domain", "Domain", "answersAt"],
  ["routes.domain", "Domain", "answersAt"],
  ["network", "Network", "isOn"],
  ["uses", "Service", "uses"],
  ["placement.region", "Region", "runsIn"],
  ["placement.zone", "Zone", "runsIn"],
  ["secrets", "Secret", "reads"],
];
const POLLING: Mention = ["statusEndpoints.secret", "Secret", "reads"];

const MENTIONS: Partial<Record<string, Mention[]>> = {
  Resource: [
    ["environment", "Environment", CONTAINS, true],
    ["dependsOn", "Resource", "dependsOn"],
    ["dependsOn.external", EXTERNAL, "dependsOn"],
    ["provision.taskBook", "TaskBook", "provision"],
    ["destroy.taskBook", "TaskBook", "destroy"],
    POLLING,
  ],
  Environment: [POLLING],
  TaskBook: [...TARGETING, ["dependsOn", "TaskBook", "dependsOn"], ["after", "TaskBook", "after"]],
  CronJob: WORKING,
  Trigger: [...WORKING, ["webhook.secret", "Secret", "reads"]],
  Beacon: TARGETING,
  Webhook: [["secret", "Secret", "reads"]],
  Secret: [["vault.secret", "Secret", "reads"]],
  Repository: [
    ["secret", "Secret", "reads"],
    ["webhookSecret", "Secret", "reads"],
  ],
  Service: SERVING,
  Function: [...SERVING, ["runtime", "Runtime", "runsOn"]],
  Component: [
    ["service", "Service", "version", true],
    ["secrets", "Secret", "reads"],
  ],
  Domain: [["tls.secret", "Secret", "reads"]],
  Network: TARGETING,
  Zone: [
    ...TARGETING,
    ["region", "Region", "isIn"],
    ["provision.taskBook", "TaskBook", "provision"],
  ],
  NodeGroup: [["nodes", "Node", CONTAINS]],
  RoleBinding: [["users", "User", "binds"]],
  ClusterVariablesBinding: [["variables", "ClusterVariable", "binds"]],
};

export function isExternal(kind: string): boolean {
  return kind.toLowerCase() === EXTERNAL.toLowerCase();
}

/** Something outside is known only from the Resources that name it. */
export function readThrough({ kind, namespace, name }: Reference): Reference {
  return { kind: isExternal(kind) ? "Resource" : kind, namespace, name };
}

export function linksOf(record: ObjectRecord, spec: ValueMap): GraphEdge[] {
  const reference = referenceTo(record);
  const id = objectId(reference);
  const [given] = ["namespace", "provision.namespace"].flatMap((path) => textsAt(spec, path));
  const home = reference.namespace || (given ?? DEFAULT_NAMESPACE);
  return (MENTIONS[record.kind] ?? []).flatMap(([path, kind, relation, isNeeded]) => {
    const names = [...new Set(textsAt(spec, path))];
    const isGlobal = names.length > 0 && kind !== EXTERNAL && kindNamed(kind).scope === "global";
    return names.map((name) => {
      const other = objectId({ kind, namespace: isGlobal ? "" : home, name });
      return isNeeded ? { from: other, to: id, relation } : { from: id, to: other, relation };
    });
  });
}
