import { Problem } from "../../apis/problem.ts";
import { fields, parsedText, type Fields, type Schema } from "../../apis/schema/fields.ts";
import type { Shape } from "../../apis/schema/json-schema.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { Sourced } from "../../apis/values/source.ts";
import { quoted, type ValueMap } from "../../apis/values/value.ts";

/** A parameter with no value counts as not given. One that is unknown or repeated is refused. */
export function queryReader(shape: Shape): (url: string) => Fields<Shape> {
  const schema = fields(shape);
  const known = Object.keys(shape);
  return (url) => {
    const given: ValueMap = new Map();
    for (const [name, value] of new URL(url).searchParams) {
      if (!known.includes(name)) {
        const remedy = known.length > 0 ? didYouMean(name, known) : "This path takes none.";
        throw badQuery(`there is no parameter ${quoted(name)}`, remedy);
      }
      if (given.has(name)) {
        throw badQuery(`the parameter "${name}" is repeated`, "Give it once. Commas part a list.");
      }
      given.set(name, value === "" ? null : value);
    }
    return parseWith(schema, new Sourced(given), "the query");
  };
}

/** Each once. */
export function commaList(what: string, example: string): Schema<string[]> {
  const parse = (list: string): string[] | undefined => {
    const items = list.split(",").map((item) => item.trim());
    return items.includes("") ? undefined : [...new Set(items)];
  };
  return parsedText(`a list of ${what}`, `Write it like ${example}.`, parse, { also: [] });
}

export function badQuery(message: string, remedy: string): Problem {
  return new Problem({ code: "Usage", message, remedy });
}
