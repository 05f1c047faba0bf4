// Who builds what, and what comes of it.
import { digestOf } from "../../apis/digest.ts";
import type { FinishBuildRequest } from "../../apis/generated/tend/v1alpha/functions_pb.ts";
import { Component } from "../../apis/kinds/component.ts";
import { FunctionKind } from "../../apis/kinds/function.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { KeyHolder } from "../identity/key-holder.ts";
import { LONGEST_REASON } from "../node-reports.ts";
import { raiseEvent } from "../objects/events.ts";
import { inAllNamespaces } from "../services/catalog.ts";
import type { Hosts } from "../services/hosts.ts";
import { splitId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { MOST_ARTIFACT_BYTES, MOST_LOG_BYTES, type BuildOrder } from "./build-order.ts";
import { buildIdOf, entryOf } from "./recipes.ts";
import type { BuildRecord } from "./records.ts";
import { signArtifact } from "./signing.ts";

/** A Component names the build that it is of in this annotation. */
export const OF_BUILD = "tend/build";
const AT_ONCE_ON_A_NODE = 2;
/** What a failed build needed, such as a registry, may have been away. */
const RETRY_AFTER_MS = [1, 5, 60, 360, 1440].map((minutes) => minutes * 60_000);

export interface BuildPlan {
  /** Undefined for one that nothing needs any more. */
  changes: Map<string, BuildRecord | undefined>;
  againInMs: number | undefined;
}

export function planBuilds(state: State, hosts: Hosts, now: number): BuildPlan {
  const { world, cache } = state;
  const wanted = new Map(
    inAllNamespaces(world, FunctionKind).map((fn) => [buildIdOf(world, fn), fn]),
  );
  const backing = new Set(
    inAllNamespaces(world, Component).map(({ metadata }) => metadata.annotations[OF_BUILD]),
  );
  const changes: BuildPlan["changes"] = new Map();
  const busy: string[] = [];
  for (const { id, value } of cache.builds.rows()) {
    if (!wanted.has(id) && !backing.has(id)) changes.set(id, undefined);
    else if (value.phase === "running") busy.push(value.node);
  }

  let dueAt = Infinity;
  for (const [id, fn] of wanted) {
    const build = id === undefined ? undefined : cache.builds.get(id);
    if (id === undefined || build?.phase === "succeeded") continue;
    const { name } = fn.metadata;
    const builders = hosts.buildersOf(fn);
    if (build?.phase === "running" && builders.some((it) => it.name === build.node)) {
      if (!sourceOf(state, id, build)) changes.set(id, { ...build, function: name });
      continue;
    }
    const hasFailed = build?.phase === "failed" && !hosts.cannotRun(build.node, fn);
    const retryAt = hasFailed ? retryTimeOf(build) : now;
    if (retryAt > now) dueAt = Math.min(dueAt, retryAt);
    const loadOf = (node: string): number => busy.filter((it) => it === node).length;
    const [node] = builders
      .filter((it) => it.presence === "up" && loadOf(it.name) < AT_ONCE_ON_A_NODE)
      .map((it) => it.name)
      // A node that has failed it may be why.
      .sort(
        (a, b) => Number(a === build?.node) - Number(b === build?.node) || loadOf(a) - loadOf(b),
      );
    if (node === undefined || retryAt > now) continue;
    busy.push(node);
    const { attempt = 0, failures = 0, reason, log } = build ?? {};
    changes.set(id, {
      phase: "running",
      node,
      attempt: attempt + 1,
      failures,
      function: name,
      reason,
      log,
    });
  }
  return { changes, againInMs: dueAt === Infinity ? undefined : dueAt - now };
}

function retryTimeOf({ failures, endedAt = "" }: BuildRecord): number {
  return Date.parse(endedAt) + (RETRY_AFTER_MS[failures - 1] ?? Infinity);
}

function sourceOf({ world }: State, id: string, build: BuildRecord): ObjectRecord | undefined {
  const fn = world.find(FunctionKind, splitId(id).namespace, build.function);
  return fn && buildIdOf(world, fn) === id ? fn : undefined;
}

export function buildOrdersOf(state: State, node: string): BuildOrder[] {
  return state.buildsByNode.rows(node).flatMap(({ id, value }) => {
    const fn = sourceOf(state, id, value);
    if (!fn) return [];
    const { runtime, source } = specIn(FunctionKind, fn);
    const { files = {} } = fn.body;
    return { id, attempt: value.attempt, runtime, source, entry: entryOf(fn), files };
  });
}

/** The cluster signs only what comes from the node that it has asked. */
export async function finishBuild(
  state: State,
  keys: KeyHolder,
  node: string,
  { id, attempt, artifact, log, failure }: FinishBuildRequest,
): Promise<void> {
  const { cache, blobs } = state;
  const openBuild = (): BuildRecord | undefined => {
    const build = cache.builds.get(id);
    const isOpen = build?.phase === "running" && build.node === node && build.attempt === attempt;
    return isOpen ? build : undefined;
  };
  await state.sync();
  if (!openBuild()) return;
  if (artifact.length > MOST_ARTIFACT_BYTES || log.length > MOST_LOG_BYTES) {
    const message = "a build's artifact or log is too large";
    throw new Problem({ code: "LimitExceeded", message, remedy: "Upgrade tend on that node." });
  }

  const ending = { endedAt: new Date().toISOString(), log: await blobs.put(Buffer.from(log)) };
  const outcome: Partial<BuildRecord> =
    failure === ""
      ? {
          phase: "succeeded",
          reason: undefined,
          artifact: await state.putFile(artifact),
          signature: signArtifact(await keys.current(), digestOf(artifact)),
        }
      : { phase: "failed", reason: failure.slice(-LONGEST_REASON) };
  await state.amend(`builds/${id}`, () => {
    const build = openBuild();
    if (!build) return { result: undefined };
    const ended = {
      ...build,
      ...ending,
      ...outcome,
      failures: build.failures + Number(failure !== ""),
    };
    const { function: name, phase, reason } = ended;
    const event = raiseEvent(cache, splitId(id).namespace, {
      type: `build/${phase}`,
      summary: reason === undefined ? `${name} was built` : `${name} cannot be built: ${reason}`,
      node,
      data: { service: name, hash: splitId(id).name },
    });
    const operations = [cache.builds.put(id, ended), event];
    return { guards: [cache.builds.unchanged(id)], operations, result: undefined };
  });
}

export async function buildLogOf(state: State, fn: ObjectRecord): Promise<string> {
  const { log } = state.cache.builds.get(buildIdOf(state.world, fn) ?? "") ?? {};
  if (log !== undefined) return (await state.blobs.get(log)).toString();
  const message = `the source of ${referenceTo(fn).name} has not been built yet`;
  throw new Problem({ code: "NotFound", message, remedy: "A build's log is kept once it ends." });
}
