import { CST } from "yaml";

/** In YAML, only a few things can stand between the starts of two items. */
const LONGEST_RUN = 1000;

/** What the current item in a bracket has shown so far. */
type Item = "nothing" | "content" | "counted";

/**
 * Follows the lexer, which takes a small part of the time and memory that parsing does, and so
 * learns early what parsing would cost.
 */
export class Tally {
  /** Where the next lexeme starts. */
  offset = 0;
  /** It may be low; the reader's own count is exact. */
  values = 0;
  /** How many spaces, comments and line ends came last, in a row. */
  blanks = 0;
  private run = 0;
  private isScalarNext = false;
  private isAfterQuestionMark = false;
  private item: Item = "nothing";
  /** The items that the open brackets are part of. */
  private readonly outerItems: Item[] = [];

  get openBrackets(): number {
    return this.outerItems.length;
  }

  /** Whether the text has stopped being YAML. */
  get isAdrift(): boolean {
    return this.run > LONGEST_RUN;
  }

  add(lexeme: string): void {
    if (this.isScalarNext) {
      this.isScalarNext = false;
      this.offset += lexeme.length;
      this.addContent();
    } else if (isBlank(lexeme)) {
      this.offset += lexeme.length;
      this.blanks += 1;
    } else if (lexeme === CST.SCALAR || lexeme === CST.DOCUMENT || lexeme === CST.FLOW_END) {
      // These are the lexer's own marks, and no part of the text.
      this.isScalarNext = lexeme === CST.SCALAR;
      if (!this.isScalarNext) this.outerItems.length = 0;
      this.blanks = 0;
    } else {
      this.offset += lexeme.length;
      this.blanks = 0;
      this.addOther(lexeme);
    }
  }

  private addOther(lexeme: string): void {
    if (lexeme === ":" || lexeme === "-" || lexeme === "?" || lexeme === "---") {
      if (lexeme !== ":" || !this.isAfterQuestionMark) this.values += 1;
      this.isAfterQuestionMark = lexeme === "?";
      this.item = "counted";
      this.run = 0;
    } else if (lexeme === "[" || lexeme === "{") {
      this.addContent();
      this.outerItems.push(this.item);
      this.item = "nothing";
    } else if (lexeme === "]" || lexeme === "}") {
      if (this.item === "content") this.values += 1;
      this.item = this.outerItems.pop() ?? "nothing";
      this.run += 1;
    } else if ((lexeme === "," || lexeme === "...") && this.item !== "nothing") {
      if (this.item === "content") this.values += 1;
      this.item = "nothing";
      this.run = 0;
    } else if (lexeme === "," || lexeme === "...") {
      this.run += 1;
    } else {
      this.addContent();
    }
  }

  private addContent(): void {
    if (this.item === "nothing") this.item = "content";
    this.run += 1;
  }
}

function isBlank(lexeme: string): boolean {
  const first = lexeme.charAt(0);
  return first === " " || first === "\n" || first === "#" || first === "\r" || first === "\t";
}
