import { sourcedSpec, type TendObject } from "../apis/object.ts";
import type { ProblemData } from "../apis/problem.ts";
import { isMap } from "../apis/values/value.ts";
import { checkTaskBook, checkValues } from "./check.ts";
import { submittedTaskBook } from "./from-objects.ts";
import type { Module } from "./module/module.ts";

/** What the kinds' schemas cannot see: the steps of TaskBooks, and the templates in Variables. */
export function checkObjects(
  objects: readonly TendObject[],
  contents: ReadonlyMap<string, Uint8Array>,
  modules: readonly Module[],
): ProblemData[] {
  return objects.flatMap((object) => {
    if (object.kind === "TaskBook") {
      return checkTaskBook(submittedTaskBook(object, contents), modules);
    }
    const values = object.kind === "Variable" ? sourcedSpec(object).get("values") : undefined;
    return values && isMap(values.value) ? checkValues(values) : [];
  });
}
