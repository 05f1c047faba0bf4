// Runs an Environment's `discover` steps, and keeps what they find.
import { Environment } from "../../apis/kinds/environment.ts";
import { LIMITS } from "../../apis/limits.ts";
import { referenceTo } from "../../apis/object.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import { fields, flag, listOf, text, textOr } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import { runOfOwnSteps } from "../automation/work.ts";
import { putObject } from "../objects/edits.ts";
import { holdOf } from "../runs/hold.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { Transaction } from "../store/store.ts";
import { harvestOf, hasRunEnded, type Harvest } from "./harvest.ts";
import { lastOperationOn } from "./phases.ts";
import type { DiscoveryRecord, Found } from "./records.ts";
import { variablesOfEnvironment } from "./variables.ts";

const FOUND = listOf(
  textOr(fields({ name: text(), description: text().optional(), healthy: flag().optional() })),
);

/** When the next is due on the wall clock, unless something else must happen first. */
export function discoveryDueAt({ cache }: State, environment: ObjectRecord): number | undefined {
  const { discover } = specIn(Environment, environment);
  const discovery = cache.discoveries.get(objectId(referenceTo(environment)));
  const last = lastOperationOn(cache, environment);
  if (!discover || discovery?.run !== undefined) return undefined;
  if (last?.phase === "running" || holdOf(cache)) return undefined;
  if (discovery?.generation !== environment.metadata.generation) return 0;
  if (discovery.startedAt < (last?.endedAt ?? "")) return 0;
  return Date.parse(discovery.ended?.at ?? discovery.startedAt) + discover.every;
}

/** One that is under way may have looked too early, so it is no longer waited for. */
export async function startDiscovery(
  state: State,
  environment: ObjectRecord,
  startedBy?: string,
): Promise<Transaction & { run: string }> {
  const { discoveries } = state.cache;
  const { name, generation } = environment.metadata;
  const { spec, source } = environment.body;
  const discover = new Sourced(decodeMap(spec), source).get("discover");
  if (!discover?.value) {
    const message = `the Environment "${name}" has no "discover"`;
    throw new Problem({ code: "Refused", message, remedy: "Add one, with its target and steps." });
  }

  const id = objectId(referenceTo(environment));
  const vars = variablesOfEnvironment(environment);
  const rest = { reason: "discovering", startedBy, vars };
  const run = runOfOwnSteps(state.cache, environment, discover, rest);
  const started = { run: run.metadata.name, startedAt: new Date().toISOString(), generation };
  return {
    run: started.run,
    guards: [discoveries.unchanged(id)],
    operations: [
      discoveries.put(id, { ...discoveries.get(id), ...started }),
      await putObject(state, run),
    ],
  };
}

/** A Run that fails says nothing of what exists, so the last findings stand. */
export async function concludeDiscovery(
  state: State,
  environment: ObjectRecord,
): Promise<Transaction | undefined> {
  const { discoveries } = state.cache;
  const { namespace } = referenceTo(environment);
  const id = objectId(referenceTo(environment));
  const before = discoveries.get(id);
  if (!before) return undefined;
  const guards = [discoveries.unchanged(id)];
  if (!specIn(Environment, environment).discover) {
    return { guards, operations: [discoveries.remove(id)] };
  }
  const { run, ...rest } = before;
  if (run === undefined || !hasRunEnded(state, { namespace, name: run })) return undefined;

  const { found, problem } = findingsIn(await harvestOf(state, { namespace, name: run }));
  const record: DiscoveryRecord = {
    ...rest,
    ended: { run, at: new Date().toISOString(), problem },
    failures: found ? undefined : (before.failures ?? 0) + 1,
    findings: found ? { asOf: before.startedAt, found } : before.findings,
  };
  return { guards, operations: [discoveries.put(id, record)] };
}

function findingsIn({ outputs, failure }: Harvest): { found?: Found[]; problem?: string } {
  if (failure !== undefined) return { problem: failure };
  const lists = [...outputs.values()].flatMap((own) =>
    own.has("found") ? [own.get("found") ?? null] : [],
  );
  if (lists.length === 0) return { problem: 'no step gave the output "found"' };

  const found = new Map<string, Found>();
  try {
    for (const given of lists.flatMap((it) => parseWith(FOUND, new Sourced(it), '"found"'))) {
      const item = typeof given === "string" ? { name: given } : given;
      if (item.name !== "" && found.get(item.name)?.healthy !== false) found.set(item.name, item);
    }
  } catch (error) {
    return { problem: asProblem(error).message };
  }
  const all = [...found.values()];
  if (JSON.stringify(all).length <= 3 * LIMITS.outputBytes) return { found: all };
  return { problem: "it found too much for one Environment" };
}
