// `loop`, `with_*` and `loop_control`.
import { Sourced } from "../../../apis/values/source.ts";
import { isMap, textOf, textsIn, type Value } from "../../../apis/values/value.ts";
import { shipGlob } from "../files/shipping.ts";
import type { Knowledge } from "../knowledge.ts";
import { flagOf } from "../modules/arguments.ts";
import type { Step } from "../modules/converter.ts";
import { noteDifference, siteOf, type Keywords, type Place } from "../place.ts";
import { Gap } from "../report.ts";
import { expressionOf, isTemplate, translate, variableName } from "../templates/index.ts";
import { shortName } from "./action.ts";

const SOLE_NAME = /^\{\{\s*(\w+)\s*(?:\|\s*(?:default|d)\(\[\]\)\s*)?\}\}$/;
const SOLE_EXPRESSION = /^\{[{%].*[%}]\}\s*$/s;
const LIST_OF_A_RESULT = /^\{\{\s*\w+\.(?:results|stdout_lines|files)\s*\}\}$/;
/** These take each item of a list for a term of its own. */
const SPREADING = [
  "nested",
  "cartesian",
  "together",
  "subelements",
  "indexed_items",
  "random_choice",
];
const OF_TERMS_ALONE = [...SPREADING, "items", "dict", "flattened", "sequence", "first_found"];
/** The name under which terms that are too long for one line are written out. */
const TERMS = "loop_terms";

/** The fields of a step that loops as the task does. */
export function loopOf(task: Keywords, place: Place): Step {
  const [first, second] = [...task].filter(([key]) => key === "loop" || key.startsWith("with_"));
  if (second) throw new Gap("this task has two loops", second[1].at);
  if (!first || first[1].value === null) return new Map();

  const [key, terms] = first;
  const control = new Map(task.get("loop_control")?.entries());
  const name = textOf(control.get("loop_var")?.value) ?? "item";
  if (isTemplate(name)) throw new Gap('its "loop_var" is a template', terms.at);
  const { knowledge } = place.project.importing;
  knowledge.loop(name, terms.value);

  const fields = itemsOf(key === "loop" ? "list" : shortName(key.slice(5)), terms, place);
  if (name !== "item") fields.set("as", variableName(name));
  for (const [setting, given] of control) {
    if (setting === "index_var") {
      knowledge.define(textOf(given.value) ?? "", 0n);
      fields.set("indexAs", variableName(textOf(given.value) ?? ""));
    } else if (setting === "label") {
      const label = translate(given, siteOf(place, given.at));
      fields.set("label", typeof label === "string" ? label : `{{ ${expressionOf(label)} }}`);
    } else if (setting === "extended" && flagOf(given.value) !== false) {
      knowledge.define("ansible_loop", new Map());
      fields.set("loopAs", "ansible_loop");
    } else if (setting === "pause") {
      noteDifference(place, given.at, "the loop does not pause between its items");
    } else if (!["loop_var", "extended", "extended_allitems"].includes(setting)) {
      throw new Gap(`"${setting}" of loop_control has no counterpart`, given.at);
    }
  }
  return fields;
}

function itemsOf(lookup: string, terms: Sourced, place: Place): Step {
  const site = siteOf(place, terms.at);
  const looping = (loop: Value): Step => new Map([["loop", loop]]);
  if (lookup === "list" || (lookup === "items" && isFlatList(terms.value, place))) {
    return looping(translate(terms, site));
  }
  if (!OF_TERMS_ALONE.includes(lookup)) {
    // What reads files or runs programs is the translator's to replace, or to report.
    const isOne = !mayBeList(terms.value, site.importing.knowledge, []);
    const listed = [terms.value].flat().map(expressionOf).join(", ");
    const given = isOne || Array.isArray(terms.value) ? listed : `*(${listed} | loop_items)`;
    if (lookup === "fileglob") shipGlob(terms, place);
    return looping(
      translate(new Sourced(`{{ query('${lookup}', ${given}) }}`, terms.source), site),
    );
  }

  const items = translate(terms, site);
  const hasStatements = textsIn(items).some((it) => /\{%[-+]?\s*(?:for|set|with)\b/.test(it));
  const inline = hasStatements ? TERMS : expressionOf(items);
  const isLong = hasStatements || ((Array.isArray(items) || isMap(items)) && inline.length > 60);
  const fields = looping(`{{ ${queryOf(lookup, isLong ? TERMS : inline, Array.isArray(items))} }}`);
  return isLong ? new Map([["vars", new Map([[TERMS, items]])], ...fields]) : fields;
}

function queryOf(lookup: string, terms: string, isList: boolean): string {
  if (lookup === "items") return `${terms} | loop_items`;
  if (lookup === "dict" && !isList) return `${terms} | dict2items`;
  const spread = isList && terms !== TERMS ? terms.slice(1, -1) : `*${terms}`;
  const given = isList || SPREADING.includes(lookup) ? spread : terms;
  return `query('${lookup === "cartesian" ? "nested" : lookup}', ${given})`;
}

/** Whether `with_items` would take it as it is. */
function isFlatList(value: Value, place: Place): boolean {
  const { importing, isRoleAlone } = place.project;
  const { knowledge } = importing;
  const isFlat = (list: Value): boolean =>
    Array.isArray(list) && !list.some((item) => mayBeList(item, knowledge, []));
  if (typeof value !== "string") return isFlat(value);
  if (LIST_OF_A_RESULT.test(value)) return true;
  const values = isRoleAlone ? [] : knowledge.valuesOf(SOLE_NAME.exec(value)?.[1] ?? "");
  return values.length > 0 && values.every(isFlat);
}

function mayBeList(value: Value, knowledge: Knowledge, seen: string[]): boolean {
  if (typeof value !== "string" || !SOLE_EXPRESSION.test(value)) return Array.isArray(value);
  if (/\}\}.*\{\{/s.test(value) && !value.includes("{%")) return false;
  const name = SOLE_NAME.exec(value)?.[1] ?? "";
  const values = seen.includes(name) ? [] : knowledge.valuesOf(name);
  return values.length === 0 || values.some((it) => mayBeList(it, knowledge, [...seen, name]));
}
