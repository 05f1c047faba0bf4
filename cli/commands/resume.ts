import type { Command } from "commander";
import { Repository } from "../../apis/kinds/repository.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { HOLD_KIND } from "../../apis/restraints.ts";
import type { Client } from "../../client/client.ts";
import { pausable } from "../arguments/naming.ts";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption, type NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { troubleOf } from "../output/repository.ts";
import { remark, warn } from "../output/terminal.ts";

interface Options extends NamespacedOptions {
  force?: boolean;
}

export function register(program: Command): void {
  addCommand(
    program,
    "resume [kind] [name]",
    "End a pause, or reset a Trigger's breaker. Alone, end the pause that follows a restore",
    ["tend resume", "tend resume node n2", "tend resume taskbook web"],
  )
    .option("--force", "after a restore: even if a Repository cannot be synced")
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(resume);
}

async function resume(
  first: string | undefined,
  second: string | undefined,
  options: Options,
): Promise<void> {
  if (first === undefined) return resumeCluster(options);
  const { kind, name } = pausable(first, second);
  const { namespace } = options;
  const wasPaused = await withClient(options, (client) => client.resume({ kind, namespace, name }));
  await print(options.output, { wasPaused }, () => [
    `${kind.toLowerCase()} ${name} ${wasPaused ? "resumed" : "was not paused"}`,
  ]);
}

async function resumeCluster(options: Options): Promise<void> {
  const wasPaused = await withClient(options, async (client) => {
    const { pauses } = await client.restraints();
    if (pauses.some(({ kind }) => kind === HOLD_KIND)) await catchUpWithGit(client, options);
    return client.operations.resume();
  });
  await print(options.output, { wasPaused }, () => [
    wasPaused
      ? "The cluster has resumed: git, schedules, Triggers and continuous runs go on."
      : 'The cluster was not paused. For one object, name it: "tend resume taskbook web".',
  ]);
}

/** Else nodes would be taken back to the backup's commit, and pruned, until the next poll. */
async function catchUpWithGit(client: Client, { force }: Options): Promise<void> {
  const { items } = await client.list({ kind: Repository.name, allNamespaces: true });
  for (const object of items.filter((it) => !specOf(Repository, it).suspend)) {
    const repository = referenceTo(object);
    remark(`syncing ${describeReference(repository)}`);
    const { status } = await client.repositories.sync(repository);
    const [trouble] = troubleOf(repository, status);
    if (!trouble) continue;
    if (force) warn(trouble.message);
    else {
      const remedy =
        "The cluster stays paused. Mend that, or add --force to go on from the backup's commit.";
      throw new Problem({ ...trouble, code: "Paused", remedy });
    }
  }
}
