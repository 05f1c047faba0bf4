// Ansible reads `no` and `off` as false. Here they are text, which Jinja takes for true.
import { sourcedSpec, type TendObject } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { textsIn } from "../../apis/values/value.ts";

const FALSE_LOOKING = /^(?:no|off)$/i;
/** A name that is tested for truth as it is. */
const TESTED =
  /\b(?:if|elif|not|and|or)[\s(]+([\w.]+)(?=[\s)]*(?:-?%\}|\}\}|(?:and|or|else)\b))|(?<![\w.])([\w.]+)\s*\|\s*ternary\b/g;

/** Warns of each such value of these objects that a template among them, or in `files`, tests. */
export function falseTextTakenForTrue(
  objects: readonly TendObject[],
  files: Iterable<Uint8Array>,
): ProblemData[] {
  const suspects = objects.flatMap((object) => {
    const values = sourcedSpec(object).get(object.kind === "TaskBook" ? "vars" : "values");
    return values ? falseTextIn(values, []) : [];
  });
  if (suspects.length === 0) return [];

  const texts = [
    ...objects.flatMap(({ spec }) => textsIn(spec)),
    ...Array.from(files, (content) => Buffer.from(content).toString("latin1")),
  ];
  const tested = new Set(
    texts.flatMap((text) => Array.from(text.matchAll(TESTED), ([, a, b]) => a ?? b)),
  );
  return suspects
    .filter(({ path }) => tested.has(path))
    .map(({ path, text, at }) => ({
      code: "InvalidValue",
      at,
      message: `${text} is text, so a template that tests "${path}" finds it true`,
      remedy: `Write false here, or \`${path} | bool\` there.`,
    }));
}

function falseTextIn(
  written: Sourced,
  path: string[],
): { path: string; text: string; at: ProblemData["at"] }[] {
  const { value, at } = written;
  if (typeof value === "string") {
    return FALSE_LOOKING.test(value) ? [{ path: path.join("."), text: value, at }] : [];
  }
  return written.entries().flatMap(([key, part]) => falseTextIn(part, [...path, key]));
}
