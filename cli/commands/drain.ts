import { Option, type Command } from "commander";
import { describeReference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import type { Client } from "../../client/client.ts";
import type { Lingering } from "../../client/services.ts";
import { withClient } from "../connect.ts";
import { addCommand, durationValue, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { pollUntil } from "../polling.ts";

const TIMEOUT_MS = 600_000;
/** An obstacle may be from before the drain, or pass at once. */
const OBSTACLE_PATIENCE_MS = 3000;

interface Options extends ClusterOptions {
  undo?: boolean;
  wait: boolean;
  timeout: number;
}

export function register(program: Command): void {
  const description = "Move a node's instances to others, and keep new ones and DNS answers off it";
  addCommand(program, "drain <node>", description, ["tend drain n2", "tend drain n2 --undo"])
    .option("--undo", "let them back")
    .option("--no-wait", "return once the node is marked")
    .addOption(
      new Option("--timeout <duration>", "how long the move may take")
        .argParser(durationValue)
        .default(TIMEOUT_MS, "10m"),
    )
    .addOption(endpointOption())
    .action(drain);
}

async function drain(node: string, options: Options): Promise<void> {
  const { undo = false, wait, output } = options;
  await withClient(options, async (client) => {
    const there = await client.services.drain(node, { undo });
    if (wait && !undo) await awaitEmpty(client, node, options.timeout);
    const services = undo ? [] : there.map(({ namespace, name }) => ({ namespace, name }));
    const moved = services.length > 0 ? `, of ${services.map((it) => it.name).join(", ")}` : "";
    const state = wait ? "is drained" : "is being drained";
    await print(output, { node, drained: !undo, services }, () => [
      undo ? `node ${node} takes instances again` : `node ${node} ${state}${moved}`,
    ]);
  });
}

async function awaitEmpty(client: Client, node: string, timeoutMs: number): Promise<void> {
  let left: Lingering[] = [];
  let lastMovedAt = performance.now();
  const isOver = await pollUntil(async () => {
    left = await client.services.drain(node, { onlyLook: true });
    if (left.some(({ obstacle }) => obstacle === "")) lastMovedAt = performance.now();
    return left.length === 0 || performance.now() - lastMovedAt > OBSTACLE_PATIENCE_MS;
  }, timeoutMs);
  if (isOver && left.length === 0) return;

  const late = `it has not moved within ${formatDuration(timeoutMs)}`;
  const lines = left.map(
    (it) => `\n${describeReference({ ...it, kind: "Service" })}: ${it.obstacle || late}`,
  );
  throw new Problem({
    code: isOver ? "Environment" : "Timeout",
    message: `${node} still has instances${lines.join("")}`,
    remedy: `They serve there until they can move. To call that off, run "tend drain ${node} --undo".`,
  });
}
