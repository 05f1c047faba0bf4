// `tend plan --repository`.
import { shortCommit } from "../../apis/git-names.ts";
import { Problem } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { withClient } from "../connect.ts";
import type { Format, NamespacedOptions } from "../options.ts";
import { diffObjects } from "../output/object-diff.ts";
import { formatMarkdownPlan, formatMarkdownRefusal } from "../output/plan-markdown.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";
import { say, warn } from "../output/terminal.ts";
import { followRuns, watchRuns } from "./follow.ts";

export interface RefOptions extends Omit<NamespacedOptions & RunOutputOptions, "output"> {
  output: Format | "markdown";
  repository: string;
  ref?: string;
  merge: boolean;
}

export async function planRef(options: RefOptions): Promise<void> {
  try {
    await withClient(options, (client) => show(client, options));
  } catch (error) {
    // Whatever posts the plan posts this instead, so that no earlier plan seems to stand.
    if (error instanceof Problem && options.output === "markdown") {
      say(formatMarkdownRefusal(options, error.all));
    }
    throw error;
  }
}

async function show(client: Client, options: RefOptions): Promise<void> {
  const { repository, ref, namespace, merge, output } = options;
  const plan = await client.repositories.plan({
    namespace,
    name: repository,
    ref,
    noMerge: !merge,
  });
  const { commit, needsApproval } = plan;
  const changes = plan.changes.map(({ previous, next, ...change }) => ({
    ...change,
    diff: previous && next && diffObjects(previous, next),
  }));
  const approval =
    "it deletes more than half of the Repository's objects, and would wait for approval";
  const warnings = [...(needsApproval ? [approval] : []), ...plan.warnings];

  const printer = await RunPrinter.open(
    { ...options, output: output === "markdown" ? "json" : output },
    true,
  );
  if (output === "text") {
    const note = changes.length === 0 ? ", and changes no object" : "";
    say(`${ref ?? `repository/${repository}`} is at ${shortCommit(commit)}${note}`);
  }
  printer.showChanges(changes);
  if (output === "markdown") {
    const runs = await watchRuns(client, plan.runs, printer);
    say(formatMarkdownPlan({ ...options, commit, changes, warnings, runs }));
    printer.setExitStatus(runs);
    return;
  }
  warnings.forEach(warn);
  printer.include({ repository, ref, commit, needsApproval, warnings });
  await followRuns(client, plan.runs, printer);
}
