// Python's methods of text, lists and maps. No other method exists for a template.
import { Registry } from "../runtime/builtin.ts";
import { bare, Callable, isMapping, type Item, Tuple } from "../runtime/item.ts";
import { DICT_METHODS } from "./dict.ts";
import { LIST_METHODS, SEQUENCE_METHODS } from "./list.ts";
import { TEXT_METHODS } from "./text.ts";

const OF_TEXT = new Registry(TEXT_METHODS);
const OF_LIST = new Registry(SEQUENCE_METHODS, LIST_METHODS);
const OF_TUPLE = new Registry(SEQUENCE_METHODS);
const OF_DICT = new Registry(DICT_METHODS);

function methodsOf(receiver: Item): Registry | undefined {
  if (typeof receiver === "string") return OF_TEXT;
  if (Array.isArray(receiver)) return receiver instanceof Tuple ? OF_TUPLE : OF_LIST;
  return isMapping(receiver) ? OF_DICT : undefined;
}

export function methodOf(item: Item, name: string): Callable | undefined {
  const receiver = bare(item);
  const invoke = methodsOf(receiver)?.find(name);
  return invoke && new Callable((args, keywords) => invoke([receiver, ...args], keywords));
}
