// What the files of `--vars` give. A later file wins; within one, what would win in a run.
import { RESERVED_NAMES, variableName } from "../../apis/kinds/step.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { readObject } from "../../apis/manifests/document.ts";
import { checkSpecs } from "../../apis/manifests/check-specs.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { DEFAULT_NAMESPACE, sourcedSpec } from "../../apis/object.ts";
import { throwIfAny } from "../../apis/problem.ts";
import { anyValue, mapOf } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { compareRanks } from "../../apis/variables/ranking.ts";
import { regrouped } from "../../engine/compile/compilation.ts";
import type { Inputs, VariableLayer } from "../../engine/job.ts";
import { ofKind, StandIn } from "./stand-in.ts";

const VARIABLES = mapOf(anyValue(), variableName());

/** `pretence` is what plain maps give under names such as `facts`. */
export function inputsFrom(
  files: Sourced[][],
  overrides: ValueMap,
): { inputs: Inputs; pretence: ValueMap } {
  const maps = files.flat().filter((document) => !isManifest(document));
  for (const map of maps) parseWith(VARIABLES, map, "a file of variables");
  const objects = files
    .flat()
    .filter(isManifest)
    .map((document) => readObject(document));
  throwIfAny(checkSpecs(objects));

  const [book] = ofKind(objects, TaskBook);
  const { namespace = DEFAULT_NAMESPACE } = (book ?? objects[0])?.metadata ?? {};
  const inputs = new StandIn(objects, namespace, book && specOf(TaskBook, book).target).inputs(
    overrides,
  );
  const defaults = book && sourcedSpec(book).get("vars");
  const weakestFirst = [
    ...(defaults ? [layerOf(defaults)] : []),
    ...inputs.variables.toSorted(compareRanks),
    ...maps.map(layerOf),
  ];
  const order = files.map(([first]) => first?.at?.file);
  const variables = weakestFirst.map((layer, priority) => {
    const specificity = order.lastIndexOf(layer.spec.at?.file);
    return { ...layer, kind: "Variable", specificity, priority };
  });

  const reserved = maps.flatMap((map) => map.entries()).filter(([name]) => isReserved(name));
  const pretence = new Map(reserved.map(([name, { value }]) => [name, value]));
  return { inputs: { ...inputs, variables }, pretence };
}

function isManifest(document: Sourced): boolean {
  return Boolean(document.get("apiVersion") ?? document.get("metadata")?.get("apiVersion"));
}

function isReserved(name: string): boolean {
  return RESERVED_NAMES.includes(name);
}

function layerOf(map: Sourced): VariableLayer {
  const values = regrouped(
    map.entries().filter(([name]) => !isReserved(name)),
    map,
  );
  const spec = regrouped([["values", values]], map) as Sourced<ValueMap>;
  return { kind: "Variable", specificity: 0, priority: 0, namespace: "", name: "", spec };
}
