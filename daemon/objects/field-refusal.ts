import { describeReference, referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { ObjectRecord } from "../state/records.ts";

/** Refuses an object at the line of one field, which may be a path such as `placement.zone`. */
export function refusalOfField(
  record: ObjectRecord,
  field: string,
  what: string,
  remedy: string,
): ProblemData {
  const { spec, source } = record.body;
  const { at } = new Sourced(decodeMap(spec), source).closest(field.split("."));
  const message = `the ${field} of the ${describeReference(referenceTo(record))}: ${what}`;
  return { code: "Refused", at, message, remedy };
}
