import { Option, type Command } from "commander";
import type { WritingOptions } from "../functions/writing.ts";
import type { InvokeOptions, LogsOptions } from "../functions/calling.ts";
import {
  addCommand,
  addGroup,
  allNamespacesOption,
  collect,
  commaSeparated,
  durationValue,
} from "../options.ts";
import {
  endpointOption,
  namespaceOption,
  nodesOption,
  type NamespacedOptions,
} from "../options.ts";

const READY_TIMEOUT_MS = 600_000;

export function register(program: Command): void {
  const group = addGroup(
    program,
    "function",
    "Turn source code into an HTTP endpoint, and call it",
    [
      "tend function create greet --runtime node --source greet.mjs --path /greet",
      "tend function invoke greet",
    ],
  );
  const add = (usage: string, description: string, examples: string[]): Command =>
    addCommand(group, usage, description, examples)
      .addOption(namespaceOption())
      .addOption(endpointOption());

  const create = add("create <name>", "Store a Function, and wait until it answers", [
    "tend function create greet --runtime node --source greet.mjs --path /greet",
    "tend function create user --runtime python --source user/ --path /users/:id --method GET,PUT",
  ]);
  withSpecOptions(create, true);
  const update = add("update <name>", "Change its source or settings, and wait until they serve", [
    "tend function update greet --source greet.mjs",
    "tend function update greet --source greet.mjs --percent 10",
  ]);
  withSpecOptions(update, false);

  add("list", "List Functions", ["tend function list -A"])
    .addOption(allNamespacesOption())
    .option("-w, --watch", "then print each change; in JSON, one event a line")
    .action(async (options: NamespacedOptions) =>
      (await import("./get.ts")).get("Function", [], options),
    );

  add("delete <name...>", "Delete Functions, with all their versions", [
    "tend function delete greet",
  ]).action(async (names: string[], options: NamespacedOptions) =>
    (await import("./delete.ts")).remove("Function", names, options),
  );

  add("invoke <name>", "Send it a request, and print the answer's body", [
    "tend function invoke greet --path '/greet?name=world'",
    "tend function invoke resize -H 'content-type: image/png' --data @cat.png > small.png",
  ])
    .option("-X, --method <method>", "the request's method (default: GET, or POST with --data)")
    .option("--path <path>", "with its query (default: that of its first route)")
    .option("-H, --header <name: value>", "a header of the request; may be repeated", collect)
    .option(
      "-d, --data <text>",
      "the body, of up to 1 MiB; @FILE reads a file, and @- standard input",
    )
    .option("-i, --include", "print the status and the headers first")
    .action(async (name: string, options: InvokeOptions) =>
      (await import("../functions/calling.ts")).invoke(name, options),
    );

  add("logs <name>", "Show what its instances, or its build, have printed", [
    "tend function logs greet -f",
    "tend function logs greet --build",
  ])
    .option("-f, --follow", "go on printing; in JSON, one entry a line")
    .addOption(nodesOption("only of these nodes"))
    .addOption(
      new Option("--build", "of the last build of its present source").conflicts([
        "follow",
        "nodes",
      ]),
    )
    .action(async (name: string, options: LogsOptions) =>
      (await import("../functions/calling.ts")).showLogs(name, options),
    );
}

function withSpecOptions(command: Command, isNew: boolean): void {
  command
    .addOption(
      new Option("--runtime <name>", "its language, such as node or python").makeOptionMandatory(
        isNew,
      ),
    )
    .addOption(new Option("--source <path>", "a file, or a folder").makeOptionMandatory(isNew))
    .option("--domain <name>", "the Domain at which it answers (default: all of its namespace's)")
    .option("--path <path>", "where it answers, like /greet or /users/:id")
    .option(
      "--method <methods>",
      "only these, separated by commas, and only at that very path",
      commaSeparated,
    )
    .option("--env <name=value>", "sets a variable; may be repeated", collect)
    .option("--timeout <duration>", "how long it may take to begin an answer")
    .option("--memory <size>", "an instance's limit")
    .option("--concurrency <count>", "how many requests an instance has at once")
    .option("--min <count>", "the fewest instances")
    .option("--max <count>", "the most instances")
    .option("--percent <number>", "the share of traffic that a new version gets")
    .option("--no-wait", "return once it is stored")
    .addOption(
      new Option("--wait-timeout <duration>", "how long it may take to be built and ready")
        .argParser(durationValue)
        .default(READY_TIMEOUT_MS, "10m"),
    )
    .action(async (name: string, options: WritingOptions) =>
      (await import("../functions/writing.ts")).writeFunction(name, options, { isNew }),
    );
}
