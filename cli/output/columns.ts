// What `tend get` shows of each kind.
import { shortCommit } from "../../apis/git-names.ts";
import type { ServiceStatus } from "../../apis/kinds/service.ts";
import type { TendObject } from "../../apis/object.ts";
import { describeSplit } from "../../apis/traffic.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isMap, textOf, textsIn, type Value, type ValuePath } from "../../apis/values/value.ts";
import type { Restrained } from "../../client/restrained.ts";
import { formatPause } from "./restraints.ts";
import { paintStatus } from "./status-words.ts";
import { colors, oneLine } from "./terminal.ts";
import { ageOf, fromNow, timeBetween } from "./times.ts";

const WIDEST_CELL = 60;

/** One that is `rare` is shown only if some object has something in it. */
type Column = [title: string, cell: (object: Restrained) => string, use?: "rare"];

const field =
  (...path: ValuePath): Column[1] =>
  (object) =>
    cellOf(valueAt(object, path));
const word =
  (...path: ValuePath): Column[1] =>
  (object) =>
    paintStatus(field(...path)(object));
const share =
  (part: string): Column[1] =>
  (object) =>
    object.status
      ? `${field("status", "nodes", part)(object)}/${field("status", "nodes", "targeted")(object)}`
      : "-";

const moment =
  (name: string): Column[1] =>
  ({ status }) =>
    fromNow(textOf(status?.get(name)));

const PAUSED: Column = [
  "PAUSED",
  ({ restraints }) => {
    const [pause] = restraints?.pauses ?? [];
    return pause ? colors.yellow(cellOf(formatPause(pause))) : "-";
  },
  "rare",
];

const FROM_GIT: Column = [
  "FROM GIT",
  ({ metadata: { repository, commit, namespace } }) =>
    repository === undefined
      ? "-"
      : `${repository.replace(`${namespace}/`, "")}@${commit ? shortCommit(commit) : "(edited)"}`,
];

function commitIn({ status }: TendObject): string {
  return shortCommit(cellOf(status?.get("commit")));
}

function slots(title: string, part: "node" | "run"): Column {
  const cell: Column[1] = ({ restraints }) =>
    cellOf(restraints?.slots.map((slot) => slot[part] + (slot.isStuck ? "(stuck)" : "")));
  return [title, cell, "rare"];
}

const VARIABLE_COLUMNS: Column[] = [
  ["TARGET", (variable) => cellOf(valueAt(variable, ["spec", "target"]) ?? "all")],
  [
    "NAMES",
    (variable) =>
      cellOf(["values", "computed"].flatMap((key) => keysOf(valueAt(variable, ["spec", key])))),
  ],
];

const SERVING_COLUMNS: Column[] = [
  ["DOMAIN", field("spec", "domain")],
  ["PATH", pathsOf],
  ["TRAFFIC", (it) => (it.status ? cellOf(describeSplit(servingOf(it).traffic)) : "-")],
  ["STATE", word("status", "conditions", 0, "reason")],
  ["READY", readyInstancesOf],
];

