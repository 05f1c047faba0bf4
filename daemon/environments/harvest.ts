// What an ended Run of a Resource, or of `discover`, has come to.
import type { Reference } from "../../apis/object.ts";
import type { StepReport } from "../../apis/report.ts";
import { decodeMap, encodeValue } from "../../apis/values/codec.ts";
import { isMap, type ValueMap } from "../../apis/values/value.ts";
import { isFinished, jobId, runId, runStatus } from "../runs/run-records.ts";
import { parseRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";

const LONGEST_REASON = 1000;

type Named = Pick<Reference, "namespace" | "name">;

export interface Harvest {
  /** By node. Those of a run that failed are as far as it got. */
  outputs: Map<string, ValueMap>;
  failure?: string;
  /** False only if it is sure that no node has done anything. */
  wasBegun: boolean;
}

export function hasRunEnded({ cache }: State, run: Named): boolean {
  return isFinished(cache, run) || !cache.objects.row(runId(jobId(run)));
}

export async function harvestOf(state: State, run: Named): Promise<Harvest> {
  const outputs = new Map<string, ValueMap>();
  const results = state.cache.results.inGroup(jobId(run)).sort((a, b) => (a.id < b.id ? -1 : 1));
  for (const { id, value } of results) {
    if (value.steps === undefined) continue;
    outputs.set(nameOf(id), outputsIn(await state.blobs.get(value.steps)));
  }
  const isKnown = runStatus(state.cache, run) !== undefined;
  const wasBegun = !isKnown || results.some(({ value }) => value.attempt !== undefined);
  return { outputs, wasBegun, failure: failureOf(state, run)?.slice(0, LONGEST_REASON) };
}

/** A node wrote this, so it is not trusted to be what it should. */
function outputsIn(report: Buffer): ValueMap {
  try {
    const steps = parseRecord<StepReport[]>(report);
    return new Map(steps.flatMap(({ outputs = "" }) => [...decodeMap(outputs)]));
  } catch {
    return new Map();
  }
}

function failureOf({ cache }: State, run: Named): string | undefined {
  const status = runStatus(cache, run);
  if (!status) return `its Run ${run.name} has been deleted`;
  const { phase, nodes, problem } = status;
  const culprit = cache.results.inGroup(jobId(run)).find((it) => it.value.status !== "succeeded");
  if (phase === "succeeded" && !culprit) {
    return nodes.targeted === 0 ? `its Run ${run.name} had no nodes to run on` : undefined;
  }
  const late = cache.results.inGroup(jobId(run)).find(({ value }) => value.problem)?.value.problem;
  const [cause = phase] = (culprit?.value.problem ?? problem ?? late)?.message.split("\n") ?? [];
  return culprit && phase !== "cancelled"
    ? `on ${nameOf(culprit.id)}: ${cause}`
    : (problem?.message ?? cause);
}

/** The outputs of all nodes as one map. Maps are merged, and any other values must agree. */
export function mergedOutputs({ outputs }: Harvest): { merged: ValueMap; clash?: string } {
  const merged: ValueMap = new Map();
  const clashes = [...outputs].flatMap(([node, own]) =>
    mergeInto(merged, own).map((path) => `${node} gives the output "${path}" another value`),
  );
  const [clash] = clashes;
  const advice = 'than a node before it; give that step "once: true", or a map by node name';
  return { merged, clash: clash && `${clash} ${advice}` };
}

function mergeInto(merged: ValueMap, more: ValueMap): string[] {
  return [...more].flatMap(([key, value]) => {
    const known = merged.get(key);
    if (isMap(known) && isMap(value)) return mergeInto(known, value).map((it) => `${key}.${it}`);
    if (known === undefined) merged.set(key, value);
    return known === undefined || encodeValue(known) === encodeValue(value) ? [] : [key];
  });
}
