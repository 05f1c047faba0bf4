// What the node that ran a `once` step passes on to the others.
import type { ProblemData } from "../../../apis/problem.ts";
import type { StepStatus } from "../../../apis/report.ts";
import { decodeMap, encodeValue } from "../../../apis/values/codec.ts";
import type { Value, ValueMap } from "../../../apis/values/value.ts";

export interface SharedResult {
  status: StepStatus;
  problem?: ProblemData;
  /** What its module adds to the registered result. */
  values: ValueMap;
  /** The variables that it, or the steps inside it, gave a value. */
  assigned: ValueMap;
}

export function encodeResult({ status, problem, values, assigned }: SharedResult): string {
  const entries: [string, Value][] = [
    ["verdict", JSON.stringify({ status, problem })],
    ["values", values],
    ["assigned", assigned],
  ];
  return encodeValue(new Map(entries));
}

export function decodeResult(text: string): SharedResult {
  const parts = decodeMap(text);
  const { status, problem } = JSON.parse(parts.get("verdict") as string) as SharedResult;
  const [values, assigned] = [parts.get("values") as ValueMap, parts.get("assigned") as ValueMap];
  return { status, problem, values, assigned };
}
