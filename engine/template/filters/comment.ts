import { didYouMean } from "../../../apis/suggest.ts";
import { str } from "../python/print.ts";
import { repeat, replace, stripEnd } from "../python/text.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asCount, asDict, asText } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

const STYLES = new Map([
  ["plain", { beginning: "", decoration: "# ", end: "" }],
  ["erlang", { beginning: "", decoration: "% ", end: "" }],
  ["c", { beginning: "", decoration: "// ", end: "" }],
  ["cblock", { beginning: "/*", decoration: " * ", end: " */" }],
  ["xml", { beginning: "<!--", decoration: " - ", end: "-->" }],
]);

function comment(text: Item, styleName: Item = "plain", keywords: Item = new Map()): string {
  const style = STYLES.get(asText(styleName));
  if (!style) {
    const name = asText(styleName);
    throw fault(`unknown comment style "${name}"`, didYouMean(name, STYLES.keys()));
  }
  const options = asDict(keywords);
  const option = (name: string, usual: string): string => str(options.get(name) ?? usual);
  const count = (name: string): number => asCount(options.get(name) ?? 1n);

  const newline = option("newline", "\n");
  const decoration = option("decoration", style.decoration);
  const rule = stripEnd(decoration);
  const [beginning, prefix] = [option("beginning", style.beginning), option("prefix", rule)];
  const end = option("end", style.end);

  const decorated = decoration + replace(asText(text), newline, newline + decoration, -1);
  return [
    beginning && beginning + newline,
    prefix && repeat(prefix === newline ? newline : prefix + newline, count("prefix_count")),
    replace(decorated, decoration + newline, rule + newline, -1),
    repeat(newline + option("postfix", rule), count("postfix_count")),
    end && newline + end,
  ].join("");
}

export const COMMENT_FILTERS: Builtins = { comment: ["text, style?, **options", comment] };
