// A parameter that prints one list, map or boolean yields that value, as it does in Ansible.
import type { Value } from "../../../apis/values/value.ts";
import { OMIT, type Omit, type Piece } from "../contract.ts";
import { isMapping, type Item, Tuple } from "./item.ts";
import { Output } from "./output.ts";
import { settle } from "./settle.ts";

/** Holds back such a value if it is the first thing printed. `text` is then what followed it. */
export class KeepingOutput extends Output {
  kept: Value | Omit | undefined;

  override print(item: Item, kind: Piece["kind"]): void {
    const isFirst = this.text === "" && this.kept === undefined;
    if (isFirst && isKept(item)) this.kept = settle(item);
    else super.print(item, kind);
  }

  /** Whether what followed is blank in the way that Ansible, and so Python's parser, overlooks. */
  get isAlone(): boolean {
    const { kept, text } = this;
    if (typeof kept !== "object") return text === "";
    return !/[^ \t\n]/.test(text) && (text.endsWith("\n") || !text.includes("\n"));
  }
}

function isKept(item: Item): boolean {
  if (Array.isArray(item)) return !(item instanceof Tuple);
  return typeof item === "boolean" || item === OMIT || isMapping(item);
}
