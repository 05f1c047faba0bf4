import type { Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import type { Explanation } from "../../apis/variables/definitions.ts";
import { EXIT } from "../exit.ts";
import { addCommand, endpointOption, filesOption, namespaceOption } from "../options.ts";
import { stateDirOption, type NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { explanationData, formatExplanation } from "../output/explanation.ts";
import { reportProblems } from "../output/problems.ts";

interface Options extends NamespacedOptions {
  node?: string;
  taskbook?: string;
  local?: boolean;
  stateDir?: string;
  filename?: string[];
}

export function register(program: Command): void {
  const description = "Show a variable's value on a node, where it came from, and what it overrode";
  addCommand(program, "explain <variable>", description, [
    "tend explain port --node n1",
    "tend explain db.pool --node n1 --taskbook web",
    "tend explain port --local -f site/",
  ])
    .option("--node <name>", "the node; with --local, the one that this host stands in for")
    .option("--taskbook <name>", "as this TaskBook sees it")
    .addOption(namespaceOption())
    .option("--local", 'as "tend apply --local" would see it on this host')
    .addOption(filesOption())
    .addOption(stateDirOption())
    .addOption(endpointOption().conflicts("local"))
    .action(explain);
}

async function explain(variable: string, options: Options): Promise<void> {
  const explanation = await inquire(variable, options);
  await print(options.output, explanationData(explanation), () => formatExplanation(explanation));
  if (!explanation.problem) return;
  reportProblems([explanation.problem]);
  process.exitCode = EXIT.failed;
}

async function inquire(variable: string, options: Options): Promise<Explanation> {
  const { node, taskbook: taskBook, namespace, local = false, filename } = options;
  if (local && filename) {
    const { explainHere } = await import("../local/explaining.ts");
    return explainHere(variable, filename, { ...options, taskBook });
  }
  if (local || filename || node === undefined) {
    const message = "explain needs either --node, or --local with -f";
    throw new Problem({
      code: "Usage",
      message,
      remedy: `Try "tend explain ${variable} --node NAME".`,
    });
  }
  const { withClient } = await import("../connect.ts");
  return withClient(options, (client) => client.explain({ variable, node, namespace, taskBook }));
}
