import { Problem } from "../../apis/problem.ts";
import { textOf } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { asArguments } from "../output/restraints.ts";
import { warn } from "../output/terminal.ts";
import { pollUntil } from "../polling.ts";
import { objectsOf } from "./creating.ts";
import { statusOf, type EnvironmentName } from "./following.ts";

/** Between the end of the Run and the status, perhaps over a change of leader. */
const RECORDING_MS = 30_000;

export interface Finding {
  /** A Resource's, or what was found that none stands for. */
  name: string;
  phase?: string;
  health?: string;
  reason?: string;
}

export async function discoverNow(
  client: Client,
  environment: EnvironmentName,
): Promise<{ run: string; items: Finding[] }> {
  const before = await statusOf(client, environment);
  const run = await client.environments.discover(environment);
  await client.follow(run);
  const { createdAt = "" } = (await client.get(run)).metadata;
  let status = before;
  const isRecorded = await pollUntil(async () => {
    status = await statusOf(client, environment);
    const { run: last, at = "" } = status?.discovery ?? {};
    return last === run.name || (last !== before?.discovery?.run && at > createdAt);
  }, RECORDING_MS);
  const problem = isRecorded
    ? status?.discovery?.problem
    : "the leader has not recorded what it found";
  if (problem !== undefined) {
    const message = `"discover" of ${environment.name} failed: ${problem}`;
    throw new Problem({
      code: "StepFailed",
      message,
      remedy: `See "tend logs ${asArguments(run)}".`,
    });
  }

  const [, ...resources] = await objectsOf(client, environment);
  const known = resources.map(({ metadata: { name }, status: own }): Finding => {
    const [phase, health, reason] = ["phase", "health", "reason"].map((key) =>
      textOf(own?.get(key)),
    );
    return { name, phase, health, reason };
  });
  const strangers = (status?.unexpected ?? []).map(({ name, description }) => ({
    name,
    health: "unexpected",
    reason: description ?? "no Resource stands for it",
  }));
  const unlisted =
    (status?.resources.unexpected ?? 0) -
    [...known, ...strangers].filter((it) => it.health === "unexpected").length;
  if (unlisted > 0)
    warn(
      `${unlisted} more are unexpected; "tend wait ${asArguments(run)} -o json" has all that was found`,
    );
  return { run: run.name, items: [...known, ...strangers] };
}
