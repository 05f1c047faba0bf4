import type { EnvironmentStatus } from "../../apis/kinds/environment.ts";
import type { Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { toPlain } from "../../apis/values/plain.ts";
import type { Client } from "../../client/client.ts";
import type { OperationProgress, ResourceProgress } from "../../client/environments.ts";
import { asArguments } from "../output/restraints.ts";
import { paintStatus } from "../output/status-words.ts";
import { colors, oneLine, say, warn } from "../output/terminal.ts";

export type EnvironmentName = Pick<Reference, "namespace" | "name">;

export interface Operated extends Omit<OperationProgress, "id"> {
  environment: string;
  namespace: string;
  operation: string;
  entrypoints?: string[];
}

export function operatedOf(
  { namespace, name }: EnvironmentName,
  { id, ...rest }: OperationProgress,
): Operated {
  return { environment: name, namespace, operation: id, ...rest };
}

/** Waits until an operation has ended, telling of each Resource unless it is to be quiet. */
export async function followOperation(
  client: Client,
  environment: EnvironmentName,
  started: OperationProgress,
  isQuiet = false,
): Promise<Operated> {
  const resources = new Map<string, ResourceProgress>();
  const leave = (): void => {
    warn(`it goes on in the cluster; "tend env cancel ${asArguments(environment)}" ends it`);
    process.kill(process.pid, "SIGINT");
  };
  process.once("SIGINT", leave);
  let last = started;
  const done = new Set<string>();
  try {
    for await (last of client.environments.follow(environment, started.id)) {
      for (const resource of last.resources) {
        resources.set(resource.name, resource);
        if (resource.phase === started.direction) done.add(resource.name);
        else done.delete(resource.name);
        if (!isQuiet) say(formatStep(resource, done.size, last.total));
      }
    }
  } finally {
    process.off("SIGINT", leave);
  }

  const operated = { ...operatedOf(environment, last), resources: [...resources.values()] };
  if (last.phase === "failed") return operated;
  const status = last.direction === "up" ? await statusOf(client, environment) : undefined;
  operated.entrypoints = status?.entrypoints;
  status?.warnings?.forEach(warn);
  const entrypoints = operated.entrypoints?.map((it) => `  ${oneLine(it)}`) ?? [];
  if (!isQuiet) say(`${colors.bold(environment.name)}: ${last.message}`, entrypoints);
  return operated;
}

export function throwIfFailed(operated: Operated): void {
  const { environment: name, namespace, direction, phase, message, resources } = operated;
  if (phase !== "failed") return;
  const run = resources.find((it) => it.phase === "failed" && it.run)?.run;
  const look = run ? `See "tend logs ${asArguments({ namespace, name: run })}". ` : "";
  throw new Problem({
    code: "StepFailed",
    message: `${name} did not come ${direction}: ${message}`,
    remedy: `${look}"tend env ${direction} ${asArguments({ namespace, name })}" goes on from here.`,
  });
}

export async function statusOf(
  client: Client,
  environment: EnvironmentName,
): Promise<EnvironmentStatus | undefined> {
  const { status } = await client.get({ kind: "Environment", ...environment });
  return status && (toPlain(status) as unknown as EnvironmentStatus);
}

function formatStep(
  { name, phase, run, reason }: ResourceProgress,
  done: number,
  total: number,
): string {
  const count = colors.dim(`[${`${done}`.padStart(`${total}`.length)}/${total}]`);
  const detail = reason ?? run ?? "nothing to run";
  return `${count} ${colors.bold(name)} ${paintStatus(phase)} ${colors.dim(`(${oneLine(detail)})`)}`;
}
