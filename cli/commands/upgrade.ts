import type { Command } from "commander";
import type { NodeHealth } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { countOf } from "../../daemon/voters/quorum.ts";
import { withClient } from "../connect.ts";
import { EXIT } from "../exit.ts";
import { pack, readPackage, type Package } from "../fleet/package.ts";
import { awaitWell } from "../fleet/readiness.ts";
import { INSTALLATION_CHECK, upgradeRun } from "../fleet/upgrade-run.ts";
import {
  addCommand,
  durationValue,
  endpointOption,
  nodesOption,
  type ClusterOptions,
} from "../options.ts";
import { print } from "../output/data.ts";
import { remark } from "../output/terminal.ts";

/** Less than a run waits for a node that has gone quiet, so that the run hears of a rollback. */
const ROLLBACK_MS = 45_000;

interface Options extends ClusterOptions {
  package?: string;
  nodes?: string[];
  rollbackAfter?: number;
}

type Outcome = "upgraded" | "current" | "away" | "unmanaged";

export function register(program: Command): void {
  const description = "Roll a package through the cluster one node at a time, control peers first";
  addCommand(program, "upgrade", description, [
    "tend upgrade",
    "tend upgrade --package tend.tar.gz --nodes n1",
  ])
    .option("--package <file>", 'from "tend pack" (default: this copy of tend)')
    .addOption(nodesOption())
    .option(
      "--rollback-after <duration>",
      "a node goes back if its new daemon is not at work by then (default: 45s)",
      durationValue,
    )
    .addOption(endpointOption())
    .action(upgrade);
}

async function upgrade(options: Options): Promise<void> {
  const given = await (options.package === undefined ? pack() : readPackage(options.package));
  const { release } = given;
  const outcomes = new Map<string, Outcome>();
  await withClient(options, async (client) => {
    await Promise.all((options.nodes ?? []).map((name) => client.get({ kind: "Node", name })));
    const chosen = (await client.status()).nodes.filter(
      ({ name }) => options.nodes?.includes(name) ?? true,
    );
    for (const { name } of chosen.sort((a, b) => Number(isControl(b)) - Number(isControl(a)))) {
      outcomes.set(
        name,
        await upgradeNode(client, name, given, options.rollbackAfter ?? ROLLBACK_MS),
      );
    }
  });

  const named = (wanted: Outcome): string[] =>
    [...outcomes].flatMap(([name, it]) => (it === wanted ? [name] : []));
  const [away, unmanaged] = [named("away"), named("unmanaged")];
  await print(options.output, { release, nodes: Object.fromEntries(outcomes) }, () => [
    `tend ${release}: ${named("upgraded").length} upgraded, ${named("current").length} had it already.`,
    ...(away.length > 0 ? [`Run this again once these are back: ${away.join(", ")}`] : []),
    ...(unmanaged.length > 0
      ? [`Upgrade these by hand, as "tend node add" did not install them: ${unmanaged.join(", ")}`]
      : []),
  ]);
  if (away.length + unmanaged.length > 0) process.exitCode = EXIT.failed;
}

async function upgradeNode(
  client: Client,
  name: string,
  given: Package,
  rollbackMs: number,
): Promise<Outcome> {
  const { nodes, store } = await client.status();
  const node = nodes.find((it) => it.name === name);
  if (node?.version === given.release) return "current";
  if (node?.health !== "alive") return "away";
  // It runs from a clone or from npm, so an installation on its host would be another node's.
  if (!node.version.includes("+")) return "unmanaged";
  const { silent, margin } = countOf({ members: store?.members ?? [] });
  if (isControl(node) && silent.length > 0 && margin < 1) {
    const message = `restarting ${name} would lose quorum, since ${silent.join(", ")} does not answer`;
    throw new Problem({
      code: "NoQuorum",
      message,
      remedy: "Bring that back or replace it, and run this again.",
    });
  }

  remark(`${name}: ${node.version} -> ${given.release}`);
  const submission = upgradeRun(name, given, rollbackMs);
  await client.apply(submission);
  for (const run of submission.objects.map(referenceTo)) {
    const report = await client.follow(run);
    if (report.status === "succeeded") continue;
    const { steps = [], problem } = report.nodes[name] ?? {};
    const failed = steps.findLast((step) => step.problem);
    if (failed?.name === INSTALLATION_CHECK) return "unmanaged";
    const cause = failed?.problem ?? problem ?? report.problem;
    throw new Problem({
      code: "StepFailed",
      message: `the upgrade stopped at ${name}: ${cause?.message ?? report.status}`,
      remedy: `No later node was touched. See "tend logs ${run.name} -n system", and "journalctl -u tend" there.`,
    });
  }
  await awaitWell(client, name, { version: given.release });
  return "upgraded";
}

function isControl({ roles }: NodeHealth): boolean {
  return roles.includes("control");
}