const COLUMNS: Record<string, Column[] | undefined> = {
  Node: [
    ["HEALTH", (node) => (node.status ? word("status", "health")(node) : "joining")],
    ["ROLES", field("spec", "roles")],
    ["ZONE", field("status", "zone"), "rare"],
    ["DRAINED", (node) => (valueAt(node, ["status", "drained"]) === true ? "yes" : "-"), "rare"],
    ["LEADER", (node) => (valueAt(node, ["status", "leader"]) === true ? "yes" : "-")],
    ["ADDRESS", field("status", "endpoints", "gossip")],
    [
      "LABELS",
      ({ metadata }) => cellOf(Object.entries(metadata.labels).map((pair) => pair.join("="))),
    ],
    slots("SLOT HELD BY", "run"),
    PAUSED,
  ],
  NodeGroup: [
    ["SELECTOR", field("spec", "selector")],
    ["MEMBERS", field("status", "members")],
    ["MAX DISRUPTED", field("spec", "maxDisrupted"), "rare"],
    slots("SLOTS HELD", "node"),
  ],
  TaskBook: [
    ["MODE", (taskBook) => cellOf(valueAt(taskBook, ["spec", "mode"]) ?? "continuous")],
    ["TARGET", field("spec", "target")],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["CONVERGED", share("converged")],
    slots("SLOTS HELD", "node"),
    PAUSED,
  ],
  User: [
    ["OIDC", field("spec", "oidc"), "rare"],
    ["DISABLED", field("spec", "disabled"), "rare"],
  ],
  RoleBinding: [
    ["ROLE", field("spec", "role")],
    ["USERS", field("spec", "users")],
    ["CLUSTER-WIDE", field("spec", "clusterWide"), "rare"],
  ],
  Namespace: [["NODES", field("spec", "nodes"), "rare"]],
  Variable: VARIABLE_COLUMNS,
  ClusterVariable: VARIABLE_COLUMNS,
  Secret: [
    ["TARGET", field("spec", "target")],
    ["KEYS", field("status", "keys")],
    ["STATE", word("status", "conditions", 0, "reason")],
  ],
  ClusterVariablesBinding: [
    ["VARIABLES", field("spec", "variables")],
    ["NAMESPACES", field("spec", "namespaces")],
  ],
  Beacon: [
    ["TARGET", field("spec", "target")],
    ["EVENT", field("spec", "event")],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["PASSING", share("passing")],
    ["TROUBLE", troubleOf, "rare"],
  ],
  Network: [
    ["CIDR", field("spec", "cidr")],
    ["SERVICE CIDR", field("spec", "serviceCidr")],
    ["TUNNEL", (network) => cellOf(network.spec.get("tunnel") ?? "wireguard")],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["READY", share("ready")],
  ],
  Region: [
    ["DNS NAME", field("spec", "dnsName")],
    ["ZONES", field("status", "zones")],
  ],
  Zone: [
    ["DISPLAY NAME", ({ metadata }) => cellOf(metadata.displayName), "rare"],
    ["PROVIDER", field("spec", "provider")],
    ["REGION", field("spec", "region")],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["NODES", field("status", "nodes")],
  ],
  Domain: [
    ["HOST", field("spec", "host")],
    ["BOUND TO", field("spec", "namespace")],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["PATHS", (domain) => cellOf(keysOf(valueAt(domain, ["status", "services"])))],
  ],
  Component: [
    ["SERVICE", field("spec", "service")],
    ["VERSION", field("spec", "version")],
    [
      "RUNS",
      ({ spec }) => cellOf(spec.get("image") ?? textsIn(spec.get("command") ?? []).join(" ")),
    ],
  ],
  Service: SERVING_COLUMNS,
  Function: [["RUNTIME", field("spec", "runtime")], ...SERVING_COLUMNS],
  Runtime: [
    ["RUN", ({ spec }) => cellOf(textsIn(spec.get("run") ?? null).join(" "))],
    ["FUNCTIONS", field("status", "functions")],
  ],
  Environment: [
    ["PHASE", word("status", "phase")],
    ["HEALTH", word("status", "health")],
    ["UP", (it) => ["up", "all"].map((key) => field("status", "resources", key)(it)).join("/")],
    ["EXPIRES", moment("expiresAt"), "rare"],
    ["ENTRY POINTS", field("status", "entrypoints"), "rare"],
    ["DESCRIPTION", field("spec", "description"), "rare"],
    ["WHY", field("status", "reason"), "rare"],
  ],
  Resource: [
    ["ENVIRONMENT", field("spec", "environment")],
    ["PHASE", word("status", "phase")],
    ["HEALTH", word("status", "health")],
    ["DEPENDS ON", field("spec", "dependsOn"), "rare"],
    ["DESCRIPTION", field("spec", "description"), "rare"],
    ["WHY", field("status", "reason"), "rare"],
  ],
  Repository: [
    ["URL", field("spec", "url")],
    ["REF", (repository) => cellOf(repository.spec.get("ref") ?? "main")],
    ["COMMIT", commitIn],
    ["OBJECTS", field("status", "objects")],
    ["STATE", word("status", "conditions", 0, "reason")],
    [
      "WHY",
      (it) =>
        valueAt(it, ["status", "conditions", 0, "status"]) === "False"
          ? field("status", "conditions", 0, "message")(it)
          : "-",
      "rare",
    ],
  ],
  Run: [
    ["TASKBOOK", field("spec", "taskBook")],
    ["REVISION", field("status", "taskBookGeneration")],
    ["COMMIT", commitIn, "rare"],
    ["STATUS", (run) => (run.status ? word("status", "phase")(run) : "pending")],
    ["SUCCEEDED", share("succeeded")],
    ["CHANGED", field("status", "steps", "changed")],
    ["REASON", reasonOf],
    ["BY", starterOf],
    ["TOOK", durationOf],
    ["WAITING FOR", field("status", "waitingFor"), "rare"],
    slots("SLOTS HELD", "node"),
  ],
  CronJob: [
    ["SCHEDULE", field("spec", "schedule")],
    ["TIME ZONE", field("spec", "timeZone"), "rare"],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["LAST", moment("lastAt")],
    ["RESULT", word("status", "lastResult")],
    ["NEXT", moment("nextAt")],
    PAUSED,
  ],
  Trigger: [
    ["EVENT", field("spec", "event")],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["FIRED", field("status", "fired")],
    ["LAST", moment("lastAt")],
    ["LAST RUN", field("status", "lastRun")],
    ["PROBLEM", field("status", "problem"), "rare"],
    PAUSED,
  ],
  Webhook: [
    ["EVENT", field("spec", "event")],
    ["PATH", ({ metadata }) => `/hooks/events/${metadata.namespace ?? ""}/${metadata.name}`],
  ],
  Event: [
    ["TYPE", field("spec", "type")],
    ["NODE", field("spec", "node")],
    ["SUMMARY", field("spec", "summary")],
  ],
};

