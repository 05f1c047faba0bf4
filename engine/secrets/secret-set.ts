import { LRUCache } from "lru-cache";
import { digestOf } from "../../apis/digest.ts";
import { Finder, merged, type Span } from "./finder.ts";
import { decodingsOf, formsOf, partsOf, SHORTEST_SECRET, wordsOf } from "./forms.ts";

/** Some secrets, each with its parts and their encoded forms. */
export class SecretSet {
  private readonly parts = new Set<string>();
  private readonly forms: string[] = [];
  private readonly finder = new Finder();
  /** Those that are too short to be told from chance, unless they stand by themselves. */
  private readonly words = new Set<string>();
  private wordPattern: RegExp | undefined;

  /** `exact` are added by `addExactly`. */
  constructor(texts: Iterable<string> = [], exact: Iterable<string> = []) {
    for (const text of texts) this.add(text);
    for (const text of exact) this.addExactly(text);
  }

  get isEmpty(): boolean {
    return this.parts.size + this.words.size === 0;
  }

  add(text: string): void {
    for (const whole of [text, ...decodingsOf(text)]) {
      const parts = partsOf(whole);
      for (const part of parts.length > 0 ? [whole, ...parts] : []) this.addPart(part);
    }
  }

  /** Also if it is short, or looks commonplace. */
  addExactly(text: string): void {
    this.add(text);
    if (text.length >= SHORTEST_SECRET) return this.addPart(text);
    for (const word of wordsOf(text)) {
      this.forms.push(word);
      this.words.add(word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    }
    const choices = [...this.words].sort((a, b) => b.length - a.length).join("|");
    this.wordPattern = new RegExp(`(?<![\\p{L}\\p{N}])(?:${choices})(?![\\p{L}\\p{N}])`, "gu");
  }

  /** Where a text shows any of them, even in part. */
  spansIn(text: string): Span[] {
    const spans = this.finder.spansIn(text);
    for (const { index, 0: word } of this.wordPattern ? text.matchAll(this.wordPattern) : []) {
      spans.push([index, index + word.length]);
    }
    return spans;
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

const shared = new LRUCache<string, SecretSet>({ max: 2, ttl: 600_000, ttlAutopurge: true });

/** Nothing may be added to it. A node's runs mostly have the same texts, which are slow to index. */
export function sharedSetOf(texts: readonly string[]): SecretSet {
  if (texts.length === 0) return new SecretSet();
  const key = digestOf(JSON.stringify(texts));
  const set = shared.get(key) ?? new SecretSet(texts);
  shared.set(key, set);
  return set;
}
