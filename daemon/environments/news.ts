// The Events that tell of changes in health.
import type { Stranger } from "../../apis/kinds/environment.ts";
import type { EventSpec } from "../objects/events.ts";
import type { Verdict } from "./health/probes.ts";

/** Each that comes or goes has its Event, and all are one write. */
const MOST_STRANGERS = 50;
const LONGEST_TEXT = 500;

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

/** One that is listed stays so while it is found, so that no Event says falsely that it has gone. */
export function listedOf(strangers: Stranger[], before: Stranger[] = []): Stranger[] {
  const known = new Set(before.map(({ name }) => name));
  return strangers
    .map(({ name, description }) => ({
      name: name.slice(0, LONGEST_TEXT),
      description: description?.slice(0, LONGEST_TEXT),
    }))
    .sort((a, b) => Number(known.has(b.name)) - Number(known.has(a.name)))
    .slice(0, MOST_STRANGERS)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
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
