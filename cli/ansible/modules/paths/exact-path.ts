// tend removes no path that has an empty part or an empty value in it, which Ansible would.
import { textOf, type Value } from "../../../../apis/values/value.ts";
import { expressionOf } from "../../templates/index.ts";
import type { Task } from "../converter.ts";
import { sightingsIn } from "./values.ts";

const VALUE_AND_TEXT = /(\{\{.*?\}\})([^{]*)/gs;
const IS_PREFIX = /prefix|root|destdir/i;

/** Tidies what is harmless, value by value, so that the others stay under that guard. */
export function exactPath(task: Task, path: Value): string {
  const text = (textOf(path) ?? "").replace(/(?<=[^/])\/+$/, "");
  if (text.includes("{%")) return text;
  if (!text.includes("{{")) return text.replace(/\/+/g, "/");

  return text.replace(VALUE_AND_TEXT, (whole, value: string, rest: string, offset: number) => {
    const seen = sightingsIn(task, value).filter((it) => typeof it === "string");
    const isLast = offset + value.length === text.length;
    if ((isLast || rest.startsWith("/")) && seen.some((it) => /.\/$/.test(it))) {
      return `{{ ${expressionOf(value)}.rstrip('/') }}${rest}`;
    }
    if (!seen.includes("")) return whole;
    const isPartOfName = /^[^/]/.test(rest) || (rest !== "" && IS_PREFIX.test(value));
    if (isPartOfName) return `{{ ${expressionOf(whole)} }}`;
    task.differs(
      "it fails if a value in the path is empty, so as not to remove more than was meant",
    );
    return whole;
  });
}
