// The changes of phase of one Resource, each of which is one write with its Run and its Event.
import { digestOf } from "../../apis/digest.ts";
import type { ResourceStatus } from "../../apis/kinds/resource.ts";
import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { LIMITS } from "../../apis/limits.ts";
import { referenceTo } from "../../apis/object.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { someOf } from "../coordination/petition.ts";
import { generatedObject, putObject } from "../objects/edits.ts";
import { raiseEvent } from "../objects/events.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Transaction } from "../store/store.ts";
import { nodesInDoubt } from "./doubt.ts";
import { areCurrent } from "./inputs.ts";
import { areTogether, type Layout, type Member } from "./layout.ts";
import { isAbsent, phaseOf } from "./phases.ts";
import type { OperationRecord, ProvisionRecord } from "./records.ts";
import { ownVariablesOf, variablesOfResource, type Setting } from "./variables.ts";

/** They are copied into keys of the store. */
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
  const away = nodesInDoubt(rest.state, member, occasion.before?.run);
  if (away.length > 0) {
    const doubt = `${someOf(away)} may still be at work on its last Run`;
    return fail(member, occasion, `${doubt}; wait until it is back, or remove that node`);
  }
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
  if (!work) {
    const wasDestroyed = before?.run !== undefined && isAbsent(member, before);
    if (!wasDestroyed || operation.isAgain) return settle(member, occasion, "up");
    const advice = 'if it exists again, say so with "--again"';
    return fail(member, occasion, `it was destroyed, and nothing provisions it; ${advice}`);
  }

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

/** What only looks like it may be another's, so it takes an operator and a past to destroy that. */
function moveDown(member: Member, occasion: Occasion, isUnexpected: boolean): Move {
  const { before, operation } = occasion;
  const work = member.spec.destroy;
  const isLeftOver = isUnexpected && before?.run !== undefined && operation.by !== undefined;
  if (!work || (isAbsent(member, before) && !isLeftOver)) return settle(member, occasion, "down");
  const vars = new Map([...decodeMap(before?.vars ?? ""), ...(work.vars ?? [])]);
  const variables = variablesOfResource(member, { ...occasion, vars });
  return start(member, occasion, { taskBook: work.taskBook, variables });
}

function fail(member: Member, { operation, before }: Occasion, reason: string): Move {
  const isUntouched = isAbsent(member, before) || undefined;
  const failure = { phase: "failed", since: now(), reason, isUntouched } as const;
  return { member, next: { ...before, ...failure, ...stampOf(operation) } };
}

function settle(member: Member, { operation, before }: Occasion, phase: "up" | "down"): Move {
  const kept = before?.phase === phase ? before : { phase, since: now() };
  return { member, next: { ...kept, ...stampOf(operation) } };
}

function stampOf({ id, pass }: OperationRecord): Pick<ProvisionRecord, "operation" | "pass"> {
  return { operation: id, pass };
}

interface Work {
  taskBook: string;
  variables: ValueMap;
  fingerprint?: string;
}

function start(member: Member, occasion: Occasion, work: Work): Move {
  const { state, environment, operation, before } = occasion;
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
  const next: ProvisionRecord = {
    phase,
    since: now(),
    ...stampOf(operation),
    run: run.metadata.name,
    fingerprint,
    vars:
      phase === "provisioning" ? encodeValue(ownVariablesOf(member, environment)) : before?.vars,
    outputs: before?.outputs,
    isUntouched: isAbsent(member, before) || undefined,
  };
  return { member, run, next };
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
  if (phase !== phaseOf(member, was) || reason !== was?.reason) {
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
