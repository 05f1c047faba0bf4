// The options that several commands share.
import { homedir } from "node:os";
import { join } from "node:path";
import { InvalidArgumentError, Option, type Command } from "commander";
import { Problem } from "../apis/problem.ts";
import { parseDuration } from "../apis/schema/units.ts";

const NAMESPACE_HELP = 'the namespace (default: that of the config, else "default")';

/** Within a group either verb will do, so that nobody has to remember which it has. */
const SYNONYMS: Partial<Record<string, string>> = {
  add: "create",
  create: "add",
  remove: "delete",
  delete: "remove",
};

export type Format = "text" | "json" | "yaml";

export interface OutputOptions {
  output: Format;
}

export interface ClusterOptions extends OutputOptions {
  endpoint?: string;
  context?: string;
}

export interface NamespacedOptions extends ClusterOptions {
  namespace?: string;
}

/** Adds a command with its description, its examples and `-o`. */
export function addCommand(
  parent: Command,
  usage: string,
  description: string,
  examples: string[],
  moreFormats: string[] = [],
): Command {
  const output = new Option("-o, --output <format>", "how to print the result");
  const command = parent.command(usage);
  const synonym = parent.parent ? SYNONYMS[command.name()] : undefined;
  return command
    .aliases(synonym ? [synonym] : [])
    .description(description)
    .addOption(output.choices(["text", "json", "yaml", ...moreFormats]).default("text"))
    .addHelpText("after", helpWith(examples));
}

/** Adds a command that only holds others. */
export function addGroup(
  parent: Command,
  name: string,
  description: string,
  examples: string[],
): Command {
  return parent.command(name).description(description).addHelpText("after", helpWith(examples));
}

function helpWith(examples: string[]): string {
  return `\nExamples:\n${examples.map((line) => `  ${line}`).join("\n")}`;
}

export function endpointOption(): Option {
  return new Option("--endpoint <host:port>", "talk to this control peer alone");
}

export function contextOption(description = "the cluster and user to act as"): Option {
  return new Option("--context <name>", `${description}; see "tend context"`);
}

export function takes({ options }: Command, flag: string): boolean {
  return options.some(({ long }) => long === flag);
}

/** Has a command go by its `--context`, and by that context's namespace if it lacks `-n`. */
export async function takeContext(command: Command): Promise<void> {
  const { context, namespace, local } = command.opts<NamespacedOptions & LocalOptions>();
  if (context !== undefined) process.env["TEND_CONTEXT"] = context;
  const isNamespaced = command.options.some((it) => it.description === NAMESPACE_HELP);
  if (!isNamespaced || !takes(command, "--endpoint") || local || namespace !== undefined) return;
  const { defaultNamespace } = await import("./current-config.ts");
  command.setOptionValue("namespace", defaultNamespace());
}

export function namespaceOption(): Option {
  return new Option("-n, --namespace <name>", NAMESPACE_HELP);
}

export function allNamespacesOption(): Option {
  return new Option("-A, --all-namespaces", "from every namespace");
}

export function filesOption(): Option {
  const description = "a manifest, a folder of them, or - for standard input; may be repeated";
  return new Option("-f, --filename <path...>", description);
}

export function varOption(description: string): Option {
  return new Option("--var <name=value>", `${description}; may be repeated`).argParser(collect);
}

export interface TagOptions {
  tags?: string[];
  skipTags?: string[];
}

export function withTagOptions(command: Command): Command {
  const gather = (text: string, earlier: string[] = []): string[] => {
    const tags = commaSeparated(text);
    if (tags.includes("")) throw new InvalidArgumentError("Name tags, separated by commas.");
    return [...earlier, ...tags];
  };
  return command
    .option("--tags <tags>", "only the steps with one of these tags, separated by commas", gather)
    .option("--skip-tags <tags>", "none of the steps with one of these tags", gather);
}

export function nodesOption(description = "only on these nodes"): Option {
  return new Option("--nodes <names>", `${description}, separated by commas`).argParser(
    commaSeparated,
  );
}

export function rolesOption(): Option {
  return new Option("--roles <roles>", "control, work, ingress or dns, separated by commas")
    .argParser(commaSeparated)
    .default(["work"]);
}

export function labelOption(): Option {
  return new Option("--label <key=value>", "a label of the node; may be repeated").argParser(
    collect,
  );
}

export interface LocalOptions {
  local?: boolean;
  stateDir?: string;
}

/** For a command that works on a cluster, or with --local on this host. */
export function withLocalOptions(command: Command): Command {
  return command
    .option("--local", "work on this host alone, with no daemon")
    .addOption(stateDirOption())
    .addOption(endpointOption().conflicts("local"))
    .hook("preAction", () => {
      const { local, stateDir } = command.opts<LocalOptions>();
      if (stateDir === undefined || local) return;
      const message = "--state-dir is for --local";
      throw new Problem({ code: "Usage", message, remedy: "Add --local, or leave it out." });
    });
}

export function stateDirOption(): Option {
  const description = `where --local keeps its journal (default: ${stateFolder("local")})`;
  return new Option("--state-dir <dir>", description);
}

export function dataFolderOption(): Option {
  return new Option("--data-dir <dir>", "the node's keys and state")
    .env("TEND_DATA_DIR")
    .default(stateFolder("node"));
}

/** Where tend keeps what must last, for root and for other users. */
export function stateFolder(name: string): string {
  if (process.getuid?.() === 0) return join("/var/lib/tend", name);
  const base = process.env["XDG_STATE_HOME"] || join(homedir(), ".local", "state");
  return join(base, "tend", name);
}

export function numberBetween(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

/** In milliseconds. */
export function durationValue(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds) return milliseconds;
  throw new InvalidArgumentError("Give a time with its unit, such as 30s, 1h30m or 7d.");
}

export function commaSeparated(text: string): string[] {
  return text.split(",").map((part) => part.trim());
}

export function collect(value: string, earlier: string[] | undefined): string[] {
  return [...(earlier ?? []), value];
}
