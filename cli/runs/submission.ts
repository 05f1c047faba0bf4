// What `apply` and `plan` have in common.
import type { Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import type { Client, Submission } from "../../client/client.ts";
import { parseVars } from "../arguments/assignments.ts";
import { checkManifests, readManifests, refuseUnknownTags } from "../manifests.ts";
import { filesOption, namespaceOption, varOption } from "../options.ts";
import { withLocalOptions, withTagOptions } from "../options.ts";
import type { LocalOptions, NamespacedOptions, TagOptions } from "../options.ts";
import type { RunOutputOptions } from "../output/run-printer.ts";
import { warn } from "../output/terminal.ts";

export interface SubmissionOptions
  extends NamespacedOptions, RunOutputOptions, TagOptions, LocalOptions {
  filename: string[];
  var?: string[];
  force?: boolean;
  node?: string;
}

export function withSubmissionOptions(command: Command, needsFiles = true): Command {
  return withLocalOptions(withTagOptions(command))
    .addOption(filesOption().makeOptionMandatory(needsFiles))
    .addOption(namespaceOption())
    .addOption(varOption("overrides a variable of these TaskBooks until their next apply"))
    .option("--node <name>", "with --local: stand in for this node, and run only its TaskBooks")
    .option("--force", "with --local: run a revision that has been reverted, too")
    .option("-v, --verbose", "list unchanged and skipped steps too");
}

/** Reads the manifests, and runs them on this host or has `send` take them to the cluster. */
export async function submit(
  options: SubmissionOptions,
  isPlan: boolean,
  send: (client: Client, submission: Submission) => Promise<void>,
): Promise<void> {
  if (options.force && !options.local) {
    const remedy = 'In a cluster, "tend run" runs a revision that has been reverted.';
    throw new Problem({ code: "Usage", message: "--force is for --local", remedy });
  }
  if (options.node !== undefined && !options.local) {
    const remedy = "In a cluster, each TaskBook's target names its nodes.";
    throw new Problem({ code: "Usage", message: "--node is for --local", remedy });
  }
  const vars = parseVars(options.var);
  const manifests = await readManifests(options.filename, options.namespace);
  const { tags, skipTags } = options;
  const submission = {
    objects: manifests.objects,
    contents: manifests.contents,
    vars,
    tags,
    skipTags,
  };
  if (vars.size > 0 && !manifests.objects.some(({ kind }) => kind === "TaskBook")) {
    warn("--var does nothing here, as these files hold no TaskBook");
  }
  const check = (): Promise<void> => checkManifests(manifests, { hasCluster: !options.local });
  const hasTags = tags !== undefined || skipTags !== undefined;
  if (options.local || manifests.problems.length > 0 || hasTags) await check();
  if (hasTags) await refuseUnknownTags(manifests, options);
  if (options.local) {
    const { runLocally } = await import("../local/running.ts");
    return runLocally(submission, options, isPlan);
  }

  const { withClient } = await import("../connect.ts");
  if (submission.objects.some(({ kind, spec }) => kind === "Secret" && spec.has("sealed"))) {
    const { withLocalValuesOpened } = await import("../sealing.ts");
    submission.objects = await Promise.all(submission.objects.map(withLocalValuesOpened));
  }
  try {
    await withClient(options, (client) => send(client, submission));
  } catch (error) {
    // The cluster checks whatever is new to it, so checking here is needed only to explain a
    // refusal in full, or to put bad input ahead of a cluster that cannot be reached.
    await check();
    throw error;
  }
}
