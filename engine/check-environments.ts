// What the schemas of Environments and Resources cannot see, apart from `discover`'s steps.
import { sourcedSpec, type TendObject } from "../apis/object.ts";
import type { ProblemData } from "../apis/problem.ts";
import { Problems } from "./compile/problems.ts";
import { compileValue, compileVariables } from "./compile/value.ts";

const GIVEN_NAMES = ["environment", "resource", "outputs"];

export function checkEnvironments(objects: readonly TendObject[]): ProblemData[] {
  const problems = new Problems();
  for (const object of objects.filter(
    ({ kind }) => kind === "Environment" || kind === "Resource",
  )) {
    const spec = sourcedSpec(object);
    const templates = ["entrypoints", "statusEndpoints", "knownAs"].map((key) => spec.get(key));
    for (const part of templates) if (part) compileValue(part, problems);

    for (const holder of [spec, spec.get("provision"), spec.get("destroy")]) {
      const vars = holder?.get("vars");
      compileVariables(vars, problems);
      for (const name of GIVEN_NAMES.filter((it) => vars?.get(it))) {
        problems.add({
          code: "InvalidValue",
          at: vars?.get(name)?.keyAt,
          message: `"${name}" is a name that tend gives to the Runs of a Resource`,
          remedy: `Choose another name, such as "my_${name}".`,
        });
      }
    }
  }
  return problems.all;
}
