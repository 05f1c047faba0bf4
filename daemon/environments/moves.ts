// The changes of phase of one Resource, each of which is one write with its Run and its Event.
import { digestOf } from "../../apis/digest.ts";
import type { ResourceStatus } from "../../apis/kinds/resource.ts";
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { LIMITS } from "../../apis/limits.ts";
import { referenceTo } from "../../apis/object.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { generatedObject, putObject } from "../objects/edits.ts";
import { raiseEvent } from "../objects/events.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Transaction } from "../store/store.ts";
import { areCurrent } from "./inputs.ts";
import { areTogether, type Layout, type Member } from "./layout.ts";
import { phaseOf } from "./phases.ts";
import type { OperationRecord, ProvisionRecord } from "./records.ts";
import { variablesOfResource, type Setting } from "./variables.ts";

/** They are copied into the Run's job, which is one key of the store. */
const MOST_VARIABLE_BYTES = 2 * LIMITS.outputBytes;

export interface Move {
  member: Member;
  next: ProvisionRecord;
  run?: ObjectRecord;
}

interface Occasion extends Setting {
  state: State;
  operation: OperationRecord;
  /** As this round has left it so far. */
  before: ProvisionRecord | undefined;
}

export interface Circumstances extends Pick<Occasion, "state" | "environment" | "operation"> {
  layout: Layout;
  provisionOf: (member: Member) => ProvisionRecord | undefined;
}

/** What an operation does with a Resource, once all that this has to wait for are done. */
export function moveOf(member: Member, { layout, provisionOf, ...rest }: Circumstances): Move {
  const needs = layout.needsOf(member);
  const outputsOf = (it: Member): string | undefined => provisionOf(it)?.outputs;
  const occasion = { ...rest, needs, before: provisionOf(member), outputsOf };
  const { health } = (rest.state.cache.statuses.get(member.id) ?? {}) as Partial<ResourceStatus>;
  if (rest.operation.direction === "down")
    return moveDown(member, occasion, health === "unexpected");

  // It was up when the operation began, unless this dependency has been added since.
  const lacking = needs.find(
    (it) => !areTogether(it, member) && phaseOf(it, provisionOf(it)) !== "up",
  );
  if (!lacking) return moveUp(member, occasion, health === "missing");
  const reason = `it needs ${lacking.name} of ${lacking.spec.environment}, which is not up`;
  return fail(member, occasion, reason);
}

/** Starts its provisioning, unless that would change nothing. */
function moveUp(member: Member, occasion: Occasion, isMissing: boolean): Move {
  const { state, operation, before } = occasion;
  const work = member.spec.provision;
  if (!work) return settle(member, occasion, "up");

  const { namespace } = referenceTo(member.record);
  const taskBook = state.world.find(TaskBook, namespace, work.taskBook);
  const variables = variablesOfResource(member, { ...occasion, vars: work.vars });
  // Its own outputs follow from the rest, and its description makes nothing.
  const given = new Map(variables)
    .set("resource", member.alias)
    .set("environment", member.spec.environment);
  const fingerprint = digestOf(encodeValue(given));
  const isSame = before?.phase === "up" && before.fingerprint === fingerprint;
  const isCurrent = isSame && areCurrent(state.world, taskBook, before.inputs);
  if (isCurrent && !operation.isAgain && !isMissing) return settle(member, occasion, "up");
  return start(member, occasion, { taskBook: work.taskBook, variables, fingerprint });
}

function moveDown(member: Member, occasion: Occasion, isUnexpected: boolean): Move {
  const { before } = occasion;
  const work = member.spec.destroy;
  const isAbsent = phaseOf(member, before) === "down" || before?.isUntouched === true;
  if (!work || (isAbsent && !isUnexpected)) return settle(member, occasion, "down");
  const variables = variablesOfResource(member, { ...occasion, vars: work.vars });
  return start(member, occasion, { taskBook: work.taskBook, variables });
}

function fail(member: Member, { operation, before }: Occasion, reason: string): Move {
  const isUntouched = phaseOf(member, before) === "down" || before?.isUntouched;
  const { outputs } = before ?? {};
  const next = { since: now(), operation: operation.id, outputs, reason, isUntouched };
  return { member, next: { ...next, phase: "failed" } };
}

function settle(member: Member, { operation, before }: Occasion, phase: "up" | "down"): Move {
  const kept = before?.phase === phase ? before : { phase, since: now() };
  return { member, next: { ...kept, operation: operation.id } };
}

interface Work {
  taskBook: string;
  variables: ValueMap;
  fingerprint?: string;
}

function start(member: Member, occasion: Occasion, work: Work): Move {
  const { state, operation, before } = occasion;
  const { taskBook, variables: vars, fingerprint } = work;
  const { namespace, name } = referenceTo(member.record);
  if (!state.world.find(TaskBook, namespace, taskBook)) {
    return fail(member, occasion, `there is no TaskBook "${taskBook}"`);
  }
  if (Buffer.byteLength(encodeValue(vars)) > MOST_VARIABLE_BYTES) {
    const size = `${MOST_VARIABLE_BYTES / 1024} KiB`;
    return fail(member, occasion, `its variables and the outputs that it needs are over ${size}`);
  }

  const phase = operation.direction === "up" ? "provisioning" : "destroying";
  const run = generatedObject(
    state.cache,
    { kind: Run.name, namespace, name },
    { taskBook, reason: phase, startedBy: operation.by, vars },
    { environment: member.spec.environment, resource: name },
  );
  const rest = { since: now(), operation: operation.id, fingerprint, outputs: before?.outputs };
  return { member, run, next: { phase, run: run.metadata.name, ...rest } };
}

export async function writeOf(state: State, { member, next, run }: Move): Promise<Transaction> {
  const { cache } = state;
  const was = cache.provisions.get(member.id);
  const { namespace, name } = referenceTo(member.record);
  const { environment } = member.spec;
  const { phase, operation, reason } = next;
  const guards = [cache.objects.unchanged(member.id)];
  const operations = [cache.provisions.put(member.id, next)];
  if (run) operations.push(await putObject(state, run));
  if (phase !== phaseOf(member, was) || phase === "failed") {
    const event = {
      type: `resource/${phase}`,
      summary: `${name} of ${environment} ${reason ? `has failed: ${reason}` : `is ${phase}`}`,
      data: { environment, resource: name, operation, run: next.run, reason },
      labels: { environment },
    };
    operations.push(raiseEvent(cache, namespace, event));
  }
  return { guards, operations };
}

function now(): string {
  return new Date().toISOString();
}