/** Without `objects`, for any that may come. */
export function columnsOf(kind: string, withNamespace: boolean, objects?: Restrained[]): Column[] {
  const isUsed = ([, cell, use]: Column): boolean =>
    use !== "rare" || !objects || objects.some((object) => cell(object) !== "-");
  const namespace: Column = ["NAMESPACE", ({ metadata }) => metadata.namespace ?? "-"];
  return [
    ...(withNamespace ? [namespace] : []),
    ["NAME", ({ metadata }) => metadata.name],
    ...(COLUMNS[kind] ?? []).filter(isUsed),
    ...(objects?.some(({ metadata }) => metadata.repository) ? [FROM_GIT] : []),
    ["AGE", ({ metadata }) => ageOf(metadata.createdAt)],
  ];
}

function valueAt({ spec, status }: TendObject, [root, ...path]: ValuePath): Value | undefined {
  let part: Sourced | undefined = new Sourced((root === "spec" ? spec : status) ?? null);
  for (const key of path) part = part?.get(key);
  return part?.value;
}

function servingOf({ status }: TendObject): Pick<ServiceStatus, "traffic" | "instances"> {
  return { traffic: {}, instances: [], ...(toPlain(status ?? null) as object) };
}

function pathsOf({ spec, metadata }: TendObject): string {
  const routes = (toPlain(spec.get("routes") ?? []) as { path: string }[]).map(({ path }) => path);
  const usual = spec.get("domain") && `/${metadata.name}`;
  return cellOf(spec.get("path") ?? (routes.length > 0 ? [...new Set(routes)].join() : usual));
}

function readyInstancesOf(service: TendObject): string {
  const { instances } = servingOf(service);
  if (instances.length === 0 && service.status?.has("restingOn")) return "idle";
  return `${instances.filter(({ ready }) => ready).length}/${instances.length}`;
}

function reasonOf(run: TendObject): string {
  const { spec } = run;
  const relation = ["reverts", "retries"].find((key) => spec.has(key));
  if (relation !== undefined) return `${relation} ${cellOf(spec.get(relation))}`;
  if (spec.has("cronJob") || spec.has("triggers")) return cellOf(spec.get("reason"));
  const command = valueAt(run, ["spec", "steps", 0, "command", "argv"]);
  return cellOf(
    Array.isArray(command) ? command.map(summaryOf).join(" ") : (spec.get("reason") ?? "asked"),
  );
}

function troubleOf(beacon: TendObject): string {
  const list = valueAt(beacon, ["status", "broken"]) ?? valueAt(beacon, ["status", "failing"]);
  const troubles = Array.isArray(list) ? list.filter(isMap) : [];
  const [nodes, reason] = [troubles.map((it) => it.get("node") ?? ""), troubles[0]?.get("reason")];
  return cellOf(reason && `${summaryOf(nodes)}: ${summaryOf(reason)}`);
}

function starterOf({ spec }: TendObject): string {
  const trigger = [spec.get("triggers")].flat().at(-1);
  return cellOf(spec.get("startedBy") ?? spec.get("cronJob") ?? trigger ?? "tend");
}

function durationOf({ status }: TendObject): string {
  return timeBetween(textOf(status?.get("startedAt")), textOf(status?.get("endedAt")));
}

function keysOf(value: Value | undefined): string[] {
  return isMap(value) ? [...value.keys()] : [];
}

function cellOf(value: Value | undefined): string {
  const text = oneLine(summaryOf(value ?? null)) || "-";
  return text.length > WIDEST_CELL ? `${text.slice(0, WIDEST_CELL - 3)}...` : text;
}

function summaryOf(value: Value): string {
  if (Array.isArray(value)) return value.map(summaryOf).join(",");
  if (!isMap(value)) return textOf(value) ?? "";
  return [...value]
    .filter(([, part]) => part !== false)
    .map(([key, part]) => (part === true ? key : `${key}:${summaryOf(part)}`))
    .join(" ");
}
