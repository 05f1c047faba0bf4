// Tells a context what filters and methods make of text, since the hash of a secret is one too.
import type { OnDerived } from "../contract.ts";
import { bare, type Item } from "./item.ts";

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
  const made = observer && bare(result);
  if (typeof made === "string") observer?.(textsAmong(inputs), made);
  else if (Array.isArray(made)) observer?.(textsAmong(inputs), textsAmong(made));
}

function textsAmong(items: readonly Item[]): string[] {
  return items.map(bare).filter((item) => typeof item === "string");
}
