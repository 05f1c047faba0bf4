import { Finder, merged, type Span } from "./finder.ts";
import { decodingsOf, formsOf, partsOf } from "./forms.ts";

/** Some secrets, each with its parts and their encoded forms. */
export class SecretSet {
  private readonly parts = new Set<string>();
  private readonly forms: string[] = [];
  private readonly finder = new Finder();

  constructor(texts: Iterable<string> = []) {
    for (const text of texts) this.add(text);
  }

  add(text: string): void {
    for (const whole of [text, ...decodingsOf(text)]) {
      const parts = partsOf(whole);
      for (const part of parts.length > 0 ? [whole, ...parts] : []) this.addPart(part);
    }
  }

  /** Where a text shows any of them, even in part. */
  spansIn(text: string): Span[] {
    return this.finder.spansIn(text);
  }

  /** Stricter, since a certificate has runs of digits in common with its key and is no secret. */
  isIn(text: string): boolean {
    const found = merged(this.spansIn(text)).map(([start, end]) => text.slice(start, end));
    const suspect = [...new Set(found)].join("\0");
    return found.length > 0 && this.forms.some((form) => suspect.includes(form));
  }

  private addPart(part: string): void {
    if (this.parts.has(part)) return;
    this.parts.add(part);
    for (const form of formsOf(part)) {
      this.forms.push(form);
      this.finder.add(form);
    }
  }
}
