// The Events that tell of changes in health.
import type { Stranger } from "../../apis/kinds/environment.ts";
import type { EventSpec } from "../objects/events.ts";
import type { Verdict } from "./health/probes.ts";

/** That nothing is known is news only if there is a reason, such as Consul being away. */
export function newsOfHealth(
  before: Partial<Verdict>,
  { health, reason }: Verdict,
  data: { environment: string; resource?: string },
): EventSpec[] {
  const { environment, resource } = data;
  const was = before.health ?? "unknown";
  if (health === was) return [];
  const subject = resource === undefined ? environment : `${resource} of ${environment}`;
  const kind = resource === undefined ? "environment" : "resource";
  if (health === "unknown" && reason === undefined) return [];
  const state = health === "unknown" ? "is of unknown health" : `is ${health}`;
  const summary = `${subject} ${state}${reason === undefined ? "" : `: ${reason}`}`;
  return [{ type: `${kind}/${health}`, summary, data: { ...data, was, reason } }];
}

export function newsOfStrangers(
  environment: string,
  before: Stranger[],
  now: Stranger[],
): EventSpec[] {
  const notIn =
    (others: Stranger[]) =>
    ({ name }: Stranger): boolean =>
      !others.some((it) => it.name === name);
  return [
    ...now.filter(notIn(before)).map(({ name, description }) => ({
      type: "resource/unexpected",
      summary: `${name} exists in ${environment}, and no Resource stands for it`,
      data: { environment, found: name, description },
    })),
    ...before.filter(notIn(now)).map(({ name }) => ({
      type: "resource/cleared",
      summary: `${name} is no longer unexpected in ${environment}`,
      data: { environment, found: name },
    })),
  ];
}
