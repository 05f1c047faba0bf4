// What `tend bootstrap` goes on to, once the cluster is up.
import type { Manifests } from "../../apis/manifests/load.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import type { Client } from "../../client/client.ts";
import { followOperation, throwIfFailed } from "../environments/following.ts";
import type { EnvironmentName, Operated } from "../environments/following.ts";
import { checkManifests, readManifests } from "../manifests.ts";
import { asArguments } from "../output/restraints.ts";
import { remark, warn } from "../output/terminal.ts";

export interface FurtherOptions {
  filename?: string[];
  up?: string[];
  repository?: string;
}

export interface Further {
  manifests?: Manifests;
  environments: EnvironmentName[];
}

/** Throws what is wrong with them, which is best known before any host is touched. */
export async function furtherOf({
  filename,
  up = [],
  repository,
}: FurtherOptions): Promise<Further> {
  const manifests = filename && (await readManifests(filename));
  if (manifests) await checkManifests(manifests, { hasCluster: true });
  const environments = up.map((text) => {
    const [, namespace = DEFAULT_NAMESPACE, name = ""] = /^(?:(.*)\/)?(.*)$/s.exec(text) ?? [];
    return { namespace, name };
  });

  const given = (manifests?.objects ?? [])
    .filter(({ kind }) => kind === "Environment")
    .map(({ metadata }) => `${metadata.namespace ?? ""}/${metadata.name}`);
  const unknown = environments.find((it) => !given.includes(`${it.namespace}/${it.name}`));
  if (unknown && repository === undefined) {
    const name = `${unknown.namespace}/${unknown.name}`;
    throw new Problem({
      code: "Usage",
      message: `--up names ${name}, and no manifest has that Environment`,
      remedy: given.length > 0 ? didYouMean(name, given) : "Add -f PATH, or --repository.",
    });
  }
  return { manifests, environments };
}

/** The Environments may need what its continuous TaskBooks make, so it waits for those. */
export async function applyManifests(client: Client, manifests: Manifests): Promise<void> {
  remark("Applying the manifests");
  const { objects, contents } = manifests;
  const { runs, warnings } = await client.apply({ objects, contents });
  warnings.forEach(warn);
  for (const run of runs) {
    if ((await client.follow(run)).status === "succeeded") continue;
    throw new Problem({
      code: "StepFailed",
      message: `the cluster is up, but the run ${run.name} has failed`,
      remedy: `See "tend wait ${asArguments(run)}", and run this again.`,
    });
  }
}

/** One that an interrupted bootstrap has left under way is joined. */
export async function bringUp(
  client: Client,
  environment: EnvironmentName,
  { resources, isQuiet }: { resources?: string[]; isQuiet: boolean },
): Promise<Operated> {
  remark(`Bringing up ${resources?.join(" and ") ?? `the Environment ${environment.name}`}`);
  const started = await client.environments.up(environment, { resources });
  const operated = await followOperation(client, environment, started, isQuiet);
  throwIfFailed(operated);
  return operated;
}
