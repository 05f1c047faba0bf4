import { Service, type InstanceStatus, type ServiceStatus } from "../../apis/kinds/service.ts";
import type { Condition } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { describeSplit, isSameSplit, versionsIn } from "../../apis/traffic.ts";
import type { Tables } from "../state/tables.ts";
import { specIn } from "../state/world.ts";
import type { Instance } from "./records.ts";
import type { Obstacle, Survey } from "./survey.ts";

/** It is more than one, so that a program may stumble over another that starts beside it. */
const FAILED_STARTS_BORNE = 3;
const AS_PROCESSES =
  "; as plain processes on loopback ports, with no limits and on no Network, " +
  "since their nodes are not root on hosts of their own";

export function statusOf(tables: Tables, survey: Survey): ServiceStatus {
  const { service, roster } = survey;
  const { deploy, pastDeploys, traffic } = roster;
  const resting = roster.instances.filter((it) => survey.reportOf(it)?.phase === "resting");
  const instances = roster.instances
    .filter((it) => !resting.includes(it))
    .map((it) => instanceStatus(survey, it));
  const running = deploy ? [deploy] : [];
  return {
    observedGeneration: service.metadata.generation,
    conditions: [readiness(survey)],
    traffic,
    hindrance: hindranceOf(survey),
    addresses: addressesOf(tables, survey),
    instances: instances.sort((a, b) => a.number - b.number),
    restingOn:
      resting.length > 0 ? [...new Set(resting.map(({ node }) => node))].sort() : undefined,
    scaling: roster.scaling,
    deploys: [
      ...running.map(({ id, by, startedAt, to, message }) => {
        return { id, by, startedAt, to, phase: "running" as const, message };
      }),
      ...pastDeploys,
    ],
  };
}

function instanceStatus(survey: Survey, instance: Instance): InstanceStatus {
  const { number, version, node } = instance;
  const report = survey.reportOf(instance);
  const ready = survey.isReady(instance);
  const reason = survey.isGone(instance)
    ? "its node is not up"
    : (report?.reason ?? `it is ${report?.phase ?? "waiting for its node"}`);
  return {
    number,
    version,
    node,
    zone: survey.hosts.get(node)?.zone,
    address: report?.address ?? "",
    ready,
    isolation: report?.isolation,
    restarts: report?.restarts ?? 0,
    reason: ready ? undefined : reason,
  };
}

function hindranceOf(survey: Survey): string | undefined {
  const obstacle = survey.obstacleTo(survey.roster.traffic);
  return obstacle && (obstacle.lacking || isFailing(obstacle)) ? obstacle.message : undefined;
}

function isFailing({ isTooSlow = false, failures = 0 }: Obstacle): boolean {
  return isTooSlow || failures >= FAILED_STARTS_BORNE;
}

function addressesOf({ services }: Tables, { service }: Survey): ServiceStatus["addresses"] {
  const { namespace, name } = referenceTo(service);
  const record = services.get(`${specIn(Service, service).network}/${name}.${namespace}`);
  const [roundRobin, closest] = [record?.roundRobin.at(-1), record?.closest.at(-1)];
  return roundRobin && closest ? { roundRobin, closest } : undefined;
}

function readiness(survey: Survey): Condition {
  const { roster, asked } = survey;
  const condition = (status: Condition["status"], reason: string, message: string): Condition => ({
    type: "Ready",
    status,
    reason,
    message,
  });
  if (roster.deploy) return condition("Unknown", "Deploying", roster.deploy.message);
  if (!isSameSplit(asked, roster.traffic)) {
    const why = roster.pastDeploys.find(({ to }) => isSameSplit(to, asked))?.message;
    const state = `${describeSplit(roster.traffic)} has the traffic`;
    return condition("False", "DeployFailed", `${why ?? "its deploy failed"}; ${state}`);
  }
  if (versionsIn(asked).length === 0) return condition("True", "NoVersion", "it has no Component");

  const obstacle = survey.obstacleTo(asked);
  if (obstacle?.lacking) return condition("False", "NoRoom", obstacle.message);
  if (obstacle && isFailing(obstacle)) return condition("False", "Failing", obstacle.message);
  if (obstacle) return condition("Unknown", "Starting", obstacle.message);
  const isPlain = roster.instances.some((it) => survey.reportOf(it)?.isolation === "process");
  const remark = isPlain ? AS_PROCESSES : "";
  return condition("True", "Serving", `serving ${describeSplit(asked)}${remark}`);
}
