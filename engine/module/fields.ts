// Schemas for the parameters that many modules have.
import * as z from "zod";
import { Problem } from "../../apis/problem.ts";
import { flag, matching, oneOf, parsedText, text, type Schema } from "../../apis/schema/fields.ts";
import { writtenAs } from "../../apis/schema/form.ts";
import { textOf } from "../../apis/values/value.ts";
import { compilePattern, toText } from "../template/index.ts";
import type { Presence } from "./module.ts";
import { splitWords } from "./words.ts";

export function presence(): Schema<Presence> {
  return oneOf("present", "absent").default("present").describe("Whether it should exist.");
}

/** The parameter `details`, of a resource module that has them. */
export function details(): Schema<boolean> {
  return flag().default(false).describe("Adds the fields under Result to its result.");
}

/** As `oneOrMany`, where text may also hold several items, with commas, or none. */
export function commaList<Item>(item: Schema<Item>): Schema<Item[]> {
  const split = (value: unknown): unknown => {
    if (Array.isArray(value) || value === undefined) return value;
    const words = textOf(value)?.split(",");
    return words?.map((word) => word.trim()).filter((word) => word !== "") ?? [value];
  };
  return writtenAs(
    { type: "list", item: text(), mayBeLone: true },
    z.preprocess(split, z.array(item)),
  );
}

/** Text, a number as it was typed, or a boolean as a template prints it. */
export function printable(): Schema<string> {
  return writtenAs(
    { type: "text", also: ["number", "boolean"] },
    z.preprocess((value) => (typeof value === "boolean" ? toText(value) : value), text()),
  );
}

export function absolutePath(): Schema<string> {
  return matching(/^\/[^\0]*$/, "an absolute path", 'Start it with "/".', { also: [] });
}

/** A program and its arguments. Declare the parameter's syntax as `words`. */
export function commandLine(): Schema<string[]> {
  return parsedText("a command line", "Name a program, and close every quote.", (line) => {
    const words = splitWords([{ kind: "code", text: line }]);
    return words?.length ? words : undefined;
  });
}

/** A regular expression in Python's syntax. It stays text, so that wishes are plain data. */
export function pattern(): Schema<string> {
  return text().superRefine((source, context) => {
    try {
      compilePattern(source);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const { message, remedy } = error;
      context.addIssue({ code: "custom", message, params: { remedy } });
    }
  });
}
