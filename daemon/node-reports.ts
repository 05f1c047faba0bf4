// What the reports of nodes have in common. They end up in status, so each field is checked.
import { matching, text, type Schema } from "../apis/schema/fields.ts";
import { parseWith } from "../apis/schema/validate.ts";
import { decodeMap } from "../apis/values/codec.ts";
import { Sourced } from "../apis/values/source.ts";

export const LONGEST_REASON = 1000;

export function token(): Schema<string> {
  return matching(/^[A-Za-z\d][\w-]{0,63}$/, "a token", 'Use up to 64 letters, digits and "-".');
}

export function shortText(): Schema<string> {
  return text().transform((given) => given.slice(0, LONGEST_REASON));
}

export function readReport<Said>(schema: Schema<Said>, json: string): Said {
  return parseWith(schema, new Sourced(decodeMap(json)), "the node's report");
}
