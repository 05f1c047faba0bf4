import type * as z from "zod";
import { MAX_PROBLEMS_REPORTED } from "../limits.ts";
import { Problem, throwIfAny, type ProblemData } from "../problem.ts";
import { didYouMean, nearest } from "../suggest.ts";
import type { Sourced } from "../values/source.ts";
import {
  describeType,
  formatPath,
  isMap,
  quoted,
  textOf,
  type ValuePath,
} from "../values/value.ts";
import type { Schema } from "./fields.ts";

export type Validated<Output> = { ok: true; data: Output } | { ok: false; problems: ProblemData[] };

/** Checks a value against a schema. `subject` names it in messages: `file has no field "onwer"`. */
export function validate<Output>(
  schema: Schema<Output>,
  input: Sourced,
  subject: string,
): Validated<Output> {
  const result = schema.safeParse(input.value);
  if (result.success) return { ok: true, data: result.data };

  const issues = result.error.issues
    .slice(0, MAX_PROBLEMS_REPORTED)
    .flatMap((issue) => withinMap(issue, input));
  const misspelt = new Set(issues.flatMap(fieldsMeant));
  const problems = issues
    .filter((issue) => !misspelt.has(formatPath(pathOf(issue))) || isGiven(input, pathOf(issue)))
    .filter((issue) => !followsFromAnother(issue, issues))
    .flatMap((issue) => explain(issue, input, subject));
  return { ok: false, problems: problems.slice(0, MAX_PROBLEMS_REPORTED) };
}

/** Like `validate`, but throws what is wrong. */
export function parseWith<Output>(schema: Schema<Output>, input: Sourced, subject: string): Output {
  const result = validate(schema, input, subject);
  if (result.ok) return result.data;
  throwIfAny(result.problems);
  throw new Problem({ code: "InvalidValue", message: `${subject} is invalid`, remedy: "Fix it." });
}

function pathOf(issue: z.core.$ZodIssue): ValuePath {
  return issue.path.map((part) => (typeof part === "number" ? part : String(part)));
}

/** Where text or a map may stand and a map is given, what is wrong is in that map. */
function withinMap(issue: z.core.$ZodIssue, input: Sourced): z.core.$ZodIssue[] {
  const isOfMap = issue.code === "invalid_union" && isMap(input.closest(pathOf(issue)).value);
  const inner = isOfMap ? issue.errors.at(-1) : undefined;
  return inner?.map((it) => ({ ...it, path: [...issue.path, ...it.path] })) ?? [issue];
}

/** A required field that was misspelt is one mistake, not two. */
function fieldsMeant(issue: z.core.$ZodIssue): string[] {
  if (issue.code !== "unrecognized_keys") return [];
  return issue.keys.slice(0, MAX_PROBLEMS_REPORTED).flatMap((key) => {
    const meant = nearest(key, issue.message.split(","));
    return meant === undefined ? [] : [formatPath([...pathOf(issue), meant])];
  });
}

/** A rule about a map as a whole misses a misspelt field, and a number has only one true bound. */
function followsFromAnother(issue: z.core.$ZodIssue, issues: z.core.$ZodIssue[]): boolean {
  const path = formatPath(pathOf(issue));
  const others = issues.filter((other) => other !== issue && formatPath(pathOf(other)) === path);
  if (issue.code === "custom") return others.some((other) => fieldsMeant(other).length > 0);
  const isBound = issue.code === "too_big" || issue.code === "too_small";
  return isBound && others.some((other) => issues.indexOf(other) > issues.indexOf(issue));
}

function isGiven(input: Sourced, path: ValuePath): boolean {
  let part: Sourced | undefined = input;
  for (const key of path) part = part?.get(key);
  // A lone item that stands for a list is found one level up.
  if (!part && path.at(-1) === 0) return isGiven(input, path.slice(0, -1));
  return part !== undefined && part.value !== null;
}

function explain(issue: z.core.$ZodIssue, input: Sourced, subject: string): ProblemData[] {
  const path = pathOf(issue);
  const part = input.closest(path);
  const nameOf = (within: ValuePath): string => `${subject} ${formatPath(within)}`.trim();

  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(",").filter((key) => key !== "");
    return issue.keys.slice(0, MAX_PROBLEMS_REPORTED).map((key) => ({
      code: "UnknownField",
      at: part.get(key)?.keyAt,
      // Without its space, `password:x` is one key, and what follows the colon may be a secret.
      message: `${nameOf(path)} has no field ${quoted(key.replace(/:.+/s, ":..."))}`,
      remedy: known.length > 0 ? didYouMean(key, known) : "Remove it.",
    }));
  }

  if (issue.code === "custom" && issue.params?.["isKey"] === true) {
    const { message, remedy } = describe(issue, part);
    const within = nameOf(path.slice(0, -1));
    return [{ code: "InvalidValue", at: part.keyAt, message: `${within}: ${message}`, remedy }];
  }

  const field = path.at(-1);
  if (typeof field === "string" && !isGiven(input, path)) {
    return [
      {
        code: "InvalidValue",
        at: part.keyAt ?? part.at,
        message: `${nameOf(path.slice(0, -1))} needs a value for "${field}"`,
        remedy: `Add "${field}: ...".`,
      },
    ];
  }

  const { message, remedy } = describe(issue, part);
  return [{ code: "InvalidValue", at: part.at, message: `${nameOf(path)}: ${message}`, remedy }];
}

const WHOLE_NUMBER = { what: "a whole number", remedy: "Write it in digits." };

const EXPECTED: Record<string, { what: string; remedy: string } | undefined> = {
  string: {
    what: "text",
    remedy:
      "Write one piece of text, in quotes if need be. In a template, `join` and `to_json` make one.",
  },
  boolean: { what: "a boolean", remedy: "Write true or false." },
  number: WHOLE_NUMBER,
  int: WHOLE_NUMBER,
  array: { what: "a list", remedy: 'Start each item with "- ", or write [a, b].' },
  object: { what: "a map", remedy: "Write it as `key: value` pairs." },
  map: { what: "a map", remedy: "Write it as `key: value` pairs." },
};

function describe(issue: z.core.$ZodIssue, part: Sourced): { message: string; remedy: string } {
  switch (issue.code) {
    case "invalid_type": {
      const expected = EXPECTED[issue.expected];
      const given = expected === WHOLE_NUMBER ? textOf(part.value) : undefined;
      const found = given === undefined ? describeType(part.value) : quoted(given);
      return {
        message: `expected ${expected?.what ?? issue.expected}, found ${found}`,
        remedy: expected?.remedy ?? "Correct the value.",
      };
    }
    case "invalid_value": {
      const given = textOf(part.value) ?? "";
      return {
        message: `${given ? quoted(given) : describeType(part.value)} is not one of the choices`,
        remedy: didYouMean(given, issue.values.map(String)),
      };
    }
    case "too_small":
      return { message: "it is too small", remedy: `Use at least ${issue.minimum}.` };
    case "too_big":
      return { message: "it is too large", remedy: `Use at most ${issue.maximum}.` };
    case "custom": {
      const remedy: unknown = issue.params?.["remedy"];
      return { message: issue.message, remedy: typeof remedy === "string" ? remedy : "Fix it." };
    }
    default:
      return { message: issue.message, remedy: "Correct the value." };
  }
}
