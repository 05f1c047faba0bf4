// Command lines, quoted as in a shell, but with no expansion and no operators.
import type { Piece } from "../template/contract.ts";

const PLAIN_WORD = /^[\w@%+=:,./-]+$/;

export function quote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** The inverse of `splitWords`. */
export function joinWords(words: readonly string[]): string {
  return words.map((word) => (PLAIN_WORD.test(word) ? word : quote(word))).join(" ");
}

/** Only code separates or quotes words. Returns undefined if a quote is left open. */
export function splitWords(pieces: readonly Piece[]): string[] | undefined {
  const splitter = new Splitter();
  for (const { kind, text } of pieces) {
    if (kind === "value") splitter.addValue(text);
    else for (const character of text) splitter.addCode(character);
  }
  return splitter.finish();
}

class Splitter {
  private readonly words: string[] = [];
  private word: string | undefined;
  private openQuote: string | undefined;
  private isEscaped = false;

  addValue(text: string): void {
    this.append(this.isEscaped ? `\\${text}` : text);
    this.isEscaped = false;
  }

  addCode(character: string): void {
    if (this.isEscaped) this.addEscaped(character);
    else if (character === this.openQuote) this.openQuote = undefined;
    else if (character === "\\" && this.openQuote !== "'") this.isEscaped = true;
    else if (this.openQuote !== undefined) this.append(character);
    else if (" \t\r\n".includes(character)) this.endWord();
    else if (character === "'" || character === '"') {
      this.openQuote = character;
      this.append("");
    } else this.append(character);
  }

  finish(): string[] | undefined {
    if (this.openQuote !== undefined || this.isEscaped) return undefined;
    this.endWord();
    return this.words;
  }

  private addEscaped(character: string): void {
    this.isEscaped = false;
    if (character === "\n") return;
    const keepsBackslash = this.openQuote === '"' && !'$`"\\'.includes(character);
    this.append(keepsBackslash ? `\\${character}` : character);
  }

  private append(text: string): void {
    this.word = (this.word ?? "") + text;
  }

  private endWord(): void {
    if (this.word !== undefined) this.words.push(this.word);
    this.word = undefined;
  }
}
