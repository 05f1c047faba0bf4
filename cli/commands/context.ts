import { existsSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { writePrivateFile } from "../../apis/private-file.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { isEndpoint, loginPathOf, readConfig } from "../../client/config.ts";
import { wholeConfig } from "../../client/config-writing.ts";
import {
  contextNames,
  contextPath,
  currentContext,
  DEFAULT_CONTEXT,
} from "../../client/contexts.ts";
import { findConfig, useContext } from "../../client/contexts.ts";
import { readPem } from "../arguments/store.ts";
import { addCommand, addGroup, commaSeparated, type OutputOptions } from "../options.ts";
import { print, printList } from "../output/data.ts";
import { formatTable } from "../output/table.ts";
import { warn } from "../output/terminal.ts";

interface AddOptions extends OutputOptions {
  endpoints?: string[];
  ca?: string;
  namespace?: string;
}

interface RemoveOptions extends OutputOptions {
  force?: boolean;
}

export function register(program: Command): void {
  const context = addGroup(program, "context", "Keep several clusters or users, each by a name", [
    "tend context add prod prod.yaml",
    "tend context use prod",
    "tend get nodes --context staging",
  ]);
  addCommand(context, "list", "Show the contexts, and which is in use", [
    "tend context list",
  ]).action(list);
  addCommand(context, "add <name> [file]", "Copy a config, or make one to log in with", [
    "tend context add prod prod.yaml --namespace shop",
    "tend context add prod --endpoints 192.0.2.1:7420 --ca ca.crt",
  ])
    .option("--endpoints <list>", "control peers as host:port, separated by commas", commaSeparated)
    .option("--ca <file>", "the cluster's CA")
    .option("-n, --namespace <name>", "the namespace that its commands take")
    .action(add);
  addCommand(context, "use <name>", "Have later commands use it", ["tend context use prod"]).action(
    use,
  );
  addCommand(context, "remove <name>", "Delete it from this machine", ["tend context remove prod"])
    .option("--force", "also if it has the key and the record of hosts that bootstrap wrote")
    .action(remove);
}

async function list({ output }: OutputOptions): Promise<void> {
  const items = contextNames().map((name) => {
    const path = contextPath(name);
    return { name, path, isCurrent: path === resolve(findConfig()), ...summaryOf(path) };
  });
  const rows = items.map(({ name, isCurrent, endpoints, namespace }) => [
    `${isCurrent ? "*" : " "} ${name}`,
    endpoints.join(",") || "(unreadable)",
    namespace ?? "-",
  ]);
  await printList(output, "context", { items }, () =>
    formatTable(["  NAME", "ENDPOINTS", "NAMESPACE"], rows),
  );
  if (items.length > 0) warnIfOverruled(currentContext());
}

function summaryOf(path: string): { endpoints: readonly string[]; namespace?: string } {
  try {
    const { endpoints, namespace } = readConfig(path);
    return { endpoints, namespace };
  } catch (error) {
    if (!hasCode(error, "InvalidValue", "UnknownField", "Syntax")) throw error;
    return { endpoints: [] };
  }
}

async function add(name: string, file: string | undefined, options: AddOptions): Promise<void> {
  const path = contextPath(name);
  if (existsSync(path)) {
    const remedy = `Choose another name, or first run "tend context remove ${name}".`;
    throw new Problem({
      code: "AlreadyExists",
      message: `there is a context "${name}" already`,
      remedy,
    });
  }
  // A token in the environment is no part of the file. Reading it first names a file that is absent.
  Reflect.deleteProperty(process.env, "TEND_TOKEN");
  if (file !== undefined) readFileSync(file);
  const given = file === undefined ? undefined : readConfig(file);
  const endpoints = options.endpoints ?? given?.endpoints;
  const ca = options.ca === undefined ? given?.credentials.ca : readPem(options.ca);
  if (!endpoints?.every(isEndpoint) || ca === undefined) {
    const remedy = "Name a config file, or give --endpoints as host:port, and --ca.";
    throw new Problem({ code: "Usage", message: "which cluster is it of?", remedy });
  }
  const isFirst = contextNames().length === 0;
  writePrivateFile(
    path,
    wholeConfig(endpoints, { ...given?.credentials, ca }, options.namespace ?? given?.namespace),
  );
  if (isFirst) useContext(name);
  await print(options.output, { name, path }, () => [
    isFirst
      ? `Added ${name}, which is now in use.`
      : `Added ${name}. Switch with "tend context use ${name}".`,
  ]);
}

async function use(name: string, { output }: OutputOptions): Promise<void> {
  const path = existing(name);
  useContext(name);
  await print(output, { name, path }, () => [`Using ${name}.`]);
  warnIfOverruled(name);
}

async function remove(name: string, { output, force }: RemoveOptions): Promise<void> {
  const path = existing(name);
  const originals = [`${path}.hosts`, path.replace(/yaml$/, "pki")];
  if (!force && originals.some((file) => existsSync(file))) {
    const message = `the context "${name}" has an administrator's key, of which there may be no copy`;
    throw new Problem({ code: "Refused", message, remedy: "Give --force to delete it for good." });
  }
  const files = [loginPathOf(path), `${path}.peers`, ...originals, path];
  for (const file of files) rmSync(file, { recursive: true, force: true });
  if (currentContext() === name) useContext(DEFAULT_CONTEXT);
  await print(output, { name }, () => [
    `Removed ${name}. The cluster has not revoked its credentials.`,
  ]);
}

function existing(name: string): string {
  if (existsSync(contextPath(name))) return contextPath(name);
  const message = `there is no context "${name}"`;
  const names = contextNames();
  const remedy = names.length > 0 ? didYouMean(name, names) : 'Make one with "tend context add".';
  throw new Problem({ code: "NotFound", message, remedy });
}

function warnIfOverruled(name: string): void {
  const found = findConfig();
  if (resolve(found) !== contextPath(name)) warn(`here, ${found} counts before the context in use`);
}
