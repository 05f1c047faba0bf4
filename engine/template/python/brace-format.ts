// Python's `"{}".format(value)`.
import type { Problem } from "../../../apis/problem.ts";
import { spendOnText } from "../runtime/budget.ts";
import { asDict, numberIn } from "../runtime/expect.ts";
import { bare, describe, type Item, type Keywords } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { floatDigits, integerDigits, isNegative } from "./decimal.ts";
import { repr, str } from "./print.ts";
import { lengthOf, repeat } from "./text.ts";

const FIELD = /\{\{|\}\}|\{(\w*)((?:\[[^\]]+\])*)(?:!([rs]))?(?::((?:[^{}]|\{\w*\})*))?\}|[{}]/g;
const SPEC =
  /^(?:(?<fill>[^])?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<prefix>#)?(?<zero>0)?(?<width>\d*)(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>[sdboxXeEfFgG%])?$/u;

type Spec = Partial<Record<string, string>>;

function badFormat(message: string): Problem {
  return fault(
    message,
    "Fields look like {}, {0}, {name} or {:>8.2f}. Write a brace twice for itself.",
  );
}

export function formatBraces(
  pattern: string,
  positional: readonly Item[],
  keywords: Keywords,
): string {
  let automatic = 0;
  function argument(name: string, keys: string): Item {
    const index = name === "" ? automatic++ : Number(name);
    let item = /^\d*$/.test(name) ? positional[index] : keywords.get(name);
    for (const key of keys.match(/[^[\]]+/g) ?? []) {
      if (item !== undefined)
        item = Array.isArray(item) ? item[Number(key)] : asDict(item).get(key);
    }
    if (item === undefined) throw badFormat(`there is no value for the field {${name}${keys}}`);
    return item;
  }

  const expand = (text: string): string =>
    text.replace(
      FIELD,
      (whole, name?: string, keys?: string, conversion?: string, spec?: string) => {
        if (whole === "{{" || whole === "}}") return whole.slice(1);
        if (name === undefined) throw badFormat(`cannot read the format ${repr(pattern)}`);
        const item = argument(name, keys ?? "");
        const converted = conversion ? (conversion === "r" ? repr : str)(item) : item;
        const field = formatValue(converted, expand(spec ?? ""));
        spendOnText(field.length);
        return field;
      },
    );
  return expand(pattern);
}

function formatValue(item: Item, text: string): string {
  if (text === "") return str(item);
  const spec: Spec | undefined = SPEC.exec(text)?.groups;
  const value = bare(item);
  const number = numberIn(value);
  if (spec && typeof value === "string" && (spec.type ?? "s") === "s") {
    const end = spec.precision === undefined ? undefined : Number(spec.precision);
    return pad("", Array.from(value).slice(0, end).join(""), spec, "<");
  }

  const digits = spec && number !== undefined ? digitsOf(number, spec) : undefined;
  if (!spec || number === undefined || digits === undefined) {
    throw badFormat(`the format "${text}" is not supported for ${describe(item)}`);
  }
  const sign = isNegative(number) ? "-" : (spec.sign ?? "").replace("-", "");
  const prefix = spec.prefix && spec.type && spec.type !== "d" ? `0${spec.type}` : "";
  return pad(sign + prefix, digits, spec, spec.zero ? "=" : ">");
}

/** Undefined for a combination that Python refuses, or that tend does not offer. */
function digitsOf(number: bigint | number, spec: Spec): string | undefined {
  const { type = "", precision, grouping } = spec;
  const places = precision === undefined ? undefined : Number(precision);
  if (grouping && (spec.zero || spec.fill === "0" || /[boxX]/.test(type))) return undefined;

  let digits: string;
  if (typeof number === "bigint" && /^[dboxX]?$/.test(type) && places === undefined) {
    digits = integerDigits(number, type);
  } else if (spec.prefix) return undefined;
  else if (type === "%") digits = `${floatDigits(Number(number) * 100, "f", places)}%`;
  else if (/[efg]/i.test(type)) digits = floatDigits(Number(number), type, places);
  else if (type === "" && places === undefined) digits = str(Math.abs(Number(number)));
  else return undefined;

  if (!grouping) return digits;
  return digits.replace(/^\d+/, (whole) =>
    BigInt(whole).toLocaleString("en-US").replaceAll(",", grouping),
  );
}

function pad(prefix: string, body: string, spec: Spec, usualAlign: string): string {
  const { fill = spec.zero ?? " ", align = usualAlign } = spec;
  const margin = Math.max(0, Number(spec.width) - lengthOf(prefix + body));
  if (align === "=") return prefix + repeat(fill, margin) + body;
  const left = { "<": 0, ">": margin }[align] ?? Math.floor(margin / 2);
  return repeat(fill, left) + prefix + body + repeat(fill, margin - left);
}
