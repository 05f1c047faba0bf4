// Where Ansible judges and registers a task's result in another way than tend does a step's.
import { isMap, textOf, textsIn, type Value } from "../../../apis/values/value.ts";
import { wordsOf } from "../contents.ts";
import type { Step } from "../modules/converter.ts";
import { noteDifference, type Keywords, type Place } from "../place.ts";

/** These speak of the task's own result in both tools, or are read before its first item. */
const NOT_OF_EARLIER_ITEMS =
  /^(?:register|name|tags|notify|changed_when|failed_when|until|loop|with_.*)$/;
const ASKS_IF_CHANGED =
  /(?<![\w.])(\w+)(?:\.changed\b|\[["']changed["']\]|\s+is\s+(not\s+)?changed\b)/g;
const NAME_WITH_FIELD = /(?<![\w./-])\w+(?=\.\w|\[|\s+is\s)/g;

/** `converted` has all its fields. */
export function allowForResults(converted: Step, keywords: Keywords, place: Place): void {
  const register = textOf(converted.get("register"));
  allowForErrors(converted, keywords, place);
  if (register === undefined) return;

  const [failedWhen, changedWhen] = [converted.get("failedWhen"), converted.get("changedWhen")];
  if (failedWhen !== undefined && changedWhen !== undefined) {
    converted.set("failedWhen", withChanged(failedWhen, register, changedWhen));
  }
  if (failedWhen !== undefined && place.project.importing.knowledge.isMentioned("msg")) {
    keepMessage(converted);
  }
  const reader = [...keywords].find(
    ([key, { value }]) => !NOT_OF_EARLIER_ITEMS.test(key) && readsField(value, register),
  );
  if (converted.has("loop") && reader) {
    const message = `${register} is set after the whole loop, where Ansible shows each item the result of the one before`;
    noteDifference(place, reader[1].at, message);
  }
}

/** `failedWhen` judges a result, and a module that breaks off has none. */
function allowForErrors(converted: Step, keywords: Keywords, place: Place): void {
  const failedWhen = converted.get("failedWhen");
  const hasResult = ["command", "shell", "log", "fail", "assert"].some((it) => converted.has(it));
  if (failedWhen === undefined || hasResult) return;
  if (failedWhen === false) converted.set("ignoreErrors", true);
  else if (wordsOf(failedWhen).some((word) => ["msg", "failed", "failure"].includes(word))) {
    const message =
      "failed_when cannot excuse a module's own error, and its messages are not Ansible's";
    noteDifference(place, keywords.get("failed_when")?.at, message);
  }
}

/** In Ansible, `failed_when` sees what `changed_when` has decided. */
function withChanged(condition: Value, register: string, changedWhen: Value): Value {
  const clauses = [changedWhen].flat().map((it) => `(${textOf(it) ?? String(it === true)})`);
  const verdict = clauses.length > 1 ? `(${clauses.join(" and ")})` : clauses.join();
  const decided = (asked: string, name: string, not?: string): string => {
    if (name !== register) return asked;
    return not ? `(not ${verdict})` : verdict;
  };
  const rewrite = (clause: Value): Value =>
    typeof clause === "string" ? clause.replace(ASKS_IF_CHANGED, decided) : clause;
  if (!Array.isArray(condition)) return rewrite(condition);
  for (const [index, clause] of condition.entries()) condition[index] = rewrite(clause);
  return condition;
}

/** A failure that has been excused has no `msg` here. */
function keepMessage(converted: Step): void {
  const derived = converted.get("derive");
  const fields = isMap(derived) ? derived : new Map<string, Value>();
  if (!fields.has("msg"))
    converted.set("derive", fields.set("msg", "{{ result.msg | default(omit) }}"));
}

function readsField(value: Value, name: string): boolean {
  const uses = textsIn(value).flatMap((text) => [...text.matchAll(NAME_WITH_FIELD)]);
  return uses.some(([used]) => used === name);
}
