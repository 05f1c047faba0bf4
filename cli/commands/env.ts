import { Option, type Command } from "commander";
import type { Direction } from "../../apis/kinds/environment.ts";
import { asDocument } from "../../apis/manifests/print.ts";
import { DEFAULT_NAMESPACE, referenceTo } from "../../apis/object.ts";
import type { Client } from "../../client/client.ts";
import { parseVars } from "../arguments/assignments.ts";
import { withClient } from "../connect.ts";
import { warningsOfCopy } from "../environments/copying.ts";
import { newCopy, objectsOf } from "../environments/creating.ts";
import { discoverNow } from "../environments/discovering.ts";
import { followOperation, operatedOf, throwIfFailed } from "../environments/following.ts";
import type { EnvironmentName } from "../environments/following.ts";
import { awaitPlans, exitStatusOf, formatPlanned } from "../environments/planning.ts";
import { addCommand, addGroup, commaSeparated, endpointOption } from "../options.ts";
import { namespaceOption, varOption, type NamespacedOptions } from "../options.ts";
import { changeData, formatChange } from "../output/changes.ts";
import { print } from "../output/data.ts";
import { paintStatus } from "../output/status-words.ts";
import { formatTable } from "../output/table.ts";
import { oneLine, say, warn } from "../output/terminal.ts";

interface OperateOptions extends NamespacedOptions {
  wait: boolean;
  only?: string[];
  again?: boolean;
  delete?: boolean;
}

interface PlanOptions extends Omit<OperateOptions, "wait" | "delete"> {
  down?: boolean;
  exitCode?: boolean;
}

interface CreateOptions extends NamespacedOptions {
  from: string;
  var?: string[];
  description?: string;
  expires?: string;
  dryRun?: boolean;
}

const NO_WAIT = "return once it has begun, and leave the rest to the cluster";

export function register(program: Command): void {
  const env = addGroup(program, "env", "Bring Environments up and down, and copy them", [
    "tend env up staging",
    "tend env create pr-7 --from staging --var branch=fix-cart",
  ]);
  const add = (usage: string, description: string, examples: string[]): Command =>
    addCommand(env, usage, description, examples)
      .addOption(namespaceOption())
      .addOption(endpointOption());

  add("up <name>", "Provision what is not up or has changed, in dependency order", [
    "tend env up staging",
    "tend env up staging --only api --again",
  ])
    .option("--only <resources>", "these and what they need, separated by commas", commaSeparated)
    .option("--again", "also provision what is up and unchanged")
    .option("--no-wait", NO_WAIT)
    .action((name: string, options: OperateOptions) => operate("up", name, options));

  const deletion = new Option("--delete", "then delete the Environment and its Resources");
  add("down <name>", "Destroy its Resources, each before those that it needs", [
    "tend env down staging",
    "tend env down pr-7 --delete",
  ])
    .option("--only <resources>", "just these, separated by commas", commaSeparated)
    .addOption(deletion.conflicts(["only", "wait"]))
    .option("--no-wait", NO_WAIT)
    .action((name: string, options: OperateOptions) => operate("down", name, options));

  add("plan <name>", "Show what up or down would do, and change nothing", [
    "tend env plan staging",
    "tend env plan staging --down",
  ])
    .option("--down", "plan bringing it down")
    .option("--only <resources>", "as for up and down", commaSeparated)
    .addOption(new Option("--again", "as for up").conflicts("down"))
    .option("--exit-code", "exit with 3 if any Resource needs a Run")
    .action(plan);

  add("create <name>", "Copy an Environment and its Resources, without bringing them up", [
    "tend env create pr-7 --from staging --var branch=fix-cart --expires 3d",
    "tend env create test --from staging --dry-run -o yaml > test.yaml",
  ])
    .requiredOption("--from <environment>", "the one to copy")
    .addOption(varOption("set a variable of the copy"))
    .option("--description <text>", "describe the copy")
    .option("--expires <duration>", "when it is brought down, such as 3d after each up")
    .option("--dry-run", "store nothing; with -o yaml, print the manifests")
    .action(create);

  add("cancel <name>", "End the up or down that is under way, and its Runs", [
    "tend env cancel staging",
  ]).action(cancel);

  add("discover <name>", "List what really exists now, and set it against the record", [
    "tend env discover staging",
  ]).action(discover);
}

