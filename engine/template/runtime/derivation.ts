// Tells a context what filters and methods make of text, since the hash of a secret is one too.
import type { OnDerived } from "../contract.ts";
import { bare, type Item, Undefined } from "./item.ts";

let observer: OnDerived | undefined;

/** Without an observer of its own, `work` has that of the template around it. */
export function observed<T>(own: OnDerived | undefined, work: () => T): T {
  const outer = observer;
  observer = own ?? outer;
  try {
    return work();
  } finally {
    observer = outer;
  }
}

export function noteDerivation(inputs: readonly Item[], result: Item): void {
  const texts = observer ? textsAmong(inputs) : [];
  if (texts.length === 0) return;
  const made = Array.isArray(result) ? textsAmong(result) : textsAmong([result])[0];
  if (made !== undefined) observer?.(texts, made);
}

function textsAmong(items: readonly Item[]): string[] {
  return items
    .map((item) => (item instanceof Undefined ? null : bare(item)))
    .filter((item) => typeof item === "string");
}
