import type { Piece } from "../contract.ts";
import { toText } from "../python/print.ts";
import { checkTextSize } from "./budget.ts";
import type { Item } from "./item.ts";

/** Collects a rendering's text. */
export class Output {
  text = "";
  private readonly pieces: Piece[] | undefined;

  /** If given `pieces`, also notes there where each part of the text came from. */
  constructor(pieces?: Piece[]) {
    this.pieces = pieces;
  }

  print(item: Item, kind: Piece["kind"]): void {
    this.write(toText(item), kind);
  }

  write(text: string, kind: Piece["kind"]): void {
    checkTextSize(this.text.length + text.length);
    this.text += text;
    if (!this.pieces) return;

    const last = this.pieces.at(-1);
    if (kind === "code" && last?.kind === "code") last.text += text;
    else this.pieces.push({ kind, text });
  }
}
