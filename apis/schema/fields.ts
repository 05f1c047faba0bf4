// The building blocks of every schema. They read Values, and give ordinary typed data.
import * as z from "zod";
import { describeType, isMap, Numeral, quoted, textOf, type Value } from "../values/value.ts";
import type { ValueMap } from "../values/value.ts";
import { writtenAs, type TextForm } from "./form.ts";
import { formatDuration, parseDuration, parseSize } from "./units.ts";

export type Schema<Output> = z.ZodType<Output>;
export type Infer<S extends z.ZodType> = z.output<S>;
export type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** The options that make a `refine` report a remedy, as every problem must. */
export function because(
  message: string,
  remedy: string,
  path: string[] = [],
): z.core.$ZodCustomParams {
  return { error: message, params: { remedy }, path };
}

/** A map with known keys; any other is an error. A key with no value counts as not given. */
export function fields<Shape extends Record<string, z.ZodType>>(
  shape: Shape,
): Schema<Fields<Shape>> {
  const object = z.strictObject(shape, {
    // Zod's issue does not say which keys are allowed, so its message carries them.
    error: (issue) => (issue.code === "unrecognized_keys" ? Object.keys(shape).join() : undefined),
  });
  return writtenAs(
    { type: "fields", shape },
    z.preprocess((value) => (isMap(value) ? givenFields(value, shape) : bare(value)), object),
  );
}

function givenFields(map: ValueMap, shape: z.ZodRawShape): Record<string, Value> {
  const given = [...map].filter(([key, value]) => value !== null || !Object.hasOwn(shape, key));
  return Object.fromEntries(given);
}

/** Marked scalars are objects to JavaScript, and must not pass for maps. */
function bare(value: unknown): unknown {
  if (value instanceof Numeral) return value.value;
  return typeof value === "object" ? (textOf(value) ?? value) : value;
}

// A schema never changes and is slow to make, so the commonest ones are made once.
const TEXT = writtenAs(
  { type: "text", also: ["number"] },
  z.preprocess((value) => textOf(value) ?? value, z.string()),
);

/** Text. A number is taken as it was typed. */
export function text(): Schema<string> {
  return TEXT;
}

export function oneOf<const Choices extends readonly [string, ...string[]]>(
  ...choices: Choices
): Schema<Choices[number]> {
  return writtenAs(
    { type: "choice", choices },
    z.preprocess((value) => textOf(value) ?? value, z.enum(choices)),
  );
}

const BOOLEAN_WORDS = new Map([
  ["true", true],
  ["yes", true],
  ["on", true],
  ["false", false],
  ["no", false],
  ["off", false],
]);

const FLAG = writtenAs(
  { type: "flag", words: [...BOOLEAN_WORDS.keys()] },
  z.preprocess(
    (value) => BOOLEAN_WORDS.get(textOf(value)?.toLowerCase() ?? "") ?? value,
    z.boolean(),
  ),
);

/** A boolean, which may be spelled `yes`, `no`, `on` or `off` too. */
export function flag(): Schema<boolean> {
  return FLAG;
}

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): Schema<number> {
  const read = (value: unknown): unknown => {
    const digits = textOf(bare(value));
    return digits !== undefined && /^-?\d+$/.test(digits) ? Number(digits) : value;
  };
  const number = z.int().min(min).max(max);
  return writtenAs({ type: "wholeNumber", min, max }, z.preprocess(read, number));
}

/** A number that may have a fraction, such as `0.5`. */
export function decimal(min: number, max: number): Schema<number> {
  const parse = (digits: string): number | undefined => {
    const value = /^\d*\.?\d+$/.test(digits) ? Number(digits) : NaN;
    return value >= min && value <= max ? value : undefined;
  };
  return parsedText(`a number from ${min} to ${max}`, "Write it like 2 or 0.5.", parse);
}

/** What an editor can check of some text without parsing it. By default a number may be such text. */
type Looks = Partial<Pick<TextForm, "pattern" | "also">>;

