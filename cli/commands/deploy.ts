import { Option, type Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import { withClient } from "../connect.ts";
import { addCommand, commaSeparated, durationValue, endpointOption } from "../options.ts";
import { namespaceOption, numberBetween } from "../options.ts";
import { followDeploy, type FollowOptions } from "../services/follow-deploy.ts";

const INTERVAL_MS = 10_000;

interface Options extends FollowOptions {
  percent?: number;
  steps?: number[];
  interval?: number;
}

export function register(program: Command): void {
  const steps = new Option(
    "--steps <percents>",
    "go through these shares by itself, and roll back if the error rate rises",
  );
  addCommand(program, "deploy <service@version>", "Shift a Service's traffic to a version", [
    "tend deploy hello@2.0",
    "tend deploy hello@2.0 --percent 10",
    "tend deploy hello@2.0 --steps 10,50,100 --interval 2m",
  ])
    .option("--percent <number>", "its share (default: 100)", numberBetween(0, 100))
    .addOption(
      steps
        .conflicts("percent")
        .argParser((text) => commaSeparated(text).map(numberBetween(1, 100))),
    )
    .option(
      "--interval <duration>",
      "how long errors are watched after each step (default: 10s with --steps)",
      durationValue,
    )
    .option("--no-wait", "return once it has the lock, and leave the rest to the cluster")
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(deploy);
}

async function deploy(subject: string, options: Options): Promise<void> {
  const [, name, version] = /^(?:service\/)?([^@]+)@([^@]+)$/i.exec(subject) ?? [];
  if (name === undefined || version === undefined) {
    const message = `"${subject}" is not a Service with a version`;
    throw new Problem({ code: "Usage", message, remedy: "Write it like hello@2.0." });
  }
  const { namespace, percent = 100, steps, interval = steps && INTERVAL_MS, wait } = options;
  await withClient(options, async (client) => {
    const terms = { version, percents: steps ?? [percent], watchMs: interval, attended: wait };
    await followDeploy(
      client,
      name,
      await client.services.deploy({ namespace, name }, terms),
      options,
    );
  });
}
