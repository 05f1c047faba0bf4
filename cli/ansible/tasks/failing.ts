// A task that cannot be converted becomes a step that fails if a node reaches it.
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import type { Location } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { asData, isMap, type Value } from "../../../apis/values/value.ts";
import type { Step } from "../modules/converter.ts";
import { comment, setRemark } from "../remarks.ts";

/** These decide whether a node reaches the step, and what later ones see if it does not. */
const KEPT = [
  "name",
  "listen",
  "tags",
  "ownTags",
  "vars",
  "locals",
  "when",
  "whenEach",
  "register",
];
const OF_LOOPS = ["loop", "as", "indexAs", "loopAs"];
const RENAMED = new Map([
  ["ownTags", "tags"],
  ["whenEach", "when"],
]);

const FAILING = new WeakSet<Step>();

export function failureText(reason: string, at: Location | undefined): Value {
  const where = at ? ` (${at.file}:${at.line})` : "";
  return asData(`Not converted from Ansible${where}: ${reason}`);
}

/** Alters the step itself. If it fails already, what is left of its fields must be at fault. */
export function makeFailing(converted: Step, reason: string, task: Sourced): Step {
  const isSecondTime = FAILING.has(converted);
  const kept = isSecondTime ? ["name", "listen"] : [...KEPT, ...OF_LOOPS];
  const fields = [...converted].filter(([key]) => kept.includes(key));
  converted.clear();
  for (const [key, value] of fields) converted.set(RENAMED.get(key) ?? key, value);
  converted.set("fail", failureText(reason, task.at));
  setRemark(converted, "fail", { before: comment(printYaml(leftOut(task.value)).trimEnd()) });
  FAILING.add(converted);
  return converted;
}

/** What the failing step no longer says, for whoever rewrites it. */
function leftOut(task: Value): Value {
  if (!isMap(task)) return task;
  const lost = [...task].filter(
    ([key]) => !["name", "listen", "when", "tags", "register"].includes(key),
  );
  return new Map(lost.map(([key, part]) => [key, withOctalMode(part)]));
}

function withOctalMode(parameters: Value): Value {
  const mode = isMap(parameters) ? parameters.get("mode") : undefined;
  if (!isMap(parameters) || typeof mode !== "bigint") return parameters;
  return new Map(parameters).set("mode", `0${mode.toString(8)}`);
}
