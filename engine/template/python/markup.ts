// Text that is marked as safe for HTML. Whatever is added to it is escaped first.
import { bare, type Item, Markup, Tuple, tuple } from "../runtime/item.ts";
import { str } from "./print.ts";
import { replaceEach } from "./text.ts";

const ENTITIES: Partial<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};

export function escapeHtml(item: Item): Markup {
  if (item instanceof Markup) return item;
  return new Markup(replaceEach(str(item), /[&<>"']/g, ([sign]) => ENTITIES[sign] ?? sign));
}

/** Applies `change` to the item if it is text, or else to the text in it if it is a list. */
function eachText(item: Item, change: (text: Item) => Item): Item {
  const changed = (part: Item): Item => (typeof bare(part) === "string" ? change(part) : part);
  if (!Array.isArray(item)) return changed(item);
  return item instanceof Tuple ? tuple(item.map(changed)) : item.map(changed);
}

export function escapeArgument(item: Item): Item {
  return eachText(item, escapeHtml);
}

/** What is made from safe text is safe. */
export function markedLike(source: Item, result: Item): Item {
  return source instanceof Markup ? eachText(result, (text) => new Markup(str(text))) : result;
}
