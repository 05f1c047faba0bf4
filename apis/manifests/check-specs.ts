import { kindNamed } from "../kinds/index.ts";
import { describeReference, referenceTo, sourcedSpec, type TendObject } from "../object.ts";
import { formatLocation, type ProblemData } from "../problem.ts";
import { validate } from "../schema/validate.ts";

/** What is wrong with these objects, as far as their kinds' schemas can tell. */
export function checkSpecs(objects: readonly TendObject[]): ProblemData[] {
  const problems: ProblemData[] = [];
  const seen = new Map<string, TendObject>();
  for (const object of objects) {
    const kind = kindNamed(object.kind);
    const result = validate(kind.spec, sourcedSpec(object), `${kind.name} spec`);
    if (!result.ok) problems.push(...result.problems);

    const name = describeReference(referenceTo(object));
    const earlier = seen.get(name);
    if (earlier) problems.push(definedTwice(name, earlier, object));
    else seen.set(name, object);
  }
  return problems;
}

function definedTwice(name: string, earlier: TendObject, later: TendObject): ProblemData {
  const first = sourcedSpec(earlier).at;
  return {
    code: "InvalidValue",
    at: sourcedSpec(later).at,
    message: `${name} is defined twice${first ? `, first at ${formatLocation(first)}` : ""}`,
    remedy: "Rename or remove one of them.",
  };
}
