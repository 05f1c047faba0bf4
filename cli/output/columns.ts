// What `tend get` shows of each kind.
import type { TendObject } from "../../apis/object.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isMap, textOf, type Value, type ValuePath } from "../../apis/values/value.ts";
import { paintStatus } from "./status-words.ts";
import { oneLine } from "./terminal.ts";

const WIDEST_CELL = 60;

type Column = [title: string, cell: (object: TendObject) => string];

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

const VARIABLE_COLUMNS: Column[] = [
  ["TARGET", (variable) => cellOf(valueAt(variable, ["spec", "target"]) ?? "all")],
  [
    "NAMES",
    (variable) =>
      cellOf(["values", "computed"].flatMap((key) => keysOf(valueAt(variable, ["spec", key])))),
  ],
];

const COLUMNS: Record<string, Column[] | undefined> = {
  Node: [
    ["HEALTH", (node) => (node.status ? word("status", "health")(node) : "joining")],
    ["ROLES", field("spec", "roles")],
    ["LEADER", (node) => (valueAt(node, ["status", "leader"]) === true ? "yes" : "-")],
    ["ADDRESS", field("status", "endpoints", "gossip")],
    [
      "LABELS",
      ({ metadata }) => cellOf(Object.entries(metadata.labels).map((pair) => pair.join("="))),
    ],
  ],
  NodeGroup: [
    ["SELECTOR", field("spec", "selector")],
    ["MEMBERS", field("status", "members")],
  ],
  TaskBook: [
    ["MODE", (taskBook) => cellOf(valueAt(taskBook, ["spec", "mode"]) ?? "continuous")],
    ["TARGET", field("spec", "target")],
    ["STATE", word("status", "conditions", 0, "reason")],
    ["CONVERGED", share("converged")],
  ],
  Variable: VARIABLE_COLUMNS,
  ClusterVariable: VARIABLE_COLUMNS,
  ClusterVariablesBinding: [
    ["VARIABLES", field("spec", "variables")],
    ["NAMESPACES", field("spec", "namespaces")],
  ],
  Run: [
    ["TASKBOOK", field("spec", "taskBook")],
    ["STATUS", (run) => (run.status ? word("status", "phase")(run) : "pending")],
    ["SUCCEEDED", share("succeeded")],
    ["CHANGED", field("status", "steps", "changed")],
    ["REASON", reasonOf],
  ],
  Event: [
    ["TYPE", field("spec", "type")],
    ["NODE", field("spec", "node")],
    ["SUMMARY", field("spec", "summary")],
  ],
};

export function columnsOf(kind: string, withNamespace: boolean): Column[] {
  const namespace: Column = ["NAMESPACE", ({ metadata }) => metadata.namespace ?? "-"];
  return [
    ...(withNamespace ? [namespace] : []),
    ["NAME", ({ metadata }) => metadata.name],
    ...(COLUMNS[kind] ?? []),
    ["AGE", ({ metadata }) => ageOf(metadata.createdAt)],
  ];
}

/** In its largest unit alone: `5m`, `2d`. */
export function ageOf(time: string | undefined): string {
  const seconds = Math.floor((Date.now() - Date.parse(time ?? "")) / 1000);
  return /^\d+[a-z]/.exec(formatDuration(Math.max(0, seconds) * 1000))?.[0] ?? "-";
}

function valueAt({ spec, status }: TendObject, [root, ...path]: ValuePath): Value | undefined {
  let part: Sourced | undefined = new Sourced((root === "spec" ? spec : status) ?? null);
  for (const key of path) part = part?.get(key);
  return part?.value;
}

function reasonOf({ spec }: TendObject): string {
  const reverted = textOf(spec.get("reverts"));
  return cellOf(reverted === undefined ? (spec.get("reason") ?? "asked") : `reverts ${reverted}`);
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
