// The fields of a step that stands for others: a block, an import, an include or a role.
import type { Sourced } from "../../../apis/values/source.ts";
import type { Value } from "../../../apis/values/value.ts";
import { wordsOf, type Contents } from "../contents.ts";
import { step, type Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Keywords, type Place } from "../place.ts";
import { conditionOf } from "./conditions.ts";
import { INHERITED, ownFields } from "./surroundings.ts";

export function withInherited(keywords: Keywords, place: Place): Place {
  const own = [...keywords].filter(([key]) => INHERITED.includes(key));
  return { ...place, inherited: new Map([...place.inherited, ...own]) };
}

/**
 * Ansible tests the condition of a block, an import or a role anew for each task. Testing it once
 * reads better, and is the same unless the tasks alter it, or are missed by those after them.
 */
export function inheritedCondition(
  written: Sourced | undefined,
  contents: Contents,
  place: Place,
  { isGroup }: { isGroup: boolean },
): Step {
  const condition = conditionOf(written, siteOf(place, written?.at));
  if (!written || condition === undefined) return new Map();
  const isAltered = contents.assignsAnyOf(written.value) || speaksOfItems(written.value, place);
  // The steps of a skipped group register their results too, but not those of a loop's items.
  const isMissed = contents
    .all("assignments")
    .some((it) => it.isRegistered && (!isGroup || it.step.has("loop")));
  // The handlers of a role test it too.
  const isForEach = isAltered || isMissed || contents.all("handlers").length > 0;
  return new Map([[isForEach ? "whenEach" : "when", condition]]);
}

export function speaksOfItems(value: Value, { project }: Place): boolean {
  return wordsOf(value).some((word) => project.importing.knowledge.loopsOf(word).length > 0);
}

/** What each task of a file would inherit, as fields of the step that runs the file. */
export function fieldsAround(keywords: Keywords, place: Place): Step {
  const fields = ownFields(keywords, undefined, place);
  const say = (field: string, key: string, message: string): void => {
    if (fields.has(field)) noteDifference(place, keywords.get(key)?.at, message);
  };
  const ignoreEach = fields.get("ignoreErrors");
  fields.delete("ignoreErrors");
  say("timeout", "timeout", "the time limit is for all of an included file, not for each task");
  say(
    "barrier",
    "any_errors_fatal",
    "the other nodes stop at the end of an included file, not at the task",
  );
  if (keywords.has("module_defaults")) {
    const message = "an included file has the module_defaults of the first task that includes it";
    noteDifference(place, keywords.get("module_defaults")?.at, message);
  }
  return step({ ...Object.fromEntries(fields), ignoreEach });
}
