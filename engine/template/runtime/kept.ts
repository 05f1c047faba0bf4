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

  /** Ansible has Python parse the text, so blanks and comments may follow a list or a map. */
  get isAlone(): boolean {
    const { kept, text } = this;
    if (typeof kept !== "object") return text === "";
    const lines = text.split("\n");
    const endsIndented = lines.length > 1 && /^[ \t]+$/.test(lines.at(-1) ?? "");
    return !endsIndented && lines.every((line) => /^[ \t]*(?:#|$)/.test(line));
  }
}

function isKept(item: Item): boolean {
  if (Array.isArray(item)) return !(item instanceof Tuple);
  return typeof item === "boolean" || item === OMIT || isMapping(item);
}