/** Text in a small language of its own. `parse` returns undefined for text that is not in it. */
export function parsedText<Output>(
  what: string,
  remedy: string,
  parse: (text: string) => Output | undefined,
  looks: Looks = {},
): Schema<Output> {
  const parsed = z.transform((value: unknown, context) => {
    const input = textOf(value);
    const output = input === undefined ? undefined : parse(input);
    if (output !== undefined) return output;
    const message =
      input === undefined
        ? `expected ${what}, found ${describeType(value)}`
        : `${quoted(input)} is not ${what}`;
    context.issues.push({ code: "custom", message, params: { remedy }, input: value });
    return z.NEVER;
  });
  return writtenAs({ type: "text", what, also: ["number"], ...looks }, parsed);
}

export function matching(
  pattern: RegExp,
  what: string,
  remedy: string,
  looks: Looks = {},
): Schema<string> {
  const parse = (input: string): string | undefined => (pattern.test(input) ? input : undefined);
  return parsedText(what, remedy, parse, { pattern, ...looks });
}

/** A duration, in milliseconds. */
export function certificate(): Schema<string> {
  return matching(/-----BEGIN CERTIFICATE-----/, "a certificate", "Give it in PEM.");
}

export function duration(): Schema<number> {
  const remedy = "Write it like 500ms, 30s, 1h30m or 7d.";
  return parsedText("a duration", remedy, parseDuration, { pattern: /^\d\S*[dhms]$/, also: [] });
}

/** A duration with a lower bound, in milliseconds. */
export function interval(leastMs: number): Schema<number> {
  return duration().refine(
    (milliseconds) => milliseconds >= leastMs,
    because("it is too short", `Use at least ${formatDuration(leastMs)}.`),
  );
}

/** A size, in bytes. */
export function size(): Schema<number> {
  return parsedText("a size", "Write it like 512Ki, 128Mi or 2Gi.", parseSize);
}

export function listOf<Item>(item: Schema<Item>): Schema<Item[]> {
  return writtenAs({ type: "list", item }, z.array(item));
}

/** A list, or a single item that stands for a list of one. */
export function oneOrMany<Item>(item: Schema<Item>): Schema<Item[]> {
  const asList = (value: unknown): unknown =>
    Array.isArray(value) || value === undefined ? value : [value];
  return writtenAs({ type: "list", item, mayBeLone: true }, z.preprocess(asList, z.array(item)));
}

const NEITHER_TEXT_NOR_MAP = "it is neither text nor a map of the right fields; put text in quotes";

/** Text, or else a map with known keys. */
export function textOr<Output>(map: Schema<Output>): Schema<string | Output> {
  return writtenAs(
    { type: "textOr", map },
    z.union([text(), map], { error: NEITHER_TEXT_NOR_MAP }),
  );
}

/** A map whose keys the user chooses. */
export function mapOf<Item>(
  item: Schema<Item>,
  key: Schema<string> = z.string(),
): Schema<Map<string, Item>> {
  // Zod reports a bad key as it does a bad value, so the issue is marked as the key's.
  const marked = z.string().superRefine((name, context) => {
    for (const issue of key.safeParse(name).error?.issues ?? []) {
      const params = { ...(issue.code === "custom" ? issue.params : {}), isKey: true };
      context.addIssue({ code: "custom", message: issue.message, params });
    }
  });
  return writtenAs({ type: "map", item, key }, z.map(marked, item));
}

/** Any value, untouched. */
export function anyValue(): Schema<Value> {
  return z.custom<Value>((value) => value !== undefined);
}

/** Any map, untouched. */
export function anyMap(): Schema<ValueMap> {
  const map = z.custom<ValueMap>(isMap, {
    error: (issue) => `expected a map, found ${describeType(issue.input)}`,
    params: { remedy: "Write it as `key: value` pairs." },
  });
  return writtenAs({ type: "map" }, map);
}
