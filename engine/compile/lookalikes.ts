// Ansible takes some text for a boolean, a list or a number. Here it stays text, so a template from
// a role could silently give other bytes.
import { sourcedSpec, type TendObject } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, textsIn, type Value } from "../../apis/values/value.ts";

interface Lookalike {
  isSuspect(value: Value): boolean;
  /** Finds the names that a template uses in the way that goes wrong. */
  use: RegExp;
  complain(name: string): Pick<ProblemData, "message" | "remedy">;
}

const textLike =
  (pattern: RegExp) =>
  (value: Value): boolean =>
    typeof value === "string" && pattern.test(value);

const LOOKALIKES: Lookalike[] = [
  {
    isSuspect: textLike(
      /^(?:[Nn]o|NO|[Oo]ff|OFF)$|%\}\s*False\s*\{%|\belse\s+["']False["']\s*\}\}\s*$/,
    ),
    use: /\b(?:if|elif|not|and|or)[\s(]+([\w.]+)(?=[\s)]*(?:-?%\}|\}\}|(?:and|or|else)\b))|(?<![\w.])([\w.]+)\s*\|\s*ternary\b/g,
    complain: (name) => ({
      message: `"${name}" is text that only looks false, so a template that tests it finds it true`,
      remedy: `Make it a boolean here, or write \`${name} | bool\` there.`,
    }),
  },
  {
    isSuspect: textLike(/^\[.*\]\s*$/s),
    use: /\{%[-+]?\s*for\s[\w\s,()]{1,200}?\sin\s+([\w.]+)\s*(?:-?%\}|if\b)|(?<![\w.])([\w.]+)\s*\|\s*join\b/g,
    complain: (name) => ({
      message: `"${name}" is text that only looks like a list, so a template gets its characters`,
      remedy: `Make it a list here, or write \`${name} | from_yaml\` there.`,
    }),
  },
  {
    isSuspect: (value) => isMap(value) && [...value.keys()].some((key) => /^\d+$/.test(key)),
    use: /(?<![\w.])([\w.]+)\s*\|\s*(?:dictsort|to_yaml|to_nice_yaml)\b/g,
    complain: (name) => ({
      message: `the keys of "${name}" are text, so a template sorts and quotes them as text`,
      remedy: `For the order of numbers, loop over \`${name} | map('int') | sort\`.`,
    }),
  },
];

/** Warns of each such value of these objects that a template among them, or in `files`, misuses. */
export function misusedLookalikes(
  objects: readonly TendObject[],
  files: readonly Uint8Array[],
): ProblemData[] {
  const values = objects.flatMap((object) => {
    const keys = object.kind === "TaskBook" ? ["vars", "locals"] : ["values"];
    const maps = keys.flatMap((key) => sourcedSpec(object).get(key) ?? []);
    return maps.flatMap((written) => namedValuesIn(written, []));
  });
  return LOOKALIKES.flatMap((lookalike) => {
    const suspects = values.filter(({ value }) => lookalike.isSuspect(value));
    if (suspects.length === 0) return [];

    const texts = [
      ...objects.flatMap(({ spec }) => textsIn(spec)),
      ...files.map((content) => Buffer.from(content).toString("latin1")),
    ];
    const used = new Set(
      texts.flatMap((text) => Array.from(text.matchAll(lookalike.use), ([, a, b]) => a ?? b)),
    );
    return suspects
      .filter(({ name }) => used.has(name))
      .map(({ name, at }) => ({ code: "InvalidValue", at, ...lookalike.complain(name) }));
  });
}

/** The entries of a map and of the maps in it, each under the name that a template would use. */
function namedValuesIn(
  written: Sourced,
  path: string[],
): { name: string; value: Value; at: ProblemData["at"] }[] {
  return written
    .entries()
    .flatMap(([key, part]) => [
      { name: [...path, key].join("."), value: part.value, at: part.at },
      ...namedValuesIn(part, [...path, key]),
    ]);
}
