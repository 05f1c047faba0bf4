// The fields of a repository's file, where a step gives them one by one.
import * as z from "zod";
import { mapOf, matching, oneOrMany, text, type Schema } from "../../apis/schema/fields.ts";
import { writtenAs } from "../../apis/schema/form.ts";

/** Each format has its own way to write a boolean and a list. */
export type FieldValue = boolean | string[];

export function repositoryFields(): Schema<Map<string, FieldValue>> {
  const name = matching(/^[A-Za-z][\w-]*$/, "a field's name", "Write it as the file has it.");
  const value = z.union([z.boolean(), oneOrMany(text())], {
    error: "it is neither text, a list of texts nor a boolean",
  });
  return mapOf(writtenAs({ type: "any" }, value), name);
}
