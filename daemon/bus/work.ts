// What a command sets going: the call that starts it, and how it stands afterwards.
import { Environments } from "../../apis/generated/tend/v1alpha/environments_pb.ts";
import { Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { Services } from "../../apis/generated/tend/v1alpha/services_pb.ts";
import { Environment, type EnvironmentStatus } from "../../apis/kinds/environment.ts";
import { Run } from "../../apis/kinds/run.ts";
import { Service, type ServiceStatus } from "../../apis/kinds/service.ts";
import { MAX_NAME_LENGTH } from "../../apis/object.ts";
import { hasEnded } from "../../apis/report.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { hasTemplateSyntax, mapScalars, Verbatim, type Value } from "../../apis/values/value.ts";
import type { Session } from "../api/local-calls.ts";
import { jobId, runId, runStatus } from "../runs/run-records.ts";
import type { Cache } from "../state/cache.ts";
import { objectId } from "../state/records.ts";
import type { Command } from "./command.ts";
import type { CommandRecord, Verb } from "./records.ts";

const SUFFIX_LENGTH = 12;

/** The field by which notices, and the data of Events, name each sort of work. */
export const WORK_FIELDS: Record<Verb, string> = {
  up: "operation",
  down: "operation",
  run: "run",
  deploy: "deploy",
};

export interface Standing {
  phase: "running" | "succeeded" | "failed" | "cancelled";
  message: string;
  /** Of an operation's Resources, or a Run's nodes. */
  done?: number;
  total?: number;
}

/** It is chosen before the call, so that a later leader can tell whether that was made. */
export function workOf({ command, name }: Command, serial: string): string {
  const stem = command === "run" ? name.slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH - 1) : "bus";
  return `${stem}-${serial.slice(-SUFFIX_LENGTH)}`;
}

/** Returns the work, which is another's if an operation was under way already. */
export async function start(api: Session, given: Command, work: string): Promise<string> {
  const { namespace, name } = given;
  switch (given.command) {
    case "up":
    case "down":
      return (await api.call(Environments.method[given.command], { ...given, id: work })).id;
    case "deploy": {
      const request = { ...given, id: work, watchMs: given.interval };
      return (await api.call(Services.method.deploy, request)).id;
    }
    case "run": {
      const { nodes, vars, tags, skipTags } = given;
      const spec = {
        taskBook: name,
        nodes,
        vars: vars && mapScalars(vars, asData),
        tags,
        skipTags,
      };
      const metadata = { namespace, name: work };
      const object = { kind: Run.name, metadata, spec: encodeValue(mapFromPlain(spec)) };
      await api.call(Objects.method.create, { object, requestId: work });
      return work;
    }
  }
}

/** Undefined if the store does not show it. */
export function standingOf(cache: Cache, record: CommandRecord): Standing | undefined {
  const { command, namespace, name, work } = record;
  const statusOf = (kind: string): object =>
    cache.statuses.get(objectId({ kind, namespace, name })) ?? {};
  if (command === "run") return standingOfRun(cache, { namespace, name: work });
  if (command === "deploy") {
    const { deploys } = statusOf(Service.name) as Partial<ServiceStatus>;
    const found = deploys?.find(({ id }) => id === work);
    return found && { phase: found.phase, message: found.message };
  }
  const { recent } =
    cache.operations.get(objectId({ kind: Environment.name, namespace, name })) ?? {};
  const { operations } = statusOf(Environment.name) as Partial<EnvironmentStatus>;
  const [stored, shown] = [recent, operations].map((all) => all?.find(({ id }) => id === work));
  // The status comes later, but only it has the counts of one that is under way.
  const found = shown ?? (stored && { ...stored, phase: "running" as const });
  if (!found) return undefined;
  return { phase: found.phase, message: found.message, done: found.done, total: found.total };
}

function standingOfRun(
  cache: Cache,
  run: { namespace: string; name: string },
): Standing | undefined {
  if (!cache.objects.row(runId(jobId(run)))) return undefined;
  const { phase = "pending", nodes, problem, waitingFor } = runStatus(cache, run) ?? {};
  if (phase === "pending" || !nodes) return { phase: "running", message: "starting" };
  const total = nodes.targeted;
  const results = cache.results.inGroup(jobId(run));
  const done = results.filter(({ value }) => hasEnded(value.status)).length;
  const message =
    phase === "running"
      ? (waitingFor ?? `${done} of ${total} nodes have ended`)
      : (problem?.message ?? `${nodes.succeeded} of ${total} nodes succeeded`);
  return { phase, message, done, total };
}

/** Another program has sent it, so no text in it is a template. */
function asData(scalar: Value): Value {
  return typeof scalar === "string" && hasTemplateSyntax(scalar) ? new Verbatim(scalar) : scalar;
}
