import type { Command } from "commander";
import { shortCommit } from "../../apis/git-names.ts";
import { Repository, type RepositoryStatus } from "../../apis/kinds/repository.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { DEFAULT_NAMESPACE, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { RunReport } from "../../apis/report.ts";
import type { Client } from "../../client/client.ts";
import { withClient } from "../connect.ts";
import { EXIT } from "../exit.ts";
import { addCommand, endpointOption, namespaceOption, type NamespacedOptions } from "../options.ts";
import { reportProblems } from "../output/problems.ts";
import { troubleOf } from "../output/repository.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";
import { oneLine, say, warn } from "../output/terminal.ts";
import { warnOfStuckSlots, watchRuns } from "../runs/follow.ts";

type Options = NamespacedOptions & RunOutputOptions & { approve?: string; wait: boolean };
type Named = Pick<Reference, "namespace" | "name">;

export function register(program: Command): void {
  const description =
    "Fetch a Repository now, or all in a namespace, and wait for the runs that follow";
  addCommand(program, "sync [repository]", description, [
    "tend sync infra",
    "tend sync infra --approve 4f2a9c1d07",
  ])
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .option(
      "--approve <commit>",
      "let this commit delete more than half of the Repository's objects",
    )
    .option("--diff", "show what each step changed")
    .option("-v, --verbose", "list unchanged and skipped steps too")
    .option("--no-wait", "return once the commit has taken effect")
    .action(sync);
}

async function sync(name: string | undefined, options: Options): Promise<void> {
  if (name === undefined && options.approve !== undefined) {
    const message = "--approve is for one Repository";
    throw new Problem({ code: "Usage", message, remedy: "Add its name." });
  }
  const { namespace = DEFAULT_NAMESPACE } = options;
  await withClient(options, async (client) => {
    const named = name === undefined ? await allIn(client, namespace) : [{ namespace, name }];
    const printer = await RunPrinter.open(options);
    const runs: RunReport[] = [];
    const repositories: object[] = [];
    for (const repository of named) {
      const status = await syncOne(client, repository, options, printer, runs);
      repositories.push({ ...repository, ...status });
    }
    printer.include({ repositories });
    await printer.finish(runs);
    await warnOfStuckSlots(client, runs);
  });
}

async function allIn(client: Client, namespace: string): Promise<Named[]> {
  const { items } = await client.list({ kind: Repository.name, namespace });
  if (items.length === 0) {
    const message = `there is no Repository in the namespace "${namespace}"`;
    throw new Problem({ code: "NotFound", message, remedy: "Apply one, or give -n." });
  }
  return items
    .filter((object) => !specOf(Repository, object).suspend)
    .map(({ metadata }) => ({ namespace, name: metadata.name }));
}

/** Adds the reports of its runs to `runs`. */
async function syncOne(
  client: Client,
  repository: Named,
  { approve, wait, output }: Options,
  printer: RunPrinter,
  runs: RunReport[],
): Promise<RepositoryStatus | undefined> {
  let status: RepositoryStatus | undefined;
  for await (const update of client.repositories.follow({
    ...repository,
    approve,
    noWait: !wait,
  })) {
    if (update.outcome && !status) {
      status = update.outcome.status;
      showStatus(repository, status, output === "text");
      printer.showChanges(update.outcome.changes);
    }
    update.warnings.forEach(warn);
    const isNew = ({ namespace, name }: Named): boolean =>
      !runs.some((run) => run.namespace === namespace && run.name === name);
    runs.push(...(await watchRuns(client, update.runs.filter(isNew), printer)));
  }
  return status;
}

function showStatus(repository: Named, status: RepositoryStatus, isText: boolean): void {
  const { commit = "", subject = "", warnings = [] } = status;
  const trouble = troubleOf(repository, status);
  warnings.forEach(warn);
  if (trouble.length > 0) {
    reportProblems(trouble);
    process.exitCode = EXIT.failed;
  } else if (isText) {
    say(`repository/${repository.name} is at ${shortCommit(commit)} ${oneLine(subject)}`);
  }
}
