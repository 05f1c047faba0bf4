// The order of a step's fields, and the comments among them.
import { isMap, type Value, type ValueMap } from "../../../apis/values/value.ts";
import type { Step } from "../modules/converter.ts";
import { remarkAt, remarksWithin, setRemark, withRemarksOf, type Remark } from "../remarks.ts";

const LEADING = ["name", "listen"];
/** After the module, or before the steps of a group. */
const FOLLOWING =
  `vars locals env runAs node loop as indexAs loopAs label keepGoing when whenEach register
  derive keep changedWhen failedWhen ignoreErrors ignoreEach retry timeout dryRun secret once serial barrier
  notify tags ownTags`.split(/\s+/);
/** Ansible's keywords for these fields, where they differ. */
const KEYWORDS: Record<string, string> = {
  changedWhen: "changed_when",
  failedWhen: "failed_when",
  ignoreErrors: "ignore_errors",
  whenEach: "when",
  steps: "block",
};

/** Conditions and variables that both have are joined. */
export function addFields(converted: Step, fields: Step): void {
  for (const [key, value] of fields) {
    const earlier = converted.get(key);
    if (key === "when" && earlier !== undefined) converted.set(key, [earlier, value].flat());
    else if (key === "vars" && isMap(earlier) && isMap(value)) {
      converted.set(
        key,
        withRemarksOf(value, withRemarksOf(earlier, new Map([...earlier, ...value]))),
      );
    } else converted.set(key, value);
  }
}

export function arrange(converted: Step): Step {
  const moduleRank = converted.has("steps") ? FOLLOWING.length : -1;
  const rankOf = (key: string): number => {
    if (LEADING.includes(key)) return LEADING.indexOf(key) - 10;
    return FOLLOWING.includes(key) ? FOLLOWING.indexOf(key) : moduleRank;
  };
  const fields = [...converted].sort(([a], [b]) => rankOf(a) - rankOf(b));
  converted.clear();
  for (const [key, value] of fields) converted.set(key, value);
  return converted;
}

/**
 * Gives the comments of a task to the fields that have their names. Returns the remark for the
 * step itself, which takes all that found no such place.
 */
export function keepComments(own: Remark | undefined, task: ValueMap, converted: Step): Remark {
  const parameters = [...task.values()].filter(isMap);
  for (const [key, value] of converted) {
    setRemark(converted, key, remarkAt(task, KEYWORDS[key] ?? key));
    if (!isMap(value) || FOLLOWING.includes(key)) continue;
    for (const name of value.keys()) {
      setRemark(value, name, parameters.map((it) => remarkAt(it, name)).find(Boolean));
    }
  }
  const kept = new Set(linesOf(converted));
  const homeless = linesOf(task).filter((line) => !kept.has(line));
  return { ...own, before: [own?.before, ...homeless].filter(Boolean).join("\n") };
}

function linesOf(value: Value): string[] {
  const texts = remarksWithin(value).flatMap(({ before = "", beside = "" }) => [before, beside]);
  return texts.flatMap((text) => text.split("\n")).filter(Boolean);
}
