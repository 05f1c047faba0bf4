import type { Command } from "commander";
import { asDocument } from "../../apis/manifests/print.ts";
import { printYaml } from "../../apis/manifests/print-yaml.ts";
import { referenceTo, SYSTEM_NAMESPACE, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { Sourced } from "../../apis/values/source.ts";
import { textOf } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { withRestraints, type Restrained } from "../../client/restrained.ts";
import { kindAndName } from "../arguments/naming.ts";
import { WARN_IF_STALE, withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption, type NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatRestraints } from "../output/restraints.ts";
import { formatHistory, formatTimings } from "../output/run-history.ts";
import { formatTable } from "../output/table.ts";
import { colors, harmless, indent, oneLine, say } from "../output/terminal.ts";
import { ageOf } from "../output/times.ts";

const EVENTS_SHOWN = 10;

export function register(program: Command): void {
  addCommand(program, "describe <kind> [name]", "Show one object in full, with its recent Events", [
    "tend describe node n1",
    "tend describe run web-7f3a9c",
  ])
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(describe);
}

async function describe(
  first: string,
  second: string | undefined,
  options: NamespacedOptions,
): Promise<void> {
  const [kind, name] = kindAndName(first, second);
  if (name === undefined) {
    const remedy = `Add its name; "tend get ${kind}" lists them.`;
    throw new Problem({ code: "Usage", message: `which ${kind}?`, remedy });
  }
  await withClient(options, async (client) => {
    const found = await client.get({ kind, namespace: options.namespace, name }, WARN_IF_STALE);
    const [object = found] = await withRestraints(client, [found]);
    if (options.output !== "text") return print(options.output, asDocument(object));
    say(overviewOf(object), await nodesOf(client, object), await eventsOf(client, object));
  });
}

function overviewOf({
  kind,
  metadata,
  spec,
  files = {},
  status,
  restraints,
}: Restrained): string[] {
  const pairs = (map: object): string =>
    Object.entries(map)
      .map((pair) => pair.join("="))
      .join(", ");
  const facts = Object.entries({
    Kind: kind,
    Name: metadata.name,
    "Display name": metadata.displayName,
    Namespace: metadata.namespace,
    Labels: pairs(metadata.labels),
    Annotations: pairs(metadata.annotations),
    Repository: metadata.repository,
    Commit: metadata.repository && (metadata.commit ?? "none: it has been changed by hand"),
    UUID: metadata.uuid,
    Generation: metadata.generation?.toString(),
    Created: `${metadata.createdAt ?? ""} (${ageOf(metadata.createdAt)} ago)`,
  });
  return [
    ...facts.flatMap(([label, text]) =>
      text ? [`${colors.bold(`${label}:`.padEnd(14))}${oneLine(text)}`] : [],
    ),
    ...(restraints ? formatRestraints(restraints) : []),
    ...section("Spec", spec.size > 0 ? [harmless(printYaml(spec))] : []),
    ...section("Files", Object.keys(files).map(oneLine)),
    ...section("Status", status ? [harmless(printYaml(status))] : []),
  ];
}

async function nodesOf(client: Client, object: TendObject): Promise<string[]> {
  if (object.kind !== "Run" || !object.status?.has("endedAt")) return [];
  const run = await client.follow(referenceTo(object));
  const startedAt = textOf(object.status.get("startedAt"));
  return [
    ...section("Nodes", formatHistory(run)),
    ...section("Timings", formatTimings(run, startedAt)),
  ];
}

/** Where an Event names an object of each kind. */
const MENTIONS: Record<string, string[] | undefined> = {
  Node: ["node"],
  TaskBook: ["data", "taskBook"],
  Run: ["data", "run"],
  Network: ["data", "network"],
  Zone: ["data", "zone"],
  Service: ["data", "service"],
  Function: ["data", "service"],
  Beacon: ["data", "beacon"],
  Repository: ["data", "repository"],
  CronJob: ["data", "cronJob"],
  Trigger: ["data", "trigger"],
  Environment: ["data", "environment"],
  Resource: ["data", "resource"],
  Secret: ["data", "secret"],
};

async function eventsOf(client: Client, { kind, metadata }: TendObject): Promise<string[]> {
  const mention = MENTIONS[kind];
  if (!mention) return [];
  const query = { kind: "Event", namespace: metadata.namespace ?? SYSTEM_NAMESPACE };
  const field = (event: TendObject, path: string[]): string =>
    oneLine(textOf(new Sourced(event.spec).closest(path).value) ?? "");
  const rows = (await client.list(query, WARN_IF_STALE)).items
    .filter((event) => field(event, mention) === metadata.name)
    .sort((a, b) => Date.parse(a.metadata.createdAt ?? "") - Date.parse(b.metadata.createdAt ?? ""))
    .slice(-EVENTS_SHOWN)
    .map((event) => [
      ageOf(event.metadata.createdAt),
      field(event, ["type"]),
      field(event, ["summary"]),
    ]);
  return section("Events", rows.length > 0 ? formatTable(["AGE", "TYPE", "SUMMARY"], rows) : []);
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [colors.bold(`${title}:`), indent(lines.join("\n").trimEnd(), 2)] : [];
}