function named(
  name: string,
  { namespace = DEFAULT_NAMESPACE }: NamespacedOptions,
): EnvironmentName {
  return { namespace, name: name.replace(/^environments?\//i, "") };
}

async function operate(direction: Direction, name: string, options: OperateOptions): Promise<void> {
  const { only: resources, again, wait, output } = options;
  const environment = named(name, options);
  await withClient(options, async (client) => {
    const started = await client.environments[direction](environment, { resources, again });
    if (!wait) {
      const line = `${environment.name} is being brought ${direction}, in the operation ${started.id}`;
      return print(output, operatedOf(environment, started), () => [line]);
    }
    const operated = await followOperation(client, environment, started, output !== "text");
    const isDoomed = options.delete && operated.phase === "succeeded";
    const changes = isDoomed ? await deleteWhole(client, environment, options) : undefined;
    await print(output, { ...operated, changes });
    throwIfFailed(operated);
  });
}

async function deleteWhole(
  client: Client,
  environment: EnvironmentName,
  { output }: NamespacedOptions,
): Promise<object[]> {
  const changes = await client.delete(
    (await objectsOf(client, environment)).map(referenceTo),
    warn,
  );
  if (output === "text") say(changes.map((it) => formatChange(it)));
  return changes.map(changeData);
}

async function plan(name: string, options: PlanOptions): Promise<void> {
  const { only: resources, again, down, exitCode, output } = options;
  const environment = named(name, options);
  const { namespace } = environment;
  await withClient(options, async (client) => {
    const plans = await client.environments.plan(down ? "down" : "up", environment, {
      resources,
      again,
    });
    const planned = await awaitPlans(client, namespace, plans);
    const document = { environment: environment.name, namespace, resources: planned };
    await print(output, document, () => planned.flatMap(formatPlanned));
    process.exitCode = exitStatusOf(planned, exitCode);
  });
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const { description, expires, dryRun, output } = options;
  const vars = parseVars(options.var);
  await withClient(options, async (client) => {
    const objects = await newCopy(client, named(options.from, options), {
      name,
      vars,
      description,
      expires,
    });
    warningsOfCopy(objects, vars).forEach(warn);
    if (dryRun) {
      const lines = objects.map((it) =>
        formatChange({ ...referenceTo(it), action: "created" }, true),
      );
      return print(output, { items: objects.map(asDocument) }, () => lines);
    }
    const { changes, warnings } = await client.apply({ objects });
    warnings.forEach(warn);
    await print(output, { changes: changes.map(changeData) }, () =>
      changes.map((it) => formatChange(it)),
    );
  });
}

async function cancel(name: string, options: NamespacedOptions): Promise<void> {
  const environment = named(name, options);
  await withClient(options, async (client) => {
    const cancelled = await client.environments.cancel(environment);
    const operated = await followOperation(client, environment, cancelled, true);
    const { direction, done, total, message } = operated;
    const line = `${environment.name}: ${message}, with ${done} of ${total} ${direction}`;
    await print(options.output, operated, () => [line]);
  });
}

async function discover(name: string, options: NamespacedOptions): Promise<void> {
  await withClient(options, async (client) => {
    const found = await discoverNow(client, named(name, options));
    const rows = found.items.map(({ name: own, phase = "-", health = "-", reason = "" }) => [
      oneLine(own),
      paintStatus(phase),
      paintStatus(health),
      oneLine(reason),
    ]);
    await print(options.output, found, () => formatTable(["NAME", "PHASE", "HEALTH", "WHY"], rows));
  });
}
