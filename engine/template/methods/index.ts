// Python's methods of text, numbers, lists and maps. No other method exists for a template.
import { escapeArgument, markedLike } from "../python/markup.ts";
import { Registry } from "../runtime/builtin.ts";
import { bare, Callable, isMapping, type Item, Markup, Tuple } from "../runtime/item.ts";
import { DICT_METHODS } from "./dict.ts";
import { LIST_METHODS, SEQUENCE_METHODS } from "./list.ts";
import { FLOAT_METHODS, INTEGER_METHODS } from "./number.ts";
import { TEXT_METHODS } from "./text.ts";

const OF_TEXT = new Registry(TEXT_METHODS);
const OF_LIST = new Registry(SEQUENCE_METHODS, LIST_METHODS);
const OF_TUPLE = new Registry(SEQUENCE_METHODS);
const OF_DICT = new Registry(DICT_METHODS);
const OF_INTEGER = new Registry(INTEGER_METHODS);
const OF_FLOAT = new Registry(FLOAT_METHODS);

export const METHOD_NAMES = [OF_TEXT, OF_LIST, OF_DICT, OF_INTEGER, OF_FLOAT].flatMap(
  (of) => of.names,
);

/** The methods that, on safe text, escape their arguments. */
const ESCAPING = /^(?:replace|join|format|[lr]?strip|[lr]just|center|r?partition)$/;

function methodsOf(receiver: Item): Registry | undefined {
  if (typeof receiver === "string") return OF_TEXT;
  if (typeof receiver === "bigint") return OF_INTEGER;
  if (typeof receiver === "number") return OF_FLOAT;
  if (Array.isArray(receiver)) return receiver instanceof Tuple ? OF_TUPLE : OF_LIST;
  return isMapping(receiver) ? OF_DICT : undefined;
}

export function methodOf(item: Item, name: string): Callable | undefined {
  const receiver = bare(item);
  const invoke = methodsOf(receiver)?.find(name);
  if (!invoke) return undefined;
  return new Callable((given, keywords) => {
    const args = item instanceof Markup && ESCAPING.test(name) ? given.map(escapeArgument) : given;
    return markedLike(item, invoke([receiver, ...args], keywords));
  });
}
