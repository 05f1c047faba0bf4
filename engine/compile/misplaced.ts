// The fields that go only with some sorts of step.
import type { ProblemData } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isInclusion, type Body } from "./model.ts";

export const MISPLACED_STOP: ProblemData = {
  code: "InvalidValue",
  message: 'a run cannot stop before its group\'s "validate"',
  remedy: "Move this step further out.",
};

export function misplacedFields(given: ReadonlyMap<string, Sourced>, body: Body): ProblemData[] {
  const problems: ProblemData[] = [];
  const refuse = (key: string, why: string, remedy: string): void => {
    const at = given.get(key)?.keyAt;
    if (given.has(key))
      problems.push({ code: "InvalidValue", at, message: `"${key}" ${why}`, remedy });
  };

  const hasSteps = body.type === "steps" || isInclusion(body);
  if (hasSteps || body.type === "flushHandlers") {
    const why = `cannot go with "${body.type}", whose steps each have their own verdict`;
    for (const key of ["changedWhen", "failedWhen"]) {
      refuse(key, why, "Move it to the step that it is about.");
    }
  }
  if (!hasSteps) {
    refuse("whenEach", "is for a group, an include or a role", 'Write "when".');
    refuse("ignoreEach", "is for a group, an include or a role", 'Write "ignoreErrors".');
  }
  if (!isInclusion(body)) refuse("ownTags", "is for an include or a role", 'Write "tags".');
  if (body.type === "loadVars" && body.isLocal) {
    refuse("once", 'shares no "locals" with other nodes', "Let each node read the file.");
  }
  return problems;
}
